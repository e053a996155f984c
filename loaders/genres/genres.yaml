# Where genres go when the owner gives no taxonomy. Genres that people use side by side are
# top-level, so that a Metal song does not also count as Rock.
Ambient: [Dark Ambient, Drone]
Blues: [Blues Rock, Chicago Blues, Country Blues, Delta Blues, Electric Blues, Jump Blues]
Classical:
  - Baroque
  - Chamber Music
  - Choral
  - Concerto
  - Contemporary Classical
  - Early Music
  - Opera
  - Symphony
Country: [Alt-Country, Bluegrass, Country Pop, Honky Tonk, Outlaw Country, Western Swing]
Disco: [Euro Disco, Italo Disco, Nu-Disco]
Easy Listening: [Exotica, Lounge]
Electronic:
  - Breakbeat: [Big Beat]
  - Chiptune
  - Downtempo: [Trip-Hop]
  - Drum & Bass: [Jungle, Liquid Funk, Neurofunk]
  - Dubstep
  - Electro
  - Eurodance
  - Hardstyle
  - House:
      [Acid House, Afro House, Deep House, Electro House, Progressive House, Tech House]
  - IDM
  - Synthwave
  - Techno: [Acid Techno, Detroit Techno, Dub Techno, Hard Techno, Melodic Techno, Minimal Techno]
  - Trance: [Goa Trance, Progressive Trance, Psytrance, Uplifting Trance]
  - UK Garage: [2-Step]
Experimental: [Musique Concrète, Noise]
Folk: [Contemporary Folk, Folk Rock, Indie Folk, Traditional Folk]
Funk: [Jazz-Funk, P-Funk]
Gospel:
Hip-Hop: [Boom Bap, Drill, East Coast Hip-Hop, G-Funk, Gangsta Rap, Trap, West Coast Hip-Hop]
Jazz:
  - Bebop
  - Big Band
  - Cool Jazz
  - Dixieland
  - Free Jazz
  - Hard Bop
  - Jazz-Funk
  - Jazz Fusion
  - Latin Jazz
  - Smooth Jazz
  - Swing
  - Vocal Jazz
Latin: [Bachata, Bossa Nova, Cumbia, Latin Jazz, Latin Pop, Merengue, Reggaeton, Salsa, Samba, Tango]
Metal:
  - Black Metal
  - Death Metal: [Melodic Death Metal]
  - Doom Metal
  - Folk Metal
  - Heavy Metal
  - Metalcore
  - Nu Metal
  - Power Metal
  - Progressive Metal
  - Symphonic Metal
  - Thrash Metal
New Age:
Pop: [Country Pop, Dance-Pop, Electropop, Indie Pop, J-Pop, K-Pop, Latin Pop, Synth-Pop]
Punk: [Hardcore Punk, Pop Punk, Punk Rock, Ska Punk]
R&B: [Contemporary R&B, Doo-Wop, New Jack Swing]
Reggae: [Dancehall, Dub, Lovers Rock, Roots Reggae]
Rock:
  - Alternative Rock: [Britpop, Grunge, Shoegaze]
  - Blues Rock
  - Classic Rock
  - Folk Rock
  - Garage Rock
  - Glam Rock
  - Hard Rock
  - Indie Rock
  - Post-Rock
  - Progressive Rock
  - Psychedelic Rock
  - Rock & Roll: [Rockabilly]
  - Soft Rock
  - Southern Rock
  - Surf Rock
Ska:
Soul: [Motown, Neo-Soul, Northern Soul, Southern Soul]
Soundtrack: [Film Score, Video Game Music]
Spoken Word: [Audiobook, Poetry]
World: [Afrobeat, Fado, Flamenco, Highlife, Klezmer, Qawwali]
