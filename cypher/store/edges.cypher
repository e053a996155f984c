// name: replace
// An edge that stays keeps any properties that the owner gave it.
UNWIND $rows AS row
MATCH (s:Song {id: row.id})
CALL (s, row) {
  MATCH (s)-[r:SIMILAR_TIMBRE]->(other:Song)
  WHERE NOT other.id IN row.to
  DELETE r
}
UNWIND range(0, size(row.to) - 1) AS i
MATCH (other:Song {id: row.to[i]})
MERGE (s)-[r:SIMILAR_TIMBRE]->(other)
SET r.weight = row.weights[i], r.near = true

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

// name: count
MATCH (:Song)-[r:SIMILAR_TIMBRE]->()
RETURN count(r) AS edges

// name: checksum
MATCH (start)-[r:SIMILAR_TIMBRE]->(end)
RETURN count(r), sum(coalesce(toFloatOrNull(r.weight), 1.0) * ((31 * id(start) + id(end)) % 65521 + 1))

// name: leaving
// An edge that was drawn by hand without a weight counts as 1, the highest.
UNWIND $ids AS id
MATCH (s:Song {id: id})
CALL (s) {
  MATCH (s)-[r:SIMILAR_TIMBRE]->(other:Song)
  WHERE other <> s
  RETURN collect(other.id) AS to, collect(coalesce(toFloatOrNull(r.weight), 1.0)) AS weights
}
RETURN id, to, weights

// name: public
// The edges from songs to songs and to labels, for an export.
UNWIND $ids AS id
MATCH (s:Song {id: id})
RETURN id, [
  (s)-[r:SIMILAR_TIMBRE|SIMILAR_RHYTHM|HAS_TAG|IN_GENRE|REJECTED_TAG|REJECTED_GENRE|INFERRED_TAG|INFERRED_GENRE]->(end)
  | [type(r), CASE WHEN end:Song THEN end.id ELSE end.name END, properties(r)]
] AS edges

// name: to_artists_and_albums
// The artists and albums of some songs, and the edges that lead to them.
UNWIND $ids AS id
MATCH (:Song {id: id})-[r:PERFORMED_BY|ON_ALBUM]->(end:GraphtagArtist|GraphtagAlbum)
RETURN id, type(r) AS type, end.key AS key, coalesce(end.name, end.title) AS name, end.year AS year,
       r {.featured, .disc, .track} AS properties,
       [(end:GraphtagAlbum)-[:PERFORMED_BY]->(artist:GraphtagArtist) | [artist.key, artist.name]] AS artists
