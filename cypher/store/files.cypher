// name: stamps
MATCH (f:AudioFile)
OPTIONAL MATCH (f)-[:FILE_OF]->(s:Song)
RETURN collect([f.path_bytes, f.size, f.mtime_ns, f.state, s.id]) AS files

// name: stamps_at
UNWIND $paths AS path
MATCH (f:AudioFile {path_bytes: path})
OPTIONAL MATCH (f)-[:FILE_OF]->(s:Song)
RETURN collect([f.path_bytes, f.size, f.mtime_ns, f.state, s.id]) AS files

// name: save
UNWIND $rows AS row
MERGE (f:AudioFile {path_bytes: row.file.path_bytes})
SET f += row.file
WITH f, row
OPTIONAL MATCH (f)-[old:FILE_OF]->(was:Song)
CALL (f, row, old, was) {
  MATCH (s:Song {id: row.song})
  WHERE was IS NULL OR was <> s
  DELETE old
  CREATE (f)-[:FILE_OF]->(s)
}
RETURN collect(DISTINCT was.id) AS songs

// name: mark
UNWIND $rows AS row
MATCH (f:AudioFile {path_bytes: row.path_bytes})
SET f.state = row.state
WITH f
MATCH (f)-[:FILE_OF]->(s:Song)
RETURN collect(DISTINCT s.id) AS songs

// name: mark_moved
// A file that turns up takes over from its song's lost ones. A copy on a drive that is away still
// counts if it says something else.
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
       [(s)<-[:FILE_OF]-(f:AudioFile) | properties(f)] AS files,
       [(s)-[:HAS_STATEMENT]->(said) | properties(said)] AS statements,
       [(s)<-[:WRITTEN_TO]-(w:FileWrite) WHERE w.state <> 'undone' | w {.tags, .genres}]
         + {tags: s.copied_tags, genres: s.copied_genres} AS written

// name: song_at
MATCH (:AudioFile {path_bytes: $path})-[:FILE_OF]->(s:Song)
RETURN s.id AS id

// name: failures
MATCH (f:AudioFile)
WHERE f.state IN ['failed', 'unreadable']
RETURN f.path_bytes AS path, f.failure AS reason
ORDER BY f.path

// name: retry_failures
MATCH (f:AudioFile {state: 'failed'})
SET f.state = 'unreadable'

// name: sweep
// What is left of songs that were removed, here or by hand.
MATCH (n:AudioFile|SongFeatures|LabelStatement)
WHERE NOT EXISTS { (n)--() } AND NOT coalesce(n.state, '') IN ['failed', 'unreadable']
DELETE n
