"""Keeps a library or backup that came from elsewhere from acting outside its folder unasked."""
