// name: by_id
UNWIND $ids AS id
MATCH (s:Song {id: id})
RETURN collect([s.id, coalesce(s.path_bytes, s.path), s.paths, s.title, s.artist, s.album, s.duration,
                s.bpm, s.missing, s.whole_album]) AS songs

// name: ids
MATCH (s:Song)
RETURN collect(s.id) AS ids

// name: by_prefix
MATCH (s:Song)
WHERE s.id STARTS WITH $prefix
RETURN s.id AS id
ORDER BY id
LIMIT $limit

// name: matching
CALL () {
  UNWIND $among AS id MATCH (s:Song {id: id}) RETURN s
  UNION ALL
  UNWIND CASE WHEN $among IS NULL THEN [1] END AS once MATCH (s:Song) RETURN s
}
WITH s
WHERE all(word IN $words WHERE s.words CONTAINS word)
  AND ($without = [] OR none(word IN $without WHERE s.words CONTAINS word))
  AND ($bpm IS NULL OR $bpm[0] <= s.bpm <= $bpm[1])
  AND ($duration IS NULL OR $duration[0] <= s.duration <= $duration[1])
  AND ($artist IS NULL OR toLower(s.artist) = toLower($artist))
  AND ($album IS NULL OR toLower(s.album) = toLower($album))
  AND ($added IS NULL OR s.added = $added)
  AND ($missing IS NULL OR s.missing = $missing)
RETURN collect(s.id) AS ids

// name: whole_albums
MATCH (s:Song {whole_album: true})
RETURN collect(s.id) AS ids

// name: album_of
// Two artists' "Greatest Hits" may share a folder, so only an album artist makes a compilation.
MATCH (one:Song {id: $id}), (s:Song)
WHERE s = one
   OR (s.album = one.album
       AND coalesce(s.album_artist, s.artist, s.shelf) = coalesce(one.album_artist, one.artist, one.shelf))
RETURN collect(s.id) AS ids

// name: last_added
MATCH (s:Song)
RETURN max(s.added) AS added

// name: credits
MATCH (s:Song)
RETURN collect([s.id, s.artist, s.album, s.shelf, s.whole_album, s.missing]) AS songs

// name: describe
UNWIND $rows AS row
MATCH (s:Song {id: row.id})
SET s += row

// name: delete
UNWIND $ids AS id
MATCH (s:Song {id: id})
CALL (s) {
  MATCH (s)-[:FILE_OF|HAS_FEATURES|HAS_STATEMENT|WRITTEN_TO]-(part)
  DETACH DELETE part
}
DETACH DELETE s
