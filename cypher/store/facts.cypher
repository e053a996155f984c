// name: edges_of_songs
UNWIND $ids AS id
MATCH (:Song {id: id})-[r:HAS_TAG|REJECTED_TAG|INFERRED_TAG]->(t:Tag)
RETURN collect([CASE WHEN r:HAS_TAG THEN 'given' WHEN r:REJECTED_TAG THEN 'rejected' ELSE 'guess' END,
                t.name, id, properties(r)]) AS edges

// name: songs_of_labels
UNWIND $names AS name
MATCH (:Tag {name: name})<-[:HAS_TAG|REJECTED_TAG|INFERRED_TAG]-(s:Song)
RETURN collect(DISTINCT s.id) AS ids

// name: decided_songs
MATCH (s:Song)-[r:HAS_TAG|REJECTED_TAG]->(:Tag)
WHERE coalesce(r.source, 'owner') IN ['owner', 'accepted']
RETURN collect(DISTINCT s.id) AS ids

// name: delete_edges
UNWIND $rows AS row
MATCH (:Song {id: row[0]})-[r:HAS_TAG]->(t)
WHERE t.name IN row[2] AND coalesce(r.source, 'owner') = row[1]
DELETE r

// name: create_edges
UNWIND $labels AS label
MATCH (t:Tag {name: label[0]})
UNWIND label[1] AS row
MATCH (s:Song {id: row[0]})
CREATE (s)-[r:HAS_TAG]->(t)
SET r = row[1]

// name: labels
UNWIND $names AS name
MATCH (t:Tag {name: name})
RETURN name, properties(t) AS properties,
       [(t)-[r:SUBGENRE_OF]->(p:Genre) WHERE p.name IS :: STRING NOT NULL | [p.name, properties(r)]] AS parents

// name: save_labels
UNWIND $rows AS row
MERGE (t:Tag {name: row.name})
SET t = row

// name: rename_label
MATCH (t:Tag {name: $name})
SET t.name = $to

// name: delete_labels
UNWIND $names AS name
MATCH (t:Tag {name: name})
DETACH DELETE t

// name: save_parents
UNWIND $rows AS row
MATCH (g:Genre {name: row[0]}), (parent:Genre {name: row[1]})
CALL (g, parent) { MATCH (g)-[r:SUBGENRE_OF]->(parent) DELETE r }
WITH g, parent, row
WHERE row[2] IS NOT NULL
CREATE (g)-[r:SUBGENRE_OF]->(parent)
SET r = row[2]

// name: aliases
MATCH (a:LabelAlias {kind: $kind})
RETURN a.key AS key, properties(a) AS properties

// name: save_aliases
UNWIND $rows AS row
CALL (row) { MATCH (a:LabelAlias {kind: $kind, key: row[0]}) DETACH DELETE a }
WITH row
WHERE row[1] IS NOT NULL
CREATE (a:LabelAlias)
SET a = row[1]

// name: songs
// A song's parts are the nodes that belong to it alone.
UNWIND $ids AS id
MATCH (s:Song {id: id})
RETURN id, labels(s) AS labels, properties(s) AS properties,
       [(s)-[r:FILE_OF|HAS_FEATURES|HAS_STATEMENT|WRITTEN_TO]-(part)
        | {type: type(r), leaves: startNode(r) = s, edge: properties(r), labels: labels(part),
           properties: properties(part)}] AS parts

// name: create_songs
// A path that another song has taken meanwhile stays that song's, but the tracks of an album share a file.
UNWIND $rows AS row
CREATE (s:$(row.labels))
SET s = row.properties
WITH s, row
UNWIND row.parts AS part
CALL (s, part) {
  WITH part.properties.path_bytes AS path
  WHERE part.type = 'FILE_OF' AND (s.span IS NOT NULL OR NOT EXISTS { (:AudioFile {path_bytes: path}) })
  MERGE (n:AudioFile {path_bytes: path})
  ON CREATE SET n = part.properties
  RETURN n
  UNION ALL
  WITH part.labels AS labels
  WHERE part.type <> 'FILE_OF'
  CREATE (n:$(labels))
  SET n = part.properties
  RETURN n
}
WITH part, CASE WHEN part.leaves THEN s ELSE n END AS start, CASE WHEN part.leaves THEN n ELSE s END AS end
CREATE (start)-[r:$(part.type)]->(end)
SET r = part.edge
