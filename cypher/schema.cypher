// graphtag runs these when it first meets an empty database.
CREATE CONSTRAINT graphtag_library IF NOT EXISTS FOR (l:Graphtag) REQUIRE l.name IS UNIQUE;
CREATE CONSTRAINT graphtag_song IF NOT EXISTS FOR (s:Song) REQUIRE s.id IS UNIQUE;
CREATE CONSTRAINT graphtag_tag IF NOT EXISTS FOR (t:Tag) REQUIRE t.name IS UNIQUE;
CREATE CONSTRAINT graphtag_genre IF NOT EXISTS FOR (g:Genre) REQUIRE g.name IS UNIQUE;
CREATE CONSTRAINT graphtag_file IF NOT EXISTS FOR (f:AudioFile) REQUIRE f.path_bytes IS UNIQUE;
CREATE CONSTRAINT graphtag_artist IF NOT EXISTS FOR (a:GraphtagArtist) REQUIRE a.key IS UNIQUE;
CREATE CONSTRAINT graphtag_album IF NOT EXISTS FOR (a:GraphtagAlbum) REQUIRE a.key IS UNIQUE;
CREATE INDEX graphtag_album_key IF NOT EXISTS FOR (s:Song) ON (s.album_key);
CREATE INDEX graphtag_features_version IF NOT EXISTS FOR (f:SongFeatures) ON (f.version);
CREATE INDEX graphtag_features_has_yamnet IF NOT EXISTS FOR (f:SongFeatures) ON (f.has_yamnet);
CREATE INDEX graphtag_features_digest IF NOT EXISTS FOR (f:SongFeatures) ON (f.digest);
CREATE INDEX graphtag_album_audio IF NOT EXISTS FOR (s:Song) ON (s.audio);
CREATE INDEX graphtag_missing IF NOT EXISTS FOR (s:Song) ON (s.missing);
CREATE INDEX graphtag_duplicated IF NOT EXISTS FOR (s:Song) ON (s.duplicated);
CREATE INDEX graphtag_file_state IF NOT EXISTS FOR (f:AudioFile) ON (f.state);
CREATE INDEX graphtag_added IF NOT EXISTS FOR (s:Song) ON (s.added);
CREATE INDEX graphtag_other_album_key IF NOT EXISTS FOR (t:AlbumTrack) ON (t.album_key);
CREATE INDEX graphtag_written_song IF NOT EXISTS FOR (w:FileWrite) ON (w.song);
