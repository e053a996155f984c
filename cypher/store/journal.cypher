// A write is recorded before its file is touched. `tags` and `genres` are the guesses in it.

// name: record
UNWIND $rows AS row
MATCH (s:Song {id: row.song})
CREATE (w:FileWrite)-[:WRITTEN_TO]->(s)
SET w = row.write

// name: set_state
UNWIND $rows AS row
MATCH (:Song {id: row.song})<-[:WRITTEN_TO]-(w:FileWrite {run: $run, path_bytes: row.path_bytes})
SET w.state = row.state

// name: runs
MATCH (w:FileWrite)
RETURN w.run AS run, min(w.time) AS time, count(*) AS files, count(CASE w.state WHEN 'written' THEN 1 END) AS standing
ORDER BY run

// name: of_run
MATCH (w:FileWrite {run: $run, state: 'written'})-[:WRITTEN_TO]->(s:Song)
RETURN s.id AS song, w.path_bytes AS path, w.change AS change
ORDER BY song, path
