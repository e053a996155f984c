"""Runs the engine on the library: similarity edges, models, guesses and their evidence."""
