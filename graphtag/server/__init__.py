"""Fetches, starts and stops a library's own Neo4j."""
