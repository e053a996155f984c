"""Short ways to look at a library in a test."""


def labels_of(library, song, kind="genres"):
    (details,) = library.details(song)
    return sorted({said.name for said in details.labels if said.kind == kind and not said.rejected})


def names(library, kind):
    return [label.name for label in library.labels(kind)]


def edges(library, type):
    rows = library.query(f"MATCH (a)-[r:{type}]->(b) RETURN a.id AS a, b.id AS b, properties(r) AS r")
    return {(row["a"], row["b"]): row["r"] for row in rows}


def table(path, *rows):
    path.write_text("\n".join(["path,tags,genres", *rows]) + "\n", "utf-8")
    return path


def rekordbox(path, song, genre="", comment="", playlists=()):
    lists = "".join(f'<NODE Type="1" Name="{name}"><TRACK Key="1"/></NODE>' for name in playlists)
    path.write_text(
        f'<DJ_PLAYLISTS><COLLECTION><TRACK TrackID="1" Genre="{genre}" Comments="{comment}" '
        f'Location="{song.as_uri()}"/></COLLECTION><PLAYLISTS>{lists}</PLAYLISTS></DJ_PLAYLISTS>'
    )
    return path
