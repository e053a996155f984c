"""Bring the graph up to date with the folders of music. Start reading at `ingest.ingest`."""
