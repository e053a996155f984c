// name: save
UNWIND $rows AS row
MERGE (s:Song {id: row.id})
ON CREATE SET s.added = $added
SET s.duration = row.duration, s.bpm = row.bpm
MERGE (s)-[:HAS_FEATURES]->(f:SongFeatures)
WITH f, row, f {.digest, .encoder, .encoder_name} AS kept
SET f = row.features
SET f += kept

// name: update
UNWIND $rows AS row
MATCH (:Song {id: row.id})-[:HAS_FEATURES]->(f)
SET f += row.values

// name: current
MATCH (s:Song)-[:HAS_FEATURES]->(f)
WHERE f.version = $version AND ($encoder IS NULL OR f.encoder_name = $encoder)
RETURN collect(s.id) AS ids

// name: notable
// The few songs that a scan must treat specially.
MATCH (f:SongFeatures)
WHERE f.version <> $version OR f.digest IS NOT NULL
MATCH (s:Song)-[:HAS_FEATURES]->(f)
RETURN s.id AS id, f.version AS version, f.digest AS digest

// name: unencoded
MATCH (s:Song)-[:HAS_FEATURES]->(f)
WHERE NOT s.missing AND coalesce(f.encoder_name, '') <> $encoder
RETURN s.id AS id, coalesce(s.path_bytes, s.path) AS path
ORDER BY id

// name: read
UNWIND $ids AS id
OPTIONAL MATCH (:Song {id: id})-[:HAS_FEATURES]->(f)
RETURN id, [name IN $names | f[name]] AS blobs

// name: space
MATCH (space:SoundSpace)
RETURN properties(space) AS space

// name: save_space
MERGE (space:SoundSpace)
SET space = $space
