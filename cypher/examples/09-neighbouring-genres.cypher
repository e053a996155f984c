// The genres that sound most alike, by the similarity edges that lead from one to the other.
MATCH (genre:Genre)<-[:IN_GENRE]-(:Song)-[near:SIMILAR_TIMBRE {near: true}]->(:Song)-[:IN_GENRE]->(other:Genre)
WHERE genre <> other
RETURN genre.name AS genre, other.name AS borders_on, count(DISTINCT near) AS edges
ORDER BY edges DESC LIMIT 25
