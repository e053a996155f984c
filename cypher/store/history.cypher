// An entry is one change. It has a part for each write, and the parts of all entries are numbered by `step`.
// A part names labels by their place in its list `labels`, which follows renames.

// name: begin
MATCH (l:Graphtag)
WHERE NOT EXISTS { (:HistoryEntry {token: $token}) }
SET l.changes = coalesce(l.changes, 0) + 1
CREATE (e:HistoryEntry {token: $token, id: l.changes, bytes: 0})
SET e += $entry
RETURN e.id AS id

// name: add_part
MATCH (l:Graphtag), (e:HistoryEntry {token: $token})
SET l.step = coalesce(l.step, 0) + 1, e.songs = $songs, e.bytes = e.bytes + $bytes
CREATE (:HistoryPart {entry: e.id, step: l.step, labels: $labels, data: $data})
RETURN e.id AS id

// name: sizes
MATCH (e:HistoryEntry)
WITH e
ORDER BY e.id DESC
RETURN collect([e.id, e.bytes]) AS sizes

// name: forget
MATCH (n:HistoryEntry|HistoryPart)
WHERE coalesce(n.id, n.entry) <= $id
DETACH DELETE n

// name: rename
// The names change places, so that a deleted label that once had the new name stays apart.
MATCH (p:HistoryPart)
WHERE $name IN p.labels OR $to IN p.labels
SET p.labels = [label IN p.labels | CASE label WHEN $name THEN $to WHEN $to THEN $name ELSE label END]

// name: entries
MATCH (e:HistoryEntry)
WHERE e.undoes IS NULL
RETURN e.id AS id, e.time AS time, e.summary AS summary, e.songs AS songs, e.undone IS NOT NULL AS undone
ORDER BY id

// name: mark_undone
MATCH (e:HistoryEntry {id: $id})
SET e.undone = true

// name: parts
MATCH (p:HistoryPart {entry: $id})
RETURN p.step AS step, p.labels AS labels, p.data AS data
ORDER BY step

// name: parts_after
MATCH (p:HistoryPart)
WHERE p.step > $step
RETURN p.step AS step, p.labels AS labels, p.data AS data
ORDER BY step
