"""The sound in an audio file: where it lies, its id, and decoding it."""
