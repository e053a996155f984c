"""What an audio file says about itself."""
