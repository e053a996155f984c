// name: credits
CALL () {
  UNWIND $ids AS id MATCH (s:Song {id: id}) RETURN s
  UNION ALL
  UNWIND CASE WHEN $ids IS NULL THEN [1] END AS once MATCH (s:Song) RETURN s
}
WITH s, [(s)-[:ON_ALBUM]->(album:GraphtagAlbum) | album.key] AS albums
RETURN collect([s.id,
                [(s)-[by:PERFORMED_BY]->(a:GraphtagArtist) | [coalesce(by.place, 0), a[$by], by.featured]],
                head([key IN albums WHERE key STARTS WITH s.album_key + '\n'] + albums),
                s.year, s.folder, s.missing]) AS songs

// name: related
MATCH (:Song {id: $id})-[:PERFORMED_BY|ON_ALBUM]->(:GraphtagArtist|GraphtagAlbum)<-[:PERFORMED_BY|ON_ALBUM]-(s:Song)
RETURN collect(DISTINCT s.id) AS ids

// name: songs_by
CALL () {
  UNWIND $keys AS key MATCH (:GraphtagArtist {key: key})<-[:PERFORMED_BY]-(s:Song) RETURN s
  UNION
  MATCH (s:Song) WHERE toLower(s.artist) = toLower($name) RETURN s
}
RETURN collect(s.id) AS ids

// name: songs_on
CALL () {
  MATCH (s:Song) WHERE s.album_key = $key OR toLower(s.album) = toLower($title) RETURN s
  UNION
  MATCH (s:Song)-[:ALSO_ON]->(t) WHERE t.album_key = $key OR toLower(t.album) = toLower($title) RETURN s
}
RETURN collect(s.id) AS ids

// name: album_of
MATCH (song:Song {id: $id})-[:ON_ALBUM]->(album:GraphtagAlbum)
WHERE album.key STARTS WITH song.album_key + '\n'
MATCH (album)<-[on:ON_ALBUM]-(s:Song)
RETURN s.id AS id
ORDER BY coalesce(on.disc, 1), on.track, s.path

// name: create
UNWIND $rows AS row
MERGE (a:GraphtagArtist {key: row[0]})
ON CREATE SET a:$($labels), a.name = row[1], a.mbid = split(row[0], 'mbid:')[1]

// name: assign_mbids
UNWIND $rows AS row
MATCH (a:GraphtagArtist {key: row[0]})
WHERE NOT EXISTS { (:GraphtagArtist {key: row[1]}) }
SET a.key = row[1], a.mbid = row[2]
RETURN count(a) AS artists

// name: lineups
// graphtag's own edges have a `spelling`, and `credited` is the number that it made.
UNWIND $ids AS id
MATCH (s:Song {id: id})
WITH s, COUNT { (s)-[:PERFORMED_BY]->(:GraphtagArtist) } AS edges,
     [(s)-[by:PERFORMED_BY]->(a:GraphtagArtist) WHERE by.spelling IS NOT NULL
      | [coalesce(by.place, 0), a.key, by.spelling, coalesce(by.featured, false)]] AS own
RETURN collect([s.id, own, size(own) <> edges OR edges <> coalesce(s.credited, edges)]) AS songs

// name: clear_lineups
UNWIND $rows AS row
MATCH (s:Song {id: row[0]})
SET s.credited = row[1]
WITH s
MATCH (s)-[by:PERFORMED_BY]->(a:GraphtagArtist)
DELETE by
RETURN collect(DISTINCT a.key) AS keys

// name: create_lineups
UNWIND $rows AS row
MATCH (s:Song {id: row[0]})
MATCH (a:GraphtagArtist {key: row[2]})
CREATE (s)-[:PERFORMED_BY {place: row[1], spelling: row[3], featured: row[4]}]->(a)

