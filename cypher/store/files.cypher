// name: version
CALL () { MATCH (f:AudioFile) RETURN count(f) AS files }
CALL () { MATCH ()-[r:FILE_OF]->() RETURN count(r) AS edges }
MATCH (l:Graphtag)
RETURN l.files AS token, files, edges

// name: stamps
CALL () {
  UNWIND $paths AS path MATCH (f:AudioFile {path_bytes: path}) RETURN f
  UNION ALL
  UNWIND CASE WHEN $paths IS NULL THEN [1] END AS once MATCH (f:AudioFile) RETURN f
}
RETURN collect([f.path_bytes, f.size, f.mtime_ns, f.state, [(f)-[:FILE_OF]->(s) | s.id], f.ctime_ns,
                f.context]) AS files

// name: at
MATCH (f:AudioFile {path_bytes: $path})
RETURN properties(f) AS file

// name: of_audio
UNWIND $ids AS id
CALL (id) {
  MATCH (s:Song {id: id}) RETURN s
  UNION
  MATCH (s:Song {audio: id}) RETURN s
}
RETURN id, s.id AS song, s.span AS span,
       [(s)<-[:FILE_OF]-(f:AudioFile {state: 'present'}) | [f.path_bytes, f.size, f.mtime_ns]] AS files

// name: save
// A song that loses its file notes the file's length and opening, by which a half-copied file is recognised.
UNWIND $rows AS row
MERGE (f:AudioFile {path_bytes: row.file.path_bytes})
WITH f, row, [(f)-[:FILE_OF]->(s:Song) | s.id] AS before,
     all(key IN keys(row.file) WHERE key IN ['ctime_ns', 'context']
         OR coalesce(f[key] = row.file[key], f[key] IS NULL AND row.file[key] IS NULL)) AS same
CALL (f, row) {
  MATCH (f)-[old:FILE_OF]->(s:Song)
  WHERE row.songs IS NOT NULL AND none(song IN row.songs WHERE song[0] = s.id)
  WITH old, s, [s.id, old.span, f.length, f.opening] AS dropped
  SET s.last_length = f.length, s.last_opening = f.opening
  DELETE old
  RETURN collect(dropped) AS dropped
}
SET f += row.file
WITH f, row, before, same, dropped
CALL (f, row) {
  UNWIND row.songs AS song
  MATCH (s:Song {id: song[0]})
  MERGE (f)-[place:FILE_OF]->(s)
  SET place = song[1], s.audio = song[1].audio
}
RETURN f.path_bytes AS path, same, before, dropped

// name: hand_over
// A source may know a song only by a path that its file once had.
UNWIND $pairs AS pair
MATCH (f:AudioFile)-[old:FILE_OF]->(:Song {id: pair[0]})
MATCH (new:Song {id: pair[1]})
MERGE (f)-[:FILE_OF]->(new)
SET f.state = 'moved'
WITH DISTINCT old
DELETE old

// name: mark
UNWIND $rows AS row
MATCH (f:AudioFile {path_bytes: row.path_bytes})
SET f.state = row.state
WITH f
MATCH (f)-[:FILE_OF]->(s:Song)
RETURN collect(DISTINCT s.id) AS songs

// name: mark_moved
// A file that turns up replaces its song's lost files, except a copy on a drive that is away if that has
// other labels.
UNWIND $paths AS path
MATCH (f:AudioFile {path_bytes: path})-[:FILE_OF]->(:Song)<-[:FILE_OF]-(old:AudioFile)
WHERE old.state = 'missing'
   OR (old.state = 'offline' AND [old.genres, old.moods, old.comment_tags] = [f.genres, f.moods, f.comment_tags])
SET old.state = 'moved'

// name: of_songs
UNWIND $ids AS id
MATCH (s:Song {id: id})
RETURN id,
       properties(s) AS stored,
       [(s)<-[place:FILE_OF]-(f:AudioFile) | [properties(f), properties(place)]] AS files,
       EXISTS { (s)-[:PERFORMED_BY]->(:GraphtagArtist) } AS has_artists,
       EXISTS { (s)-[:ON_ALBUM]->(:GraphtagAlbum) } AS has_album,
       [(s)-[:HAS_STATEMENT]->(said) | properties(said)] AS statements

// name: songs_at
MATCH (:AudioFile {path_bytes: $path})-[place:FILE_OF]->(s:Song)
RETURN s.id AS id
ORDER BY place.track

// name: failures
MATCH (f:AudioFile)
WHERE f.state IN ['failed', 'unreadable']
RETURN f.path_bytes AS path, f.failure AS reason
ORDER BY f.path

// name: sweep
// Delete what is left of songs that were removed, by graphtag or by hand.
MATCH (n:AudioFile|SongFeatures|LabelStatement|LabelDecision|AlbumTrack)
WHERE NOT EXISTS { (n)--() } AND NOT coalesce(n.state, '') IN ['failed', 'unreadable', 'video']
DELETE n
