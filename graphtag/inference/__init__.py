"""Run the engine on a library: similarity edges, models, guesses and their evidence."""
