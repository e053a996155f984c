"""Search a library by label, attribute and sound, summarise it, and run Cypher on it."""
