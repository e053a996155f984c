// name: read
MATCH (g:Genre)
WHERE g.name IS :: STRING NOT NULL
WITH g
ORDER BY g.name
RETURN collect([g.name, [(g)-[:SUBGENRE_OF]->(p:Genre) WHERE p.name IS :: STRING NOT NULL | p.name]]) AS rows
