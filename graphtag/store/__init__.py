"""Read and write the library in Neo4j. Each module covers one subject, with its queries in `cypher/store`."""
