"""What people said of songs: reading it from its sources, and editing it."""
