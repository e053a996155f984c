// name: facts
UNWIND $keys AS key
MATCH (name:ArtistName {key: key})
RETURN collect([key, name.facts]) AS names

// name: delete_mentions
UNWIND $ids AS id
MATCH (:Song {id: id})-[mention:MENTIONS]->(name:ArtistName)
DELETE mention
RETURN collect(DISTINCT name.key) AS keys

// name: create_mentions
// `has_songs` stores `Mention.is_main_artist`, and `is_one` stores `Mention.is_one_artist`.
UNWIND $rows AS row
MERGE (name:ArtistName {key: row[0]})
WITH name, row
UNWIND row[1] AS mention
MATCH (s:Song {id: mention[0]})
CREATE (s)-[:MENTIONS {has_songs: mention[1], is_one: mention[2], place: mention[3]}]->(name)

// name: mentions
UNWIND $keys AS key
MATCH (name:ArtistName {key: key})
RETURN collect([key, name.facts, COLLECT {
  MATCH (name)<-[mention:MENTIONS]-() RETURN DISTINCT [mention.has_songs, mention.is_one, mention.place]
}]) AS names

// name: save_facts
// A name that no song mentions is deleted.
UNWIND $rows AS row
MATCH (name:ArtistName {key: row[0]})
SET name.facts = row[1]
WITH name
WHERE NOT EXISTS { (name)--() }
DELETE name

// name: songs
UNWIND $keys AS key
MATCH (:ArtistName {key: key})<-[:MENTIONS]-(s:Song)
RETURN collect(DISTINCT s.id) AS ids
