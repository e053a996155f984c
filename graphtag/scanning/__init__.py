"""Brings the graph up to date with the folders of music."""
