"""One history of the changes to what people said, and a copy of their decisions outside Neo4j."""
