"""The files that graphtag exports and imports. Nothing here talks to the database."""
