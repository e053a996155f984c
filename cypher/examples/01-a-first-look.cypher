// The three commonest labels, each with a song that graphtag guessed it for and one that people gave it to.
MATCH (label:Genre|Tag)<-[:IN_GENRE|HAS_TAG]-()
WITH label, count(*) AS songs ORDER BY label:Genre DESC, songs DESC, label.name LIMIT 3
OPTIONAL CALL (label) {
  MATCH guessed = (song:Song)-[guess:INFERRED_GENRE|INFERRED_TAG]->(label)
  RETURN song, guessed ORDER BY guess.score DESC LIMIT 1
}
CALL (label, song) {
  MATCH given = (other:Song)-[:IN_GENRE|HAS_TAG]->(label)
  OPTIONAL MATCH (song)-[near:SIMILAR_TIMBRE]->(other)
  RETURN other, given, near ORDER BY coalesce(near.weight, 0) DESC LIMIT 1
}
RETURN guessed, given, near, [path = (label)-[:SUBGENRE_OF]->() | path] AS tree,
       [path = (other)-[:HAS_TAG]->() | path][..2] AS tags
