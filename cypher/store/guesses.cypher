// `basis` names the labels and the sound space that a guess was made from.

// name: replace
UNWIND $rows AS row
MATCH (s:Song {id: row.id})
CALL (s) { MATCH (s)-[r:INFERRED_TAG]->() DELETE r }
UNWIND row.guesses AS guess
MATCH (t:Tag {name: guess[0]})
WHERE NOT EXISTS { MATCH (s)-[:REJECTED_TAG]->(denied) WHERE denied.name = guess[0] }
CREATE (s)-[:INFERRED_TAG {score: guess[1], confident: guess[2], chosen: guess[3],
                          method: guess[4], basis: guess[5]}]->(t)

// name: wanting
MATCH (s:Song)
WITH s, head(COLLECT { MATCH (s)-[r:INFERRED_TAG]->() RETURN r.basis LIMIT 1 }) AS basis
WHERE CASE WHEN basis IS NULL THEN NOT EXISTS { (s)-[:HAS_TAG]->() } ELSE basis <> $basis END
RETURN collect(CASE WHEN basis IS NULL THEN s.id END) AS new,
       collect(CASE WHEN basis IS NOT NULL THEN s.id END) AS stale

// name: delete_some_stale
MATCH (:Song)-[r:INFERRED_TAG]->()
WHERE r.basis <> $basis
WITH r
LIMIT $limit
DELETE r
RETURN count(*) AS deleted

// name: of_songs
UNWIND $ids AS id
MATCH (:Song {id: id})-[r:INFERRED_TAG]->(t)
WITH id, t, r
ORDER BY id, r.score DESC, t.name
RETURN collect([id, t.name, r.score, r.confident, r.chosen, r.method, r.basis]) AS guesses

// name: of_labels
UNWIND $names AS name
MATCH (:Tag {name: name})<-[r:INFERRED_TAG]-(s)
WHERE CASE WHEN $min_score IS NULL THEN r.chosen ELSE r.score >= $min_score END
RETURN collect(s.id) AS ids, collect(r.score) AS scores, collect(r.basis = $basis) AS current

// name: confident
MATCH (s:Song)-[:INFERRED_TAG {confident: true}]->()
RETURN collect(DISTINCT s.id) AS ids

// name: counts
MATCH (t:Tag)<-[r:INFERRED_TAG]-()
WHERE r.basis = $basis AND r.chosen
RETURN t.name AS name, count(*) AS songs

// name: answers
MATCH (t:Tag)<-[r:INFERRED_TAG]-(s)
WHERE r.chosen AND r.basis = $basis
RETURN t.name AS name, collect(s.id) AS ids

// name: coverage
MATCH (s:Song)
WHERE NOT EXISTS { (s)-[:HAS_TAG]->() }
MATCH (s)-[r:INFERRED_TAG]->()
WITH s, max(r.basis = $basis) AS current, max(r.confident) AS confident
RETURN count(CASE WHEN current THEN 1 END) AS guessed,
       count(CASE WHEN current AND confident THEN 1 END) AS confident,
       count(CASE WHEN NOT current THEN 1 END) AS stale

// name: drop_decided
// The song's other guesses were made beside that one, so they are stale for good.
UNWIND $rows AS row
MATCH (s:Song {id: row[0]})-[r:INFERRED_TAG]->(t)
WHERE t.name IN row[1]
DELETE r
WITH DISTINCT s
MATCH (s)-[other:INFERRED_TAG]->()
SET other.basis = ''

// name: whole
UNWIND $ids AS id
MATCH (s:Song {id: id})
WITH id, [(s)-[r:INFERRED_TAG]->(t) | [t.name, r.score, r.confident, r.chosen, r.method, r.basis]] AS guesses
WHERE guesses <> []
RETURN collect([id, guesses]) AS songs

// name: songs_of
UNWIND $names AS name
MATCH (:Tag {name: name})<-[:INFERRED_TAG]-(s:Song)
RETURN collect(DISTINCT s.id) AS ids

// name: count_all
UNWIND $names AS name
MATCH (t:Tag {name: name})
RETURN COUNT { (t)<-[:INFERRED_TAG]-() } AS guesses, name

// name: by_starter
UNWIND $names AS name
MATCH (t:Tag {name: name})
WHERE EXISTS { (t)<-[:INFERRED_TAG {method: 'starter'}]-() }
RETURN collect(name) AS names
