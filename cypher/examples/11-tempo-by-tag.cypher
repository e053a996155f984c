// The tempo of each tag's songs, in beats a minute.
MATCH (song:Song)-[:HAS_TAG]->(tag:Tag)
WITH DISTINCT song, tag
RETURN tag.name AS tag, count(song) AS songs, round(percentileCont(song.bpm, 0.1)) AS slow,
       round(percentileCont(song.bpm, 0.5)) AS median, round(percentileCont(song.bpm, 0.9)) AS fast
ORDER BY median
