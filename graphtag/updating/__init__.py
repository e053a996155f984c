"""Keeping a library current, once or whenever its files change."""
