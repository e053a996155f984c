"""Make a stored library with a long history: python -m tests.safety.libraries.make_history

The one of format 2 was made with release 0.2.0. Beside it lies what the library held after each change.
Like `make`, it needs the right to make /music.
"""

import json

from graphtag import Selection, Source
from graphtag.store.library import FORMAT
from tests.library.looking import rekordbox, table
from tests.safety.libraries.make import HERE, scratch_library
from tests.support import clip, retag

GENRES = ["Hard Rock", "Pop/Rock", "Jazz", "Techno", "Zouk Noir", "Rap", "Hip-Hop", "Regae", "Ska", ""]


def held(library):
    """Return each song's labels and rejections, the tree, and the kinds of source, as JSON has them."""
    songs = {
        one.song.title: sorted({"not " * said.rejected + said.name for said in one.labels})
        for one in library.details(Selection())
    }
    tree = {genre: list(parents) for genre, parents in library.taxonomy().items()}
    return {"songs": songs, "tree": tree, "sources": [source.kind for source in library.sources()]}


def song(music, number, **fields):
    return clip(
        music / f"{number}.opus", number * 4, title=f"song{number}", artist=f"Band {number}", **fields
    )


def changes(library, music):
    """Make one change after another, and yield after each."""
    for number, genre in enumerate(GENRES):
        song(music, number, **({"genre": genre, "mood": "calm"} if genre else {}))
    labels = table(music / "labels.csv", "2.opus,warm;wrong,Soul")
    collection = rekordbox(music / "all.xml", music / "3.opus", "Techno", playlists=["Early", "Late"])
    sources = [Source("rekordbox", str(collection))]
    yield library.ingest(music, labels=labels, sources=sources, jobs=1, encoder="none")
    yield library.add(["song4", "song8"], genres="Jazz", tags="mine")
    yield library.reject("song0", genres="Rock")
    yield library.add("song0", genres="Glam Rock")
    yield library.remove("song2", tags="wrong")
    yield library.reject("song6", genres="Rap")
    yield library.accept("song3", genres="Rap")
    yield library.merge("genres", "Rap", "Hip-Hop")
    yield library.rename("genres", "Jazz", "Bop Noir")
    yield library.move_genre("Zouk Noir", "Techno")
    yield library.keep("genres", "Pop/Rock")
    yield library.choose_crates("Early")
    yield library.forget(labels)
    retag(music / "4.opus", title="song4", artist="Band 4", mood="calm")
    yield library.ingest(jobs=1)
    (music / "8.opus").unlink()
    library.ingest(jobs=1)
    yield library.prune(apply=True)
    library.refuse([one for one in library.proposals() if one.name == "Regae"])
    yield library.add("song9", genres="Dub")
    yield library.write("song9", own=True, apply=True)


def main():
    stored = HERE / f"format-{FORMAT}-history.graphtag"
    with scratch_library() as (library, music):
        states = [held(library) for _ in changes(library, music)]
        library.export(stored, overwrite=True)
    stored.chmod(0o644)
    stored.with_suffix(".jsonl").write_text(
        "".join(f"{json.dumps(state, sort_keys=True)}\n" for state in states)
    )


if __name__ == "__main__":
    main()
