"""Learn a music library's own tags and genres, and label the rest of it."""
