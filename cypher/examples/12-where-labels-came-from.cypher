// How many labels each source gave: the files' own fields, a table, a playlist or you.
MATCH (song:Song)-[said:HAS_TAG|IN_GENRE]->()
RETURN coalesce(said.source, 'owner') AS source, type(said) AS kind, count(*) AS labels,
       count(DISTINCT song) AS songs
ORDER BY labels DESC
