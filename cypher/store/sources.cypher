// name: all
MATCH (source:LabelSource)
RETURN properties(source) AS source
ORDER BY source.name

// name: save
MERGE (source:LabelSource {name: $source.name})
SET source = $source

// name: forget
MATCH (source:LabelSource {name: $name})
DELETE source

// name: mark_applied
MATCH (source:LabelSource {name: $name})
SET source.fingerprint = $fingerprint,
    source.statements = COUNT { (:LabelStatement {source: $name})<-[:HAS_STATEMENT]-() }

// name: is_applied
MATCH (source:LabelSource {name: $name, fingerprint: $fingerprint})
WHERE source.statements = COUNT { (:LabelStatement {source: $name})<-[:HAS_STATEMENT]-() }
RETURN source.name

// name: statements
MATCH (said:LabelStatement {source: $source})<-[:HAS_STATEMENT]-(s:Song)
RETURN collect([s.id, said.tags, said.genres, said.artist, said.title, said.bpm, said.key]) AS statements

// name: save_statements
UNWIND $rows AS row
MATCH (s:Song {id: row.id})
CALL (s, row) { MATCH (s)-[:HAS_STATEMENT]->(old {source: row.source}) DETACH DELETE old }
WITH s, row
WHERE row.said IS NOT NULL
CREATE (s)-[:HAS_STATEMENT]->(said:LabelStatement {source: row.source})
SET said += row.said
