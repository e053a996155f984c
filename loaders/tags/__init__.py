"""Read the tags, cue sheets and cover art of audio files."""
