"""Export tables, graphs, backups and playlists, and restore backups."""
