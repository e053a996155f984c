// name: nodes
MATCH (t:Tag)
WHERE t.name IS :: STRING NOT NULL
WITH t
ORDER BY t.name
RETURN collect([t.name, t.derived,
                [(t)-[:SUBGENRE_OF]->(p:Genre) WHERE t:Genre AND p.name IS :: STRING NOT NULL | p.name],
                EXISTS { (t)<-[:HAS_TAG]-() } OR EXISTS { (t)<-[:REJECTED_TAG]-() }]) AS rows

// name: checksums
// A cheap hash that any edit to a label's songs changes. Two unrelated moduli scatter the songs' numbers,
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
WITH id, t.name AS name, r:REJECTED_TAG AS rejected, coalesce(toStringOrNull(r.source), 'owner') AS source
ORDER BY id, name, source
RETURN collect([id, name, source, rejected]) AS said

// name: note_edges
UNWIND $rows AS row
MATCH (s:Song {id: row[0]})
SET s.label_edges = row[1]

// name: edited_songs
MATCH (s:Song)
WITH s, coalesce(s.label_edges, []) AS noted, COLLECT {
  MATCH (s)-[r:HAS_TAG|IN_GENRE|REJECTED_TAG|REJECTED_GENRE]->(t)
  WHERE t.name IS :: STRING NOT NULL AND CASE WHEN r:HAS_TAG|REJECTED_TAG THEN t:Tag ELSE t:Genre END
  RETURN [type(r), t.name, coalesce(toStringOrNull(r.source), 'owner')]
} AS edges
WHERE size(noted) <> 3 * size(edges) OR any(n IN range(1, size(edges)) WHERE NOT noted[3 * n - 3..3 * n] IN edges)
RETURN collect([s.id, noted, reduce(flat = [], edge IN edges | flat + edge)]) AS rows

// name: delete_edges
UNWIND $rows AS row
MATCH (:Song {id: row[0]})-[r:HAS_TAG|IN_GENRE|REJECTED_TAG|REJECTED_GENRE]->(t)
WHERE type(r) = row[1] AND t.name = row[2] AND coalesce(toStringOrNull(r.source), 'owner') = row[3]
DELETE r

// name: create_edges
UNWIND $labels AS label
MERGE (t:Tag {name: label[0]})
ON CREATE SET t.derived = [label[0]]
WITH t, label
UNWIND label[1] AS row
MATCH (s:Song {id: row[0]})
CREATE (s)-[:HAS_TAG {source: row[1]}]->(t)

// name: save_nodes
UNWIND $rows AS row
MERGE (t:Tag {name: row[0]})
SET t.derived = [row[0]] + row[1]
WITH collect([t, row[1]]) AS saved
UNWIND saved AS pair
WITH pair[0] AS t, pair[1] AS parents
CALL (t, parents) {
  MATCH (t:Genre)-[r:SUBGENRE_OF]->(p:Genre)
  WHERE NOT p.name IN parents
  DELETE r
}
UNWIND parents AS name
MATCH (p:Genre {name: name})
MERGE (t)-[:SUBGENRE_OF]->(p)

// name: rename_nodes
UNWIND $rows AS row
MATCH (t:Tag {name: row[0]})
SET t.name = row[1], t.derived = [row[1]] + t.derived[1..]

// name: delete_nodes
// A song that loses one of its guesses with the label has to be guessed for again.
CALL () {
  UNWIND $names AS name
  MATCH (:Tag {name: name})<-[:INFERRED_TAG]-(s)
  WITH DISTINCT s
  MATCH (s)-[other:INFERRED_TAG]->(kept)
  WHERE NOT kept.name IN $names
  SET other.model_version = ''
}
UNWIND $names AS name
MATCH (t:Tag {name: name})
DETACH DELETE t
