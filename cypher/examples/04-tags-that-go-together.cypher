// The tags that people most often gave to the same song.
MATCH (one:Tag)<-[:HAS_TAG]-(song:Song)-[:HAS_TAG]->(other:Tag)
WHERE one.name < other.name
RETURN one.name AS tag, other.name AS goes_with, count(DISTINCT song) AS songs
ORDER BY songs DESC LIMIT 25
