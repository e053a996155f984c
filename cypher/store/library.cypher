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
ON CREATE SET l.format = $format, l.id = randomUUID(), l.sound = randomUUID(), l.names = randomUUID(), l.writes = 0

// name: lock
// Every write begins here, so writers take turns. The count tells graphtag's writes from other programs'.
MATCH (l:Graphtag)
SET l.writes = coalesce(l.writes, 0) + 1
RETURN l.restoring AS restoring

// name: count_indexes
// A constraint has an index of its own name.
SHOW INDEXES YIELD name
WHERE name STARTS WITH 'graphtag_'
RETURN count(name) AS indexes

// name: await_indexes
CALL db.awaitIndexes(3600)

// name: sample_indexes
CALL db.resampleOutdatedIndexes()

// name: replan
CALL db.prepareForReplanning()

// name: update
MATCH (l:Graphtag)
SET l += $values
