"""Locate, identify and decode the audio in a file."""
