// name: known_for
CALL () {
  UNWIND $keys AS key MATCH (a:GraphtagArtist {key: key}) RETURN a
  UNION
  UNWIND CASE WHEN $keys IS NULL THEN [1] END AS once MATCH (a:GraphtagArtist) RETURN a
}
MATCH (a)-[known:KNOWN_FOR]->(style:GraphtagStyle|Style)
WHERE style.name IS :: STRING NOT NULL
RETURN collect([a.key, style.name, known.weight, known.source]) AS edges

// name: of_source
MATCH (a:GraphtagArtist)-[known:KNOWN_FOR {source: $source}]->(style:GraphtagStyle)
RETURN collect([a.key, style.key, known.weight]) AS edges

// name: count_of_source
MATCH (:GraphtagArtist)-[known:KNOWN_FOR {source: $source}]->(:GraphtagStyle)
RETURN count(known) AS edges

// name: delete_edges
UNWIND $keys AS key
MATCH (:GraphtagArtist {key: key})-[known:KNOWN_FOR {source: $source}]->(:GraphtagStyle)
DELETE known
RETURN count(known) AS edges

// name: constraints
SHOW CONSTRAINTS YIELD labelsOrTypes
WHERE $label IN labelsOrTypes

// name: create_edges
UNWIND $rows AS row
MERGE (style:GraphtagStyle {key: row.key})
ON CREATE SET style:$($labels), style.name = row.name
WITH style, row
UNWIND row.artists AS edge
MATCH (a:GraphtagArtist {key: edge[0]})
CREATE (a)-[:KNOWN_FOR {source: $source, weight: edge[1]}]->(style)

// name: sweep
MATCH (style:GraphtagStyle)
WHERE NOT EXISTS { (style)--() }
DELETE style

// name: artists
MATCH (a:GraphtagArtist)
WITH a ORDER BY a.key
RETURN collect([a.key, coalesce(toStringOrNull(a.name), a.key), toStringOrNull(a.mbid), a.looked_up]) AS artists

// name: coverage
MATCH (a:GraphtagArtist)
RETURN count(a) AS artists, count(CASE WHEN EXISTS { (a)-[:KNOWN_FOR]->(:GraphtagStyle|Style) } THEN 1 END) AS known

// name: albums
UNWIND $keys AS key
MATCH (:GraphtagArtist {key: key})<-[:PERFORMED_BY]-(album:GraphtagAlbum)
WHERE album.title IS :: STRING NOT NULL
WITH key, album ORDER BY COUNT { (album)<-[:ON_ALBUM]-() } DESC, album.key
RETURN collect([key, album.title, toStringOrNull(album.mbid)]) AS albums

// name: mark_looked_up
UNWIND $rows AS row
MATCH (a:GraphtagArtist {key: row[0]})
SET a.looked_up = row[1]
