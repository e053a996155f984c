// A write is recorded before its file is touched. `tags`, `genres`, `bpm` and `key` are the guesses in it,
// which the file held from `since` to `until`.

// name: record
UNWIND $rows AS row
MATCH (s:Song {id: row.song})
CREATE (w:FileWrite)-[:WRITTEN_TO]->(s)
SET w = row.write

// name: set_state
UNWIND $rows AS row
MATCH (s:Song {id: row.song})<-[:WRITTEN_TO]-(w:FileWrite {run: $run, path_bytes: row.path_bytes})
SET w.state = row.state, w.until = CASE row.state WHEN 'undone' THEN $time END
FOREACH (done IN CASE WHEN row.state <> 'written' THEN [w] END | REMOVE done.way_back)

// name: forget
UNWIND $rows AS row
MATCH (:Song {id: row.song})<-[:WRITTEN_TO]-(w:FileWrite {run: $run, path_bytes: row.path_bytes})
DETACH DELETE w

// name: tagged_first
UNWIND $ids AS id
MATCH (:Song {id: id})<-[:WRITTEN_TO]-(w:FileWrite)
WHERE w.change CONTAINS '"adds_tag": true'
RETURN DISTINCT w.path_bytes AS path

// name: pass_on
// Give each song a record, of no run, of the guesses written into its other encodings before it was added.
UNWIND $recordings AS ids
UNWIND ids AS id
MATCH (written:Song {id: id})<-[:WRITTEN_TO]-(w:FileWrite)
UNWIND ids AS other
MATCH (s:Song {id: other})
WHERE s <> written AND s.added > w.time AND s.added > $after
CREATE (:FileWrite {state: 'copied', time: w.time, tags: w.tags, genres: w.genres, bpm: w.bpm, key: w.key,
                    since: w.since, until: w.until})-[:WRITTEN_TO]->(s)

// name: added_after
MATCH (s:Song)
WHERE s.added > $after
RETURN collect(s.id) AS ids, max(s.added) AS last

// name: runs
MATCH (w:FileWrite)
WHERE w.run IS NOT NULL
WITH w.run AS run, min(w.time) AS time, count(*) AS files, count(CASE w.state WHEN 'written' THEN 1 END) AS standing
MATCH (l:Graphtag)
RETURN run, time, coalesce(l.run_sizes[run - 1], files) AS files, standing
ORDER BY run

// name: of_run
MATCH (w:FileWrite {run: $run, state: 'written'})-[:WRITTEN_TO]->(s:Song)
RETURN s.id AS song, w.path_bytes AS path, w.change AS change, w.way_back AS way_back
ORDER BY song, path

// name: own_records
// From the journal, and from the marks in the song's files.
UNWIND $ids AS id
MATCH (s:Song {id: id})
WITH id,
     [(s)<-[:WRITTEN_TO]-(w:FileWrite) | [w.tags, w.genres, w.bpm, w.key, [], w.since, w.until]]
   + [(s)<-[:FILE_OF]-(f:AudioFile)
       WHERE f.state <> 'moved'
         AND any(marks IN [f.guessed_tags, f.guessed_genres, f.guessed_bpm, f.guessed_key] WHERE marks <> [])
       | [f.guessed_tags, f.guessed_genres, f.guessed_bpm, f.guessed_key, [], 0, null]] AS records
WHERE records <> []
RETURN collect([id, records]) AS songs

// name: album_records
UNWIND $ids AS id
MATCH (:Song {id: id})-[:ON_ALBUM]->(album)
WITH album, collect(id) AS ids
WITH ids, COLLECT {
  MATCH (album)<-[:ON_ALBUM]-()<-[:WRITTEN_TO]-(w:FileWrite)
  RETURN DISTINCT [w.tags, w.genres, [], [], w.album, w.since, w.until] AS record
  UNION
  MATCH (album)<-[:ON_ALBUM]-()<-[:FILE_OF]-(f:AudioFile)
  WHERE f.guessed_album <> [] AND f.state <> 'moved'
  RETURN [[], f.guessed_album, [], [], f.guessed_album, 0, null] AS record
} AS records
WHERE records <> []
RETURN collect([ids, records]) AS albums

// name: note_playlist
OPTIONAL MATCH (same:WrittenPlaylist {path_bytes: $place, name: $name})
WHERE same.ids = $ids
DELETE same
WITH count(*) AS done
// `given` pairs songs with the owner's tags that the playlist could later be mistaken for.
WITH COLLECT {
  UNWIND $ids AS id
  MATCH (:Song {id: id})-[:HAS_TAG]->(t)
  WITH t.name AS tag, collect(DISTINCT id) AS songs
  WHERE tag IN $tags OR 2 * size(songs) >= size($ids)
  UNWIND songs AS song
  RETURN song + ' ' + tag
} AS given
CREATE (:WrittenPlaylist {path_bytes: $place, name: $name, ids: $ids, given: given, time: $time})
WITH count(*) AS done
MATCH (old:WrittenPlaylist {path_bytes: $place, name: $name})
WITH old
ORDER BY old.time DESC
SKIP $versions
DELETE old

// name: old_playlists
MATCH (p:WrittenPlaylist)
WHERE p.time < $before
RETURN DISTINCT p.path_bytes AS place

// name: forget_playlists
MATCH (p:WrittenPlaylist)
WHERE p.time < $before AND p.path_bytes IN $places
DELETE p

// name: playlists
MATCH (p:WrittenPlaylist)
RETURN p.name AS name, p.ids AS ids, coalesce(p.given, []) AS given

// name: migrate_copies
MATCH (s:Song)
WHERE s.copied_tags IS NOT NULL
CREATE (:FileWrite {state: 'copied', time: s.added, tags: s.copied_tags, genres: s.copied_genres})-[:WRITTEN_TO]->(s)
REMOVE s.copied_tags, s.copied_genres

// name: migrate_playlists
MATCH (s:Song)
WHERE s.listed_in IS NOT NULL
WITH s, s.listed_in AS names
REMOVE s.listed_in
WITH s, names
UNWIND names AS name
WITH name, collect(s.id) AS ids
CREATE (:WrittenPlaylist {path_bytes: $place, name: name, ids: ids, time: $time})

// name: migrate_times
// Format 1 did not keep the time of an undo, which counts as long ago.
MATCH (w:FileWrite)
WHERE w.since IS NULL
SET w.since = datetime(w.time).epochMillis * 1000000, w.until = CASE w.state WHEN 'undone' THEN 1 END
WITH count(*) AS done
OPTIONAL MATCH (s:Song)
WITH max(s.added) AS last
MATCH (l:Graphtag)
SET l.copies_checked = coalesce(l.copies_checked, last)

// name: folder_records
// beets takes a folder of songs with no album field for an album.
UNWIND $ids AS id
MATCH (s:Song {id: id})<-[:FILE_OF]-(:AudioFile {managed: true})
WHERE NOT EXISTS { (s)-[:ON_ALBUM]->() }
WITH s.folder AS folder, collect(DISTINCT id) AS ids
WITH collect(folder) AS folders, collect(ids) AS songs
WHERE folders <> []
MATCH (w:FileWrite)-[:WRITTEN_TO]->(written:Song)
WHERE written.folder IN folders
WITH folders, songs, written.folder AS folder,
     collect(DISTINCT [[], w.genres, [], [], [], w.since, w.until]) AS records
RETURN collect([songs[head([n IN range(0, size(folders) - 1) WHERE folders[n] = folder])], records]) AS albums
