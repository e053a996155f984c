"""The one store: Neo4j over Bolt. A module a subject, each with its queries in `cypher/store`."""
