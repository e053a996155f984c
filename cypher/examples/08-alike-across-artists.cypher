// Songs by different artists that are close in both timbre and rhythm.
MATCH (one:Song)-[timbre:SIMILAR_TIMBRE]->(other:Song), (one)-[rhythm:SIMILAR_RHYTHM]->(other)
WHERE one.artist < other.artist
RETURN one.artist + ' - ' + one.title AS song, other.artist + ' - ' + other.title AS sounds_like,
       round(timbre.weight, 2) AS timbre, round(rhythm.weight, 2) AS rhythm
ORDER BY timbre * rhythm DESC LIMIT 25
