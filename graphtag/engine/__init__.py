"""Arrays in, arrays out: the algorithms know nothing of Neo4j, files or the terminal."""
