"""Derive a song's title, artists, album and attributes from its files and other sources."""
