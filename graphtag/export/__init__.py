"""What leaves a library: tables, the graph, backups and playlists."""
