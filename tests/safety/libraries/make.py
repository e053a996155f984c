"""Make the stored library of the present format: python -m tests.safety.libraries.make

Run it until a format is first released, and never after: later releases must open what that one wrote.
It needs the right to make /music, which it removes again.
"""

import os
import shutil
import tempfile
from contextlib import contextmanager
from pathlib import Path

from graphtag import Library
from graphtag.store.library import FORMAT
from tests.support import EXAMPLES, NOT_UTF8, retag

HERE = Path(__file__).parent
SETTINGS = '# The owner\'s note.\nexclude = ["*/samples/*"]\n'
ODD_NAME = f"{NOT_UTF8}.opus"
CLIPS = {
    "epic.opus": ("doug-kaufman-battle-epic", {"genre": "Orchestral", "mood": "epic"}),
    ODD_NAME: ("ryan-reilly-suspense", {"genre": "Orchestral"}),
    "chaos.opus": ("muldjord-chaos-god", {"genre": "Heavy"}),
    "war.opus": ("sectoid-war-of-freedom", {}),
    "gone.opus": ("maxstack-nebula", {"genre": "Ambient"}),
    "shadows.opus": ("tyler-johnson-into-the-shadows", {}),
}


def build(library, music):
    """Fill a library with every kind of node and edge, from files that it puts in the folder `music`."""
    for name, (clip, fields) in CLIPS.items():
        shutil.copy(EXAMPLES / "audio" / f"{clip}.opus", music / name)
        retag(music / name, title=clip.rpartition("-")[2].title(), artist=clip.partition("-")[0], **fields)
    shutil.copy(music / "chaos.opus", music / "copy.opus")
    (music / "broken.mp3").write_text("not audio")
    (music / "labels.csv").write_text(
        "path,tags,genres\nwar.opus,loud;épique,Metal\nchaos.opus,loud,\n", "utf-8"
    )
    (music / "genres.yaml").write_text("Classical: [Orchestral]\nRock: [Metal]\nElectronic: [Ambient]\n")
    library.folder.mkdir(exist_ok=True)
    (library.folder / "graphtag.toml").write_text(SETTINGS)
    library.ingest(music, labels=music / "labels.csv", taxonomy=music / "genres.yaml", jobs=1)
    library.merge("genres", "Heavy", "Metal")
    library.add("Nebula", tags="calm")
    library.reject("Shadows", tags="loud", genres="Metal")
    library.write("Freedom", own=True, apply=True)
    library.query("MATCH (s:Song {title: 'Epic'}) SET s.rating = 5")
    (music / "gone.opus").unlink()
    library.ingest(jobs=1)
    library.infer_all()


@contextmanager
def scratch_library():
    """Yield a new library with a server of its own, and the empty folder /music."""
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]
    music = Path("/music")
    music.mkdir()  # It fails if there is one, which is then not ours to remove.
    try:
        with tempfile.TemporaryDirectory() as folder, Library(folder) as library:
            try:
                yield library, music
            finally:
                library.server.stop()
    finally:
        shutil.rmtree(music)


def main():
    stored = HERE / f"format-{FORMAT}.graphtag"
    with scratch_library() as (library, music):
        build(library, music)
        library.export(stored, overwrite=True)
    stored.chmod(0o644)
    print(f"{stored.name}: {stored.stat().st_size:,} bytes")


if __name__ == "__main__":
    main()
