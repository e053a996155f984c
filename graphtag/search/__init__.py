"""Questions about the library. Nothing here changes it."""
