// The genre tree.
MATCH path = (:Genre)-[:SUBGENRE_OF]->(:Genre)
RETURN path LIMIT 200
