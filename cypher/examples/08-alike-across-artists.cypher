// Artists whose songs are most often close to another artist's in both timbre and rhythm.
MATCH (one:Song)-[:SIMILAR_TIMBRE]->(other:Song), (one)-[:SIMILAR_RHYTHM]->(other)
MATCH (one)-[:PERFORMED_BY {featured: false}]->(artist:Artist),
      (other)-[:PERFORMED_BY {featured: false}]->(alike:Artist)
WHERE artist <> alike
RETURN artist.name AS artist, alike.name AS sounds_like, count(DISTINCT one) AS songs
ORDER BY songs DESC, artist, sounds_like LIMIT 25
