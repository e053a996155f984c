// Songs whose genre graphtag guessed, each with the two labelled songs nearest to it, and their genres.
MATCH (song:Song)-[guess:INFERRED_GENRE {chosen: true}]->(genre:Genre)
WHERE NOT (genre)<-[:SUBGENRE_OF]-()<-[:INFERRED_GENRE {chosen: true}]-(song)
WITH song, guess, genre ORDER BY guess.score DESC LIMIT 8
RETURN song, guess, genre, COLLECT {
  MATCH path = (song)-[near:SIMILAR_TIMBRE]->(:Song)-[:IN_GENRE]->(:Genre)
  RETURN path ORDER BY near.weight DESC LIMIT 2
} AS evidence
