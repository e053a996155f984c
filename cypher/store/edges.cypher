// An edge has a flag for each role that it plays: `near` (one of the song's nearest), `tags` and
// `genres` (one of its nearest labelled songs, which the walk follows). It goes with its last flag.

// name: replace
UNWIND $rows AS row
MATCH (s:Song {id: row.id})
CALL (s, row) {
  MATCH (s)-[r:SIMILAR_TIMBRE]->(other)
  WITH r, other.id AS id
  WITH r, id, id IN row.to AS wanted
  WHERE wanted OR r[$role]
  FOREACH (_ IN CASE WHEN wanted <> (r[$role] IS NOT NULL) THEN [1] ELSE [] END |
    SET r += CASE WHEN wanted THEN $on ELSE $off END)
  FOREACH (_ IN CASE WHEN NOT wanted AND size(keys(r)) = 1 THEN [1] ELSE [] END | DELETE r)
  RETURN collect(id) AS linked
}
UNWIND [i IN range(0, size(row.to) - 1) WHERE NOT row.to[i] IN linked] AS i
MATCH (other:Song {id: row.to[i]})
CREATE (s)-[r:SIMILAR_TIMBRE {weight: row.weights[i]}]->(other)
SET r += $on

// name: create
// For songs that have no such edges yet. Rows name songs by their place in $ids, to look each up once.
WITH [id IN $ids | head(COLLECT { MATCH (s:Song {id: id}) RETURN s })] AS songs
UNWIND $rows AS row
WITH songs, row, songs[row[0]] AS s
WHERE s IS NOT NULL
UNWIND range(0, size(row[1]) - 1) AS i
WITH s, songs[row[1][i]] AS other, row[2][i] AS weight
WHERE other IS NOT NULL
CREATE (s)-[:SIMILAR_TIMBRE {weight: weight, near: true}]->(other)

// name: delete_some
MATCH (:Song)-[r:SIMILAR_TIMBRE]->(:Song)
WITH r
LIMIT $limit
DELETE r
RETURN count(*) AS deleted

// name: leaving
UNWIND $ids AS id
MATCH (:Song {id: id})-[r:SIMILAR_TIMBRE]->(other)
WHERE r[$role]
RETURN id, collect(other.id) AS to, collect(r.weight) AS weights
