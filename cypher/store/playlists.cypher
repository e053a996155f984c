// name: all
MATCH (p:KeptPlaylist)
RETURN properties(p) AS playlist

// name: save
MERGE (p:KeptPlaylist {name: $playlist.name})
SET p = $playlist

// name: drop
MATCH (p:KeptPlaylist)
WHERE p.name IN $names
DELETE p
