// A write is recorded before its file is touched. `tags`, `genres`, `bpm` and `key` are the guesses in it,
// which the file held from `since` to `until`, and `labels` are the owner's. It names its song by id and not
// by an edge, so that it outlives the song: a file that is pruned may come back.

// name: record
// `copies` are the song's other files, which an undo must not take for this one after a move.
UNWIND $rows AS row
OPTIONAL MATCH (s:Song {id: row.song})
CREATE (w:FileWrite)
SET w = row,
    w.copies = [(s)<-[:FILE_OF]-(f:AudioFile) WHERE f.path_bytes <> row.path_bytes AND f.state <> 'moved' | f.path]

// name: set_state
UNWIND $rows AS row
MATCH (w:FileWrite {song: row.song, run: $run, path_bytes: row.path_bytes}) USING INDEX w:FileWrite(song)
WHERE w.change = row.change
SET w.state = row.state, w.until = CASE row.state WHEN 'undone' THEN $time END
FOREACH (done IN CASE WHEN row.state <> 'written' THEN [w] END | REMOVE done.way_back)

// name: forget
UNWIND $rows AS row
MATCH (w:FileWrite {song: row.song, run: $run, path_bytes: row.path_bytes}) USING INDEX w:FileWrite(song)
WHERE w.change = row.change
DETACH DELETE w

// name: untagged_before
UNWIND $ids AS id
MATCH (w:FileWrite {song: id}) USING INDEX w:FileWrite(song)
WHERE w.change CONTAINS '"adds_tag": true'
RETURN DISTINCT w.path_bytes AS path

// name: pass_on
// Give each song a record, of no run, of the guesses written into its other encodings before it was added.
UNWIND $recordings AS ids
UNWIND ids AS id
MATCH (w:FileWrite {song: id}) USING INDEX w:FileWrite(song)
UNWIND ids AS other
MATCH (s:Song {id: other})
WHERE other <> id AND s.added > w.time AND s.added > $after
CREATE (:FileWrite {song: other, state: 'copied', time: w.time, tags: w.tags, genres: w.genres, bpm: w.bpm,
                    key: w.key, since: w.since, until: w.until})

// name: added_after
MATCH (s:Song)
WHERE s.added > $after
RETURN collect(s.id) AS ids, max(s.added) AS last

// name: runs
// A run is listed while the library has any of its songs.
MATCH (w:FileWrite)
WHERE w.run IS NOT NULL
OPTIONAL MATCH (s:Song {id: w.song})
WITH w.run AS run, min(w.time) AS time, count(DISTINCT w.path_bytes) AS files, count(s) AS present,
     count(DISTINCT CASE WHEN w.state = 'written' AND s IS NOT NULL THEN w.path_bytes END) AS standing,
     coalesce(max(w.summary), $summary) AS summary
WHERE present > 0
RETURN run, time, files, standing, summary
ORDER BY run

// name: next_run
MATCH (l:Graphtag)
SET l.runs = coalesce(l.runs, 0) + 1
RETURN l.runs AS run

// name: of_run
// `fill` can write twice to a file, and the later write is undone first.
MATCH (w:FileWrite {run: $run, state: 'written'})
MATCH (s:Song {id: w.song})
RETURN s.id AS song, w.path_bytes AS path, w.change AS change, w.way_back AS way_back,
       coalesce(w.copies, []) AS copies
ORDER BY song, path, w.since DESC

// name: writes
MATCH (w:FileWrite {run: $run})
RETURN w.change AS change, w.state AS state, collect([w.song, w.path_bytes]) AS files

// name: last_rewrite
// The latest run that has written to a file of this one since, wherever the file has moved.
MATCH (earlier:FileWrite {run: $run, state: 'written'})
MATCH (s:Song {id: earlier.song})
MATCH (w:FileWrite {song: s.id, state: 'written'}) USING INDEX w:FileWrite(song)
WHERE w.run > $run AND (w.path_bytes = earlier.path_bytes
  OR NOT EXISTS { (s)<-[:FILE_OF]-(:AudioFile {path_bytes: earlier.path_bytes, state: 'present'}) })
RETURN max(w.run) AS run

// name: last_write_of_labels
UNWIND $ids AS id
MATCH (s:Song {id: id})
MATCH (w:FileWrite {song: id, state: 'written', own: true}) USING INDEX w:FileWrite(song)
WHERE w.since > $since
RETURN max(w.run) AS run

// name: own_records
// From the journal, and from the marks in the song's files. Once a song has been pruned, the owner's labels
// in its file have no other source, and count as the file's.
UNWIND $ids AS id
MATCH (s:Song {id: id})
WITH id, COLLECT {
  MATCH (w:FileWrite {song: id}) USING INDEX w:FileWrite(song)
  RETURN [w.tags, w.genres, w.bpm, w.key, [], w.since, w.until, CASE WHEN w.time >= s.added THEN w.labels END]
} + [(s)<-[:FILE_OF]-(f:AudioFile)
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
  MATCH (album)<-[:ON_ALBUM]-(other)
  MATCH (w:FileWrite {song: other.id}) USING INDEX w:FileWrite(song)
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
WITH collect(old) AS older
WHERE size(older) > 1
// The older versions are merged. A pair stays in `given` if it is in every version that has its song.
CALL (older) {
  UNWIND older AS old
  UNWIND old.ids + coalesce(old.given, []) AS entry
  WITH entry, count(DISTINCT old) AS versions
  WITH split(entry, ' ')[0] AS id, max(versions) AS listed, collect([entry, versions]) AS entries
  UNWIND entries AS entry
  RETURN collect(DISTINCT id) AS ids, collect(CASE WHEN entry[0] <> id AND entry[1] = listed THEN entry[0] END) AS given
}
WITH older, head(older) AS merged, ids, given
SET merged.ids = ids, merged.given = given
FOREACH (old IN tail(older) | DELETE old)

// name: playlists
MATCH (p:WrittenPlaylist)
RETURN p.name AS name, p.ids AS ids, coalesce(p.given, []) AS given

// name: folder_records
// beets takes a folder of songs with no album field for an album.
UNWIND $ids AS id
MATCH (s:Song {id: id})<-[:FILE_OF]-(:AudioFile {managed: true})
WHERE NOT EXISTS { (s)-[:ON_ALBUM]->() }
WITH s.folder AS folder, collect(DISTINCT id) AS ids
WITH collect(folder) AS folders, collect(ids) AS songs
WHERE folders <> []
MATCH (w:FileWrite)
MATCH (written:Song {id: w.song})
WHERE written.folder IN folders
WITH folders, songs, written.folder AS folder,
     collect(DISTINCT [[], w.genres, [], [], [], w.since, w.until]) AS records
RETURN collect([songs[head([n IN range(0, size(folders) - 1) WHERE folders[n] = folder])], records]) AS albums
