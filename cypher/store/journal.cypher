// A write is recorded before its file is touched. `tags` and `genres` are the guesses in it.

// name: record
UNWIND $rows AS row
MATCH (s:Song {id: row.song})
CREATE (w:FileWrite)-[:WRITTEN_TO]->(s)
SET w = row.write

// name: set_state
// A guess that a scan has met without its mark may live on in a copy, so the graph's mark stays.
UNWIND $rows AS row
MATCH (s:Song {id: row.song})<-[:WRITTEN_TO]-(w:FileWrite {run: $run, path_bytes: row.path_bytes})
WITH w, row, EXISTS {
  MATCH (s)<-[:FILE_OF]-(f:AudioFile)
  WHERE any(guess IN w.tags + w.genres WHERE NOT guess IN f.guessed_tags + f.guessed_genres
        AND any(value IN f.genres + f.moods + f.comment_tags WHERE value CONTAINS guess))
} AS unmarked
SET w.state = CASE WHEN row.state = 'undone' AND unmarked THEN 'kept' ELSE row.state END

// name: pass_on
// Give each song the guesses written into its other encodings before it was added.
UNWIND $recordings AS ids
UNWIND ids AS id
MATCH (written:Song {id: id})<-[:WRITTEN_TO]-(w:FileWrite)
WHERE w.state <> 'undone'
UNWIND ids AS other
MATCH (s:Song {id: other})
WHERE s <> written AND s.added > w.time AND s.copied_tags IS NULL
WITH s, collect(w) AS writes
SET s.copied_tags = reduce(names = [], w IN writes | names + w.tags),
    s.copied_genres = reduce(names = [], w IN writes | names + w.genres)
RETURN collect(s.id) AS ids

// name: runs
MATCH (w:FileWrite)
RETURN w.run AS run, min(w.time) AS time, count(*) AS files, count(CASE w.state WHEN 'written' THEN 1 END) AS standing
ORDER BY run

// name: of_run
MATCH (w:FileWrite {run: $run, state: 'written'})-[:WRITTEN_TO]->(s:Song)
RETURN s.id AS song, w.path_bytes AS path, w.change AS change
ORDER BY song, path

// name: note_playlist
UNWIND $ids AS id
MATCH (s:Song {id: id})
WHERE NOT $name IN coalesce(s.listed_in, [])
SET s.listed_in = coalesce(s.listed_in, []) + $name

// name: traces
UNWIND $ids AS id
MATCH (s:Song {id: id})
WITH s, [(s)<-[:WRITTEN_TO]-(w:FileWrite) WHERE $undone_too OR w.state <> 'undone' | [w.tags, w.genres]]
      + [(s)<-[:FILE_OF]-(f:AudioFile) | [f.guessed_tags, f.guessed_genres]]
      + [[s.copied_tags, s.copied_genres]] AS marks
WITH s.id AS id,
     reduce(names = [], mark IN marks | names + coalesce(mark[0], [])) AS tags,
     reduce(names = [], mark IN marks | names + coalesce(mark[1], [])) AS genres,
     coalesce(s.listed_in, []) AS playlists
WHERE tags + genres + playlists <> []
RETURN collect([id, tags, genres, playlists]) AS traces
