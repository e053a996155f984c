"""Genre names and genre trees: the built-in ones, those in a genre field, and those in a taxonomy file."""
