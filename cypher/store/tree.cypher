// name: read
MATCH (g:Genre)
WHERE g.name IS :: STRING NOT NULL
RETURN g.name AS name, [(g)-[:SUBGENRE_OF]->(p:Genre) WHERE p.name IS :: STRING NOT NULL | p.name] AS parents
ORDER BY name

// name: place
UNWIND $rows AS row
MATCH (g:Genre {name: row.name})
CALL (g) { MATCH (g)-[r:SUBGENRE_OF]->() DELETE r }
UNWIND row.parents AS name
MATCH (parent:Genre {name: name})
CREATE (g)-[:SUBGENRE_OF]->(parent)