// name: tidy
// An artist's name is its commonest spelling. An artist that has nothing left but styles is deleted.
UNWIND $keys AS key
MATCH (a:GraphtagArtist {key: key})
CALL (a) {
  MATCH (a)<-[by:PERFORMED_BY]-()
  WHERE by.spelling IS NOT NULL
  WITH by.spelling AS spelling, count(by.place) AS songs  // An album's edge has no place.
  ORDER BY songs DESC, spelling
  LIMIT 1
  SET a.name = spelling
}
WITH a
WHERE NOT EXISTS { (a)-[:!KNOWN_FOR]-() }
WITH a, COUNT { (a)--() } AS styles
DETACH DELETE a
RETURN sum(styles) AS styles

// name: album_tracks
// A song describes its own place on its first album, and an AlbumTrack its place on each later one.
UNWIND $keys AS key
CALL (key) {
  MATCH (s:Song {album_key: key}) WHERE s.album IS NOT NULL RETURN s.id AS id, s AS t
  UNION ALL
  MATCH (t:AlbumTrack {album_key: key})<-[:ALSO_ON]-(s:Song) RETURN s.id AS id, t
}
WITH id, t, key ORDER BY id
RETURN collect([id, key] + [name IN $names | t[name]]) AS songs

// name: save_other_albums
UNWIND $rows AS row
MATCH (s:Song {id: row[0]})
CALL (s) { MATCH (s)-[:ALSO_ON]->(old:AlbumTrack) DETACH DELETE old }
UNWIND row[1] AS track
CREATE (s)-[:ALSO_ON]->(t:AlbumTrack)
SET t = track

// name: leave_albums
UNWIND $rows AS row
MATCH (:Song {id: row[0]})-[on:ON_ALBUM]->(album:GraphtagAlbum)
WHERE NOT album.key IN row[1] AND split(album.key, '\n')[0] IN $titles
DELETE on
RETURN collect(DISTINCT album.key) AS keys

// name: save_albums
// An album's edges to artists are replaced if one is lacking. The result is the keys of those that this affects.
UNWIND $albums AS row
MERGE (album:GraphtagAlbum {key: row.key})
ON CREATE SET album:$($labels)
SET album.title = row.title, album.year = row.year, album.mbid = row.mbid
WITH album, row
CALL (album, row) {
  UNWIND row.tracks AS track
  MATCH (s:Song {id: track[0]})
  MERGE (s)-[on:ON_ALBUM]->(album)
  SET on.disc = track[1], on.track = track[2]
}
WITH album, row, [(album)-[by:PERFORMED_BY]->(a:GraphtagArtist) | [a.key, coalesce(by.spelling, a.name)]] AS former
WHERE any(artist IN row.artists WHERE NOT artist IN former)
CALL (album) { MATCH (album)-[by:PERFORMED_BY]->(:GraphtagArtist) DELETE by }
CALL (album, row) {
  UNWIND row.artists AS artist
  MATCH (a:GraphtagArtist {key: artist[0]})
  CREATE (album)-[:PERFORMED_BY {spelling: artist[1]}]->(a)
}
UNWIND former + row.artists AS artist
RETURN collect(DISTINCT artist[0]) AS keys

// name: delete_empty_albums
UNWIND $keys AS key
MATCH (album:GraphtagAlbum {key: key})
WHERE NOT EXISTS { (album)<-[:ON_ALBUM]-() }
WITH album, [(album)-[:PERFORMED_BY]->(a:GraphtagArtist) | a.key] AS keys
DETACH DELETE album
WITH keys
UNWIND keys AS key
RETURN collect(key) AS artists

// name: sweep
CALL () { MATCH (name:ArtistName) WHERE NOT EXISTS { (name)--() } DELETE name }
CALL () {
  MATCH (album:GraphtagAlbum)
  WHERE NOT EXISTS { (album)<-[:ON_ALBUM]-() }
  DETACH DELETE album
}
MATCH (a:GraphtagArtist)
WHERE NOT EXISTS { (a)-[:!KNOWN_FOR]-() }
WITH a, COUNT { (a)--() } AS styles
DETACH DELETE a
RETURN sum(styles) AS styles
