// name: edges
UNWIND $ids AS id
MATCH (s:Song {id: id})
RETURN id, [
  (s)-[r:SIMILAR_TIMBRE|SIMILAR_RHYTHM|HAS_TAG|IN_GENRE|REJECTED_TAG|REJECTED_GENRE|INFERRED_TAG|INFERRED_GENRE]->(end)
  | [type(r), CASE WHEN end:Song THEN end.id ELSE end.name END, properties(r)]
] AS edges

// name: credits
// The artists and albums of some songs, and the edges that lead to them.
UNWIND $ids AS id
MATCH (:Song {id: id})-[r:PERFORMED_BY|ON_ALBUM]->(end:GraphtagArtist|GraphtagAlbum)
RETURN id, type(r) AS type, end.key AS key, coalesce(end.name, end.title) AS name, end.year AS year,
       r {.featured, .disc, .track} AS properties,
       [(end:GraphtagAlbum)-[:PERFORMED_BY]->(artist:GraphtagArtist) | [artist.key, artist.name]] AS artists
