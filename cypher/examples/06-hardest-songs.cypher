// The songs whose best genre scores lowest, and so are worth a listen.
MATCH (song:Song)-[guess:INFERRED_GENRE]->(genre:Genre)
WITH song, guess, genre ORDER BY guess.score DESC
RETURN song.id AS id, song.artist AS artist, song.title AS title, collect(genre.name)[..3] AS guesses,
       round(max(guess.score), 2) AS score
ORDER BY score LIMIT 25
