"""The algorithms, on plain arrays. They know nothing of Neo4j, files or the terminal."""
