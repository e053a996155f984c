"""Write small collections in each DJ program's format. Each function returns the path to name as a source.

A track is (path, genre, comment, BPM, key), and `crates` gives the positions of each crate's tracks.
"""

import plistlib
import sqlite3
import struct
from contextlib import closing
from pathlib import PurePosixPath
from urllib.parse import quote
from xml.sax.saxutils import quoteattr

from graphtag.keys import KEYS, camelot


def rekordbox(folder, tracks, crates):
    entries = "".join(
        f'<TRACK TrackID="{id}" Genre={quoteattr(genre)} Comments={quoteattr(comment)} '
        f'AverageBpm="{bpm or 0:.2f}" Tonality="{camelot(key) if key else ""}" '
        f'Location="file://localhost{quote(path, safe="/:")}">\n'
        '<TEMPO Inizio="0.1" Bpm="99.00"/><POSITION_MARK Name="Drop" Start="44.1"/></TRACK>\n'
        for id, (path, genre, comment, bpm, key) in enumerate(tracks)
    )
    lists = "".join(
        f'<NODE Type="1" KeyType="0" Name={quoteattr(name)}>'
        + "".join(f'<TRACK Key="{id}"/>' for id in ids)
        + "</NODE>"
        for name, ids in crates.items()
    )
    (folder / "rekordbox.xml").write_text(
        f'<?xml version="1.0" encoding="UTF-8"?>\n'
        f'<DJ_PLAYLISTS><PRODUCT Name="rekordbox"/><COLLECTION>{entries}'
        '<TRACK TrackID="x" Genre="House" Location="file://localhostsoundcloud:tracks:12"/></COLLECTION>'
        f'<PLAYLISTS><NODE Type="0" Name="ROOT"><NODE Type="0" Name="Sets">{lists}</NODE></NODE></PLAYLISTS>'
        "</DJ_PLAYLISTS>",
        "utf-8",
    )
    return folder / "rekordbox.xml"


def traktor(folder, tracks, crates):
    entries, keys = [], []
    for path, genre, comment, bpm, key in tracks:
        _, *folders, name = PurePosixPath(path).parts
        volume = folders.pop(0) if folders[0].endswith(":") else "Macintosh HD"
        directory = "".join(f"/:{part}" for part in (*folders, ""))
        keys.append(volume + directory + name)
        entries.append(
            f'<ENTRY><LOCATION DIR={quoteattr(directory)} FILE={quoteattr(name)} VOLUME="{volume}"/>'
            f"<INFO GENRE={quoteattr(genre)} COMMENT={quoteattr(comment)}/>"
            + (f'<TEMPO BPM="{bpm}"/>' if bpm else "")
            + (f'<MUSICAL_KEY VALUE="{KEYS.index(key)}"/>' if key else "")
            + "</ENTRY>\n"
        )
    lists = "".join(
        f'<NODE TYPE="PLAYLIST" NAME={quoteattr(name)}><PLAYLIST>'
        + "".join(f'<ENTRY><PRIMARYKEY TYPE="TRACK" KEY={quoteattr(keys[id])}/></ENTRY>' for id in ids)
        + "</PLAYLIST></NODE>"
        for name, ids in crates.items()
    )
    (folder / "collection.nml").write_text(
        f'<NML VERSION="19"><COLLECTION>{"".join(entries)}<ENTRY TITLE="No file"/></COLLECTION><PLAYLISTS>'
        f'<NODE TYPE="FOLDER" NAME="$ROOT"><SUBNODES><NODE TYPE="FOLDER" NAME="Sets"><SUBNODES>{lists}'
        "</SUBNODES></NODE></SUBNODES></NODE></PLAYLISTS></NML>",
        "utf-8-sig",
    )
    return folder / "collection.nml"


def serato(folder, tracks, crates):
    def record(name, content):
        data = content.encode("utf-16-be") if isinstance(content, str) else content
        return struct.pack(">4sI", name, len(data)) + data

    def track(**fields):
        return record(b"otrk", b"".join(record(name.encode(), value) for name, value in fields.items()))

    top = folder / "_Serato_"
    (top / "Subcrates").mkdir(parents=True, exist_ok=True)
    entries = (
        track(pfil=path[1:], tgen=genre, tcom=comment, tbpm=str(bpm or ""), tkey=key or "", bply=b"\1")
        for path, genre, comment, bpm, key in tracks
    )
    (top / "database V2").write_bytes(record(b"vrsn", "2.0/Serato Scratch LIVE Database") + b"".join(entries))
    for name, ids in crates.items():
        members = b"".join(track(ptrk=tracks[id][0][1:]) for id in ids)
        (top / f"Subcrates/Sets%%{name}.crate").write_bytes(record(b"vrsn", "1.0") + members)
    return top


def mixxx(folder, tracks, crates):
    with closing(sqlite3.connect(folder / "mixxxdb.sqlite")) as db, db:
        db.executescript("""
            CREATE TABLE track_locations (id, location);
            CREATE TABLE library (id, location, genre, comment, bpm, key_id, key, mixxx_deleted);
            CREATE TABLE crates (id, name);
            CREATE TABLE crate_tracks (crate_id, track_id);
            CREATE TABLE Playlists (id, name, hidden);
            CREATE TABLE PlaylistTracks (playlist_id, track_id);
            INSERT INTO Playlists VALUES (1, 'Auto DJ', 1);
            INSERT INTO PlaylistTracks VALUES (1, 0);
            INSERT INTO track_locations VALUES (-1, '/hidden.mp3');
            INSERT INTO library VALUES (-1, -1, 'House', NULL, 0, 0, '', 1);
        """)
        for id, (path, genre, comment, bpm, key) in enumerate(tracks):
            db.execute("INSERT INTO track_locations VALUES (?, ?)", (id, path))
            row = (id, id, genre or None, comment, bpm or 0, KEYS.index(key) + 1 if key else 0)
            db.execute("INSERT INTO library VALUES (?, ?, ?, ?, ?, ?, '', 0)", row)
        for crate, (name, ids) in enumerate(crates.items()):
            db.execute("INSERT INTO crates VALUES (?, ?)", (crate, name))
            db.executemany("INSERT INTO crate_tracks VALUES (?, ?)", [(crate, id) for id in ids])
    return folder / "mixxxdb.sqlite"


def itunes(folder, tracks, crates):
    entries = {
        str(id): {
            "Location": f"file://{quote(path)}",
            "Genre": genre,
            "Comments": comment,
            "BPM": int(bpm or 0),
        }
        for id, (path, genre, comment, bpm, _) in enumerate(tracks)
    }
    first = [{"Track ID": 0}]
    lists = [
        {"Name": "Library", "Master": True, "Playlist Items": first},
        {"Name": "Top Rated", "Smart Info": b"\1", "Playlist Items": first},
        {"Name": "Sets", "Folder": True, "Playlist Persistent ID": "F", "Playlist Items": first},
        *(
            {"Name": name, "Parent Persistent ID": "F", "Playlist Items": [{"Track ID": id} for id in ids]}
            for name, ids in crates.items()
        ),
    ]
    library = {"Tracks": entries | {"cloud": {"Genre": "Pop"}}, "Playlists": lists}
    (folder / "Library.xml").write_bytes(plistlib.dumps(library))
    return folder / "Library.xml"


PROGRAMS = {write.__name__: write for write in (rekordbox, traktor, serato, mixxx, itunes)}
