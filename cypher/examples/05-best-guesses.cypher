// graphtag's highest-scoring guesses, if nothing has changed since `graphtag infer` made them.
MATCH (library:Graphtag), (song:Song)-[guess:INFERRED_TAG|INFERRED_GENRE {chosen: true}]->(label)
WHERE guess.model_version = library.model_version
RETURN song.artist AS artist, song.title AS title, label.name AS label, round(guess.score, 2) AS score,
       guess.confident AS confident
ORDER BY score DESC LIMIT 25
