// A guess is current while its `model_version` is the library's. Those of older releases have none.

// name: replace
// With $only_over, a song that has guesses of another method than that is left as it is.
UNWIND $rows AS row
MATCH (s:Song {id: row.id})
WHERE $only_over IS NULL OR NOT EXISTS { (s)-[r:INFERRED_TAG]->() WHERE r.method <> $only_over }
CALL (s) { MATCH (s)-[r:INFERRED_TAG]->() DELETE r }
UNWIND row.guesses AS guess
MATCH (t:Tag {name: guess[0]})
WHERE NOT EXISTS { MATCH (s)-[:REJECTED_TAG]->(denied) WHERE denied.name = guess[0] }
CREATE (s)-[:INFERRED_TAG {score: guess[1], confident: guess[2], chosen: guess[3],
                          method: guess[4], model_version: guess[5]}]->(t)
RETURN count(DISTINCT s) AS songs

// name: songs_to_guess
MATCH (s:Song)
WITH s, head(COLLECT { MATCH (s)-[r:INFERRED_TAG]->() RETURN coalesce(r.model_version, '') LIMIT 1 }) AS version
WHERE CASE WHEN version IS NULL THEN NOT EXISTS { (s)-[:HAS_TAG]->() } ELSE version <> $version END
RETURN collect(CASE WHEN version IS NULL THEN s.id END) AS new,
       collect(CASE WHEN version IS NOT NULL THEN s.id END) AS stale

// name: delete_some_stale
MATCH (:Song)-[r:INFERRED_TAG]->()
WHERE coalesce(r.model_version, '') <> $version
WITH r
LIMIT $limit
DELETE r
RETURN count(*) AS deleted

// name: of_songs
UNWIND $ids AS id
MATCH (:Song {id: id})-[r:INFERRED_TAG]->(t)
WITH id, t, r
ORDER BY id, r.score DESC, t.name
RETURN collect([id, t.name, r.score, r.confident, r.chosen, r.method, coalesce(r.model_version, '')]) AS guesses

// name: of_labels
UNWIND $names AS name
MATCH (:Tag {name: name})<-[r:INFERRED_TAG]-(s)
WHERE CASE WHEN $min_score IS NULL THEN r.chosen ELSE r.score >= $min_score END
RETURN collect(s.id) AS ids, collect(r.score) AS scores, collect(coalesce(r.model_version, '') = $version) AS current

// name: chosen_counts
MATCH (t:Tag)<-[r:INFERRED_TAG]-()
WHERE coalesce(r.model_version, '') = $version AND r.chosen
RETURN t.name AS name, count(*) AS songs

// name: chosen_songs
MATCH (t:Tag)<-[r:INFERRED_TAG]-(s)
WHERE r.chosen AND coalesce(r.model_version, '') = $version
RETURN t.name AS name, collect(s.id) AS ids

// name: coverage
MATCH (s:Song)
WHERE NOT EXISTS { (s)-[:HAS_TAG]->() }
MATCH (s)-[r:INFERRED_TAG]->()
WITH s, max(coalesce(r.model_version, '') = $version) AS current, max(r.confident) AS confident
RETURN count(CASE WHEN current THEN 1 END) AS guessed,
       count(CASE WHEN current AND confident THEN 1 END) AS confident,
       count(CASE WHEN NOT current THEN 1 END) AS stale

// name: any_unwritten
MATCH (s:Song)-[r:INFERRED_GENRE {confident: true, model_version: $version}]->()
WHERE NOT EXISTS { (s)-[:IN_GENRE]->() } AND NOT EXISTS { (s)<-[:FILE_OF]-(f) WHERE f.guessed_genres <> [] }
RETURN s.id AS id LIMIT 1

// name: drop_decided
// The song's other guesses were made together with the deleted one, so they become stale.
UNWIND $rows AS row
MATCH (s:Song {id: row[0]})-[r:INFERRED_TAG]->(t)
WHERE t.name IN row[1]
DELETE r
WITH DISTINCT s
MATCH (s)-[other:INFERRED_TAG]->()
SET other.model_version = ''

// name: rows
UNWIND $ids AS id
MATCH (s:Song {id: id})
WITH id, [(s)-[r:INFERRED_TAG]->(t) | [t.name, r.score, r.confident, r.chosen, r.method, coalesce(r.model_version, '')]] AS guesses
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
