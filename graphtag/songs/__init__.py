"""What a song is called and who made it, from its files and other sources."""
