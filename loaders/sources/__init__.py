"""Labels that people keep outside their audio files."""
