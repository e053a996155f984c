// name: names
MATCH (t:Tag)
WHERE t.name IS :: STRING NOT NULL
RETURN t.name AS name, t.origin AS origin
ORDER BY name

// name: create
UNWIND $names AS name
MERGE (t:Tag {name: name})
SET t.origin = $origin

// name: respell
MATCH (t:Tag {name: $name})
SET t.name = $to, t.origin = CASE t.origin WHEN 'built-in' THEN 'label' ELSE t.origin END

// name: checksums
// Cheap to take, and changed by any edit to a label's songs.
MATCH (t:Tag)
WHERE t.name IS :: STRING NOT NULL
CALL (t) {
  MATCH (t)<-[:HAS_TAG]-(s)
  RETURN [count(*), sum(id(s) * id(s) % 2147483647)] AS given
}
CALL (t) {
  MATCH (t)<-[:REJECTED_TAG]-(s)
  RETURN [count(*), sum(id(s) * id(s) % 2147483647)] AS rejected
}
WITH t, given, rejected
WHERE given[0] + rejected[0] > 0
RETURN t.name AS name, given + rejected AS checksum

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

// name: give
// A rejection, of the label or of a genre above it, outranks every source until the owner lifts it.
UNWIND $rows AS row
MATCH (s:Song {id: row.id})
MATCH (t:Tag {name: row.name})
WITH s, t, row, [(s)-[:REJECTED_TAG]->(no) | no] AS denied
WHERE denied = [] OR none(above IN [(t)-[:SUBGENRE_OF*0..]->(x) | x] WHERE above IN denied)
MERGE (s)-[:HAS_TAG {source: row.source}]->(t)

// name: reject
UNWIND $rows AS row
MATCH (s:Song {id: row.id})
MATCH (t:Tag {name: row.name})
MERGE (s)-[:REJECTED_TAG]->(t)

// name: withdraw
UNWIND $rows AS row
MATCH (:Song {id: row.id})-[r:HAS_TAG|REJECTED_TAG]->(t)
WHERE t.name = row.name AND (r:REJECTED_TAG) = row.rejected AND coalesce(r.source, 'owner') = row.source
DELETE r

// name: keep_removed
// What the owner took away from one source stays away from its heir.
MATCH (s:Song)-[r:HAS_TAG {source: $heir}]->(t)
WHERE NOT EXISTS { (s)-[:HAS_TAG {source: $source}]->(t) }
DELETE r

// name: merge
// An edge remembers in `was` the labels that it stood for, so that they can be parted again.
MATCH (old:Tag {name: $name}), (new:Tag {name: $into})
CALL (old, new) {
  MATCH (s)-[r:HAS_TAG]->(old)
  MERGE (s)-[kept:HAS_TAG {source: coalesce(r.source, 'owner')}]->(new)
  ON CREATE SET kept.was = coalesce(r.was, [$name])
  ON MATCH SET kept.was = coalesce(kept.was, [$into]) + coalesce(r.was, [$name])
}
// A song that has one of the two has the merged label, whatever was denied of the other.
CALL (old, new) {
  MATCH (s)-[r:REJECTED_TAG]->(old)
  WHERE NOT EXISTS { (s)-[:HAS_TAG]->(new) }
  MERGE (s)-[kept:REJECTED_TAG]->(new)
  ON CREATE SET kept.was = coalesce(r.was, [$name])
  ON MATCH SET kept.was = coalesce(kept.was, [$into]) + coalesce(r.was, [$name])
}
// The owner's own denial of the label that stays outranks what a file or table calls its old spelling.
CALL (new) {
  MATCH (s)-[no:REJECTED_TAG]->(new)
  WITH s, no, [(s)-[r:HAS_TAG]->(new) | r] AS given
  WITH no, given, any(r IN given WHERE r.source IN ['owner', 'accepted']) AS owners
  FOREACH (r IN CASE WHEN owners THEN [no] ELSE given END | DELETE r)
}
DETACH DELETE old

// name: spellings
MATCH (s:Song)-[r:HAS_TAG|REJECTED_TAG]->(:Tag {name: $name})
RETURN s.id AS id, coalesce(r.source, 'owner') AS source, r:REJECTED_TAG AS rejected,
       coalesce(head([(s)-[:HAS_STATEMENT]->(said {source: r.source}) | said[$kind]]), r.was, [$name]) AS spellings

// name: sweep
// Labels that graphtag made and that nothing uses any more.
MATCH (t:Tag)
WHERE t.origin IN ['label', 'built-in'] AND NOT EXISTS { (t)<-[:HAS_TAG|REJECTED_TAG|SUBGENRE_OF]-() }
DETACH DELETE t
RETURN count(*) AS deleted

// name: aliases
MATCH (a:LabelAlias {kind: $kind})
RETURN a.spelling AS spelling, a.name AS name
ORDER BY spelling

// name: alias
// From now on `key` means `to`, and so does whatever meant `name`.
MERGE (a:LabelAlias {kind: $kind, key: $key})
SET a.spelling = $name, a.name = $to
WITH count(*) AS done
MATCH (a:LabelAlias {kind: $kind, name: $name})
SET a.name = $to

// name: unalias
MATCH (a:LabelAlias {kind: $kind, key: $key})
DELETE a
