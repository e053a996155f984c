// name: state
MATCH (s:Song)
WITH count(s) AS songs
CALL () { MATCH (:Song)-[r:HAS_FEATURES]->() RETURN count(r) AS analysed }
OPTIONAL MATCH (l:Graphtag)
RETURN properties(l) AS state, songs, analysed

// name: taken_labels
// Node labels that graphtag needs and that something else already uses.
MATCH (n)
WHERE any(label IN labels(n) WHERE label IN $labels) AND NOT EXISTS { (:Graphtag) }
RETURN [label IN labels(n) WHERE label IN $labels] AS labels
LIMIT 1

// name: create
MERGE (l:Graphtag {name: 'graphtag'})
ON CREATE SET l.format = $format, l.id = randomUUID(), l.sound = randomUUID(), l.names = randomUUID(), l.unlabelling_writes = 0

// name: lock
// Every write begins here, so writers take turns. The count tells writes that cannot have changed
// a label from all others.
MATCH (l:Graphtag)
SET l.unlabelling_writes = l.unlabelling_writes + $count
RETURN l.restoring AS restoring

// name: replan
CALL db.prepareForReplanning()

// name: update
MATCH (l:Graphtag)
SET l += $values
