// name: read
MATCH (g:Genre)
WHERE g.name IS :: STRING NOT NULL
RETURN g.name AS name, [(g)-[:SUBGENRE_OF]->(p:Genre) WHERE p.name IS :: STRING NOT NULL | p.name] AS parents
ORDER BY name
