// How many songs each genre has, its subgenres' included.
MATCH (song:Song)-[:IN_GENRE]->(:Genre)-[:SUBGENRE_OF*0..]->(genre:Genre)
RETURN genre.name AS genre, count(DISTINCT song) AS songs
ORDER BY songs DESC, genre
