// Labelled songs whose five nearest labelled songs least often share their genre.
MATCH (song:Song)-[:IN_GENRE]->(genre:Genre)
WITH DISTINCT song, genre, COLLECT {
  MATCH (song)-[near:SIMILAR_TIMBRE]->(other:Song) WHERE (other)-[:IN_GENRE]->()
  RETURN other ORDER BY near.weight DESC LIMIT 5
} AS nearest
RETURN song.artist AS artist, song.title AS title, genre.name AS genre,
       size([other IN nearest WHERE (other)-[:IN_GENRE]->(genre)]) AS neighbours_that_agree
ORDER BY neighbours_that_agree LIMIT 25
