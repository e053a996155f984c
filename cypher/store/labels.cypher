// name: names
MATCH (t:Tag)
WHERE t.name IS :: STRING NOT NULL
WITH t
ORDER BY t.name
RETURN collect([t.name, t.origin]) AS rows

// name: checksums
// Cheap to take, and changed by any edit to a label's songs. Two unrelated moduli scatter the songs' numbers,
// so that other songs give the same sum about once in a billion edits.
MATCH (t:Tag)
WHERE t.name IS :: STRING NOT NULL
CALL (t) {
  MATCH (t)<-[:HAS_TAG]-(s)
  WITH (id(s) + 1) * 1103515245 % 2147483647 AS mixed
  RETURN [count(*), sum(mixed * mixed % 2038074743)] AS given
}
CALL (t) {
  MATCH (t)<-[:REJECTED_TAG]-(s)
  WITH (id(s) + 1) * 1103515245 % 2147483647 AS mixed
  RETURN [count(*), sum(mixed * mixed % 2038074743)] AS rejected
}
WITH t, given, rejected
WHERE given[0] + rejected[0] > 0
RETURN collect([t.name, given + rejected]) AS rows

// name: members
UNWIND $names AS name
MATCH (t:Tag {name: name})
RETURN name,
       [(t)<-[:HAS_TAG]-(s:Song) | s.id] AS given,
       [(t)<-[:REJECTED_TAG]-(s:Song) | s.id] AS rejected

// name: of_songs
UNWIND $ids AS id
MATCH (:Song {id: id})-[r:HAS_TAG|REJECTED_TAG]->(t:Tag)
WITH id, t.name AS name, r:REJECTED_TAG AS rejected, coalesce(r.source, 'owner') AS source
ORDER BY id, name, source
RETURN collect([id, name, source, rejected]) AS said

// name: spellings
MATCH (s:Song)-[r:HAS_TAG|REJECTED_TAG]->(:Tag {name: $name})
RETURN s.id AS id, coalesce(r.source, 'owner') AS source, r:REJECTED_TAG AS rejected,
       coalesce(head([(s)-[:HAS_STATEMENT]->(said {source: r.source}) | said[$kind]]), r.was, [$name]) AS spellings

// name: unused
// Labels that graphtag made and that nothing uses any more.
MATCH (t:Tag)
WHERE t.origin IN ['label', 'field', 'built-in', 'starter'] AND NOT EXISTS { (t)<-[:HAS_TAG|REJECTED_TAG|SUBGENRE_OF]-() }
  AND NOT (t.origin = 'starter' AND EXISTS { (t)<-[:INFERRED_TAG]-() })
RETURN collect(t.name) AS names

// name: aliases
MATCH (a:LabelAlias {kind: $kind})
RETURN a.spelling AS spelling, a.name AS name
ORDER BY spelling
