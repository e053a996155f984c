// One song with its five nearest by timbre and by rhythm. Choose it with WHERE song.title CONTAINS '...'.
MATCH (song:Song)
WITH song LIMIT 1
UNWIND ['SIMILAR_TIMBRE', 'SIMILAR_RHYTHM'] AS aspect
RETURN aspect, COLLECT {
  MATCH path = (song)-[near]->(:Song) WHERE type(near) = aspect
  RETURN path ORDER BY near.weight DESC LIMIT 5
} AS nearest
