"""Download, start and stop a library's own Neo4j. `managed.ManagedServer` is the entry point."""
