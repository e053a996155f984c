"""Readers of the labels that people keep outside their audio files. `kinds` lists them."""
