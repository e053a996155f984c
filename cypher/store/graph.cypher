// name: edges
UNWIND $ids AS id
MATCH (s:Song {id: id})
RETURN id, [
  (s)-[r:SIMILAR_TIMBRE|SIMILAR_RHYTHM|HAS_TAG|IN_GENRE|REJECTED_TAG|REJECTED_GENRE|INFERRED_TAG|INFERRED_GENRE]->(end)
  | [type(r), CASE WHEN end:Song THEN end.id ELSE end.name END, properties(r)]
] AS edges
