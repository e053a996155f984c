// graphtag's highest-scoring answers.
MATCH (song:Song)-[guess:INFERRED_TAG|INFERRED_GENRE {chosen: true}]->(label)
RETURN song.artist AS artist, song.title AS title, label.name AS label, round(guess.score, 2) AS score,
       guess.confident AS confident
ORDER BY score DESC LIMIT 25
