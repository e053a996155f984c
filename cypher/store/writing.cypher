// What planning a write reads. Where `$ids` is null, a query is about all songs.

// name: chosen_guesses
CALL () {
  UNWIND $ids AS id MATCH (s:Song {id: id}) RETURN s, id
  UNION ALL
  UNWIND CASE WHEN $ids IS NULL THEN [1] END AS once MATCH (s:Song) RETURN s, s.id AS id
}
MATCH (s)-[r:INFERRED_TAG]->(t)
WHERE r.chosen OR r.confident
RETURN t.name AS name, r.confident AS confident, r.method = 'starter' AS zero_shot, coalesce(r.model_version, '') = $version AS current,
       collect(id) AS ids, collect(r.score) AS scores
ORDER BY name

// name: albums
CALL () {
  UNWIND $ids AS id MATCH (:Song {id: id})-[:ON_ALBUM]->(album:GraphtagAlbum) RETURN album
  UNION
  UNWIND CASE WHEN $ids IS NULL THEN [1] END AS once MATCH (album:GraphtagAlbum) RETURN album
}
RETURN collect([[(album)<-[:ON_ALBUM]-(s:Song) | s.id], NOT EXISTS { (album)-[:PERFORMED_BY]->() }]) AS albums

// name: labelled_albums
// The genres of the labelled songs of some albums that have several such songs.
MATCH (album:GraphtagAlbum)
WHERE COUNT { (album)<-[:ON_ALBUM]-(s:Song) WHERE EXISTS { (s)-[:IN_GENRE]->() } } > 1
WITH album
ORDER BY album.key
LIMIT $limit
RETURN NOT EXISTS { (album)-[:PERFORMED_BY]->() } AS compilation, COLLECT {
  MATCH (album)<-[:ON_ALBUM]-(s:Song)-[:IN_GENRE]->(genre)
  WITH s, collect(DISTINCT genre.name) AS names
  RETURN DISTINCT names
} AS genres

// name: marked
MATCH (f:AudioFile)
WHERE f.guessed_genres <> [] OR f.guessed_tags <> []
MATCH (f)-[:FILE_OF]->(s:Song)
RETURN collect(DISTINCT s.id) AS ids

// name: genre_fields
MATCH (f:AudioFile {state: 'present'})-[:FILE_OF]->(s:Song)
WITH f.genres AS values, f.guessed_genres AS marks, collect(s.id) AS ids
RETURN collect([values, marks, ids]) AS fields

// name: count_files
MATCH (f:AudioFile {state: 'present'})
RETURN count(f) AS files

// name: files
UNWIND $ids AS id
MATCH (s:Song {id: id})<-[:FILE_OF]-(f:AudioFile)
WHERE f.state = 'present'
RETURN collect([id, f.path_bytes, f.size, f.mtime_ns, f.ctime_ns, f.slots, s.span IS NOT NULL]) AS files

// name: numbers
UNWIND $ids AS id
MATCH (s:Song {id: id})
UNWIND ['bpm', 'key'] AS name
WITH id, s, name, name IN s.estimated AS estimated
WHERE s[name] IS NOT NULL AND CASE WHEN estimated THEN coalesce(s['estimated_' + name + '_score'], 0) >= $min_score ELSE $own END
RETURN collect([id, name, s[name], estimated]) AS numbers
