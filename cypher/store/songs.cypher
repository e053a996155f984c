// name: by_id
UNWIND $ids AS id
MATCH (s:Song {id: id})
RETURN collect([s.id, coalesce(s.path_bytes, s.path)] + [name IN $names | s[name]]) AS songs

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
  AND all(range IN $ranges WHERE range[1] <= s[range[0]] <= range[2])
  AND all(choice IN $choices WHERE s[choice[0]] IN choice[1])
  AND ($added IS NULL OR s.added = $added)
  AND ($missing IS NULL OR s.missing = $missing)
RETURN collect(s.id) AS ids

// name: counts
CALL () { MATCH (s:Song {missing: true}) RETURN count(s) AS missing }
CALL () { MATCH (s:Song {duplicated: true}) RETURN count(s) AS duplicated }
RETURN missing, duplicated

// name: duplicated
MATCH (s:Song {duplicated: true})
RETURN collect(s.id) AS ids

// name: last_added
MATCH (s:Song)
WHERE s.added > ''
RETURN s.added AS added
ORDER BY added DESC
LIMIT 1

// name: describe
UNWIND $rows AS row
MATCH (s:Song {id: row.id})
SET s += row

// name: delete
UNWIND $ids AS id
MATCH (s:Song {id: id})
CALL (s) {
  MATCH (s)-[:FILE_OF|HAS_FEATURES|HAS_STATEMENT|ALSO_ON]-(part)
  DETACH DELETE part
}
DETACH DELETE s
