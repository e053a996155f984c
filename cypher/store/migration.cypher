// From formats 1 and 2. The first three queries find nothing to do in format 2.

// name: copies
MATCH (s:Song)
WHERE s.copied_tags IS NOT NULL
CREATE (:FileWrite {state: 'copied', time: s.added, tags: s.copied_tags, genres: s.copied_genres})-[:WRITTEN_TO]->(s)
REMOVE s.copied_tags, s.copied_genres

// name: playlists
MATCH (s:Song)
WHERE s.listed_in IS NOT NULL
WITH s, s.listed_in AS names
REMOVE s.listed_in
WITH s, names
UNWIND names AS name
WITH name, collect(s.id) AS ids
CREATE (:WrittenPlaylist {path_bytes: $place, name: name, ids: ids, time: $time})

// name: times
// Format 1 did not keep the time of an undo, which counts as long ago.
MATCH (w:FileWrite)
WHERE w.since IS NULL
SET w.since = datetime(w.time).epochMillis * 1000000, w.until = CASE w.state WHEN 'undone' THEN 1 END
WITH count(*) AS done
OPTIONAL MATCH (s:Song)
WITH max(s.added) AS last
MATCH (l:Graphtag)
SET l.copies_checked = coalesce(l.copies_checked, last)

// name: tied_writes
MATCH (w:FileWrite)-[:WRITTEN_TO]->()
RETURN elementId(w) AS id, w {.change, .tags, .genres} AS write
LIMIT $limit

// name: untie_writes
UNWIND $rows AS row
MATCH (w)-[r:WRITTEN_TO]->(s)
WHERE elementId(w) = row[0]
SET w.song = s.id, w.own = row[1]
DELETE r

// name: keep_writes
UNWIND $writes AS write
CREATE (w:FileWrite)
SET w = write

// name: is_counted
MATCH (v:LabelVocabulary)
RETURN v.kind

// name: names
RETURN COLLECT { MATCH (t:Tag) WHERE t.name IS :: STRING NOT NULL RETURN t {.name, .origin} } AS nodes,
       COLLECT { MATCH (a:LabelAlias {kind: $kind}) RETURN properties(a) } AS aliases,
       COLLECT {
         MATCH (t:Tag)<-[r:HAS_TAG]-(:Song)
         WHERE coalesce(r.source, 'owner') = 'owner' AND t.name IS :: STRING NOT NULL
         RETURN DISTINCT t.name
       } AS added,
       COLLECT {
         MATCH (t:Tag)<-[r:HAS_TAG|REJECTED_TAG]-(:Song)
         WHERE (r:REJECTED_TAG OR r.source = 'accepted') AND t.name IS :: STRING NOT NULL
         RETURN DISTINCT t.name
       } AS decided

// name: refusals
MATCH (refusal:TidyRefusal)
RETURN refusal.key AS key

// name: songs_to_convert
MATCH (s:Song)
WHERE s.label_edges IS NULL
WITH s ORDER BY s.id
RETURN collect(s.id) AS ids

// name: mark_converted
UNWIND $ids AS id
MATCH (s:Song {id: id})
SET s.label_edges = coalesce(s.label_edges, [])

// name: edges
UNWIND $ids AS id
MATCH (:Song {id: id})-[r:HAS_TAG|REJECTED_TAG]->(t:Tag)
WHERE t.name IS :: STRING NOT NULL
RETURN collect([id, t.name, r:REJECTED_TAG, r {.source, .was}]) AS edges

// name: entries
MATCH (e:HistoryEntry)
WHERE e.undoes IS NULL AND e.undone IS NULL
RETURN e.id AS id, e.summary AS summary, e.parts IS NOT NULL AS is_converted, COLLECT {
  MATCH (p:HistoryPart {entry: e.id})
  WHERE p.step IS NOT NULL
  RETURN [p.labels, p.data]
  ORDER BY p.step
} AS parts
ORDER BY id

// name: save_entry
MATCH (e:HistoryEntry {id: $id})
SET e.parts = 1
CREATE (:HistoryPart {entry: $id, number: 1, data: $data})

// name: finish
CALL () {
  MATCH (n:LabelAlias|TidyRefusal|HistoryPart|HistoryEntry)
  WHERE n:LabelAlias|TidyRefusal OR n.step IS NOT NULL OR n.undoes IS NOT NULL
  DETACH DELETE n
}
CALL () { MATCH (t:Tag|Genre) REMOVE t.origin }
CALL () { MATCH (:Song)-[r:HAS_TAG|IN_GENRE|REJECTED_TAG|REJECTED_GENRE]->() WHERE r.was IS NOT NULL REMOVE r.was }
CALL () { OPTIONAL MATCH (w:FileWrite) RETURN coalesce(max(w.run), 0) AS last }
MATCH (l:Graphtag)
WITH l, last, size(coalesce(l.run_sizes, [])) AS counted
SET l.format = $format, l.id = coalesce(l.id, randomUUID()), l.runs = CASE WHEN counted > last THEN counted ELSE last END
REMOVE l.run_sizes, l.own_tree, l.unlabelling_writes, l.read_tags, l.read_genres, l.kept_tags, l.kept_genres
