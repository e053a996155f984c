"""Write labels into audio files, and take them out again."""
