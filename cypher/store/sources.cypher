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
