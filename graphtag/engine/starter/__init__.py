"""Genres, moods and instruments from YAMNet's classes, for a library that has no labels."""
