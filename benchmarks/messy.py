"""How much a messy library loses against a clean one, once it is scanned and tidied.

    python -m benchmarks.messy DATA WORK

The set `moods` gets its genres from a clean table, and then from file fields as stores, rippers and
people fill them: respelled, mistyped, joined in six ways, with junk in the fields that name no genre.
Half of the songs have no genre, and are guessed. A label stands for the true genres whose spellings led
to it.
The spellings below are model-made. They were written after the built-in tree and the words for junk,
which must not be extended from them.
"""

import argparse
import csv
import os
import random
import shutil
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from statistics import mean

from mutagen.id3 import ID3, TCON

from graphtag import Library
from graphtag.labels.derive import vocabularies
from graphtag.loaders.genres.builtin import is_listed
from graphtag.names import closure

SPELLINGS = {
    "Pop/Rock": "POP / ROCK|Rock, Pop|Pop Rock|Pop and Rock|Pop\\Rock|Rock - Pop|Pop/Rock (General)|Pop+Rock",
    "Jazz": "Jazz - General|Other Jazz|Música Jazz|ジャズ|Jazz Music|[Jazz]|US Jazz",
    "Electronic": "Electronica|Elektronik|Música electrónica|Electronic Music|Elettronica|Electr.",
    "R&B": "R n B|RnB|R.&B.|Rhythm and Blues|Rhythm&Blues|R&amp;B|R`n`B",
    "Rap": "Hip-Hop|Hip Hop/Rap|Rap, Hip Hop|Hiphop & Rap|General Rap|Rapmusik",
    "Blues": "Blues - Other|Blues (General)|ブルース|Musique blues|American Blues",
    "Country": "Country & Western|Countrymusik|C&W|Country Music|Country/Western",
    "Latin": "Latina|Latin-American|Lateinamerika|Latinos|General Latin",
    "International": "World|Worldmusic|Música del Mundo|Internat.|Wereldmuziek|Global",
    "Vocal": "Vocals|Vocale|General Vocal|Vokal|Singing",
    "Reggae": "Reggae (General)|Reggea|レゲエ|Raggae",
    "New Age": "Newage|New Age Music|Nueva Era|New_Age",
    "Stage & Screen": "Stage n Screen|Soundtracks|OST|Bande originale|Stage+Screen",
    "Folk": "Folk (Misc)|Música folk|Фолк|Folk-Musik",
    "Easy Listening": "Easylistening|Easy Listenin'|Easy_Listening|General Easy Listening",
    "Avant-Garde": "Avantgarde|Avant garde music|Avanguardia|Avante-Garde",
    "Comedy/Spoken": "Comedy, Spoken Word|Comedy and Spoken|Humor/Spoken",
    "Holiday": "Xmas|Christmas Music|Holidays|Navidad",
    "Children's": "Children|Kindermusik|Kids' Music|Infantil",
    "Classical": "Klassische Musik|Musique classique|Classica|Clasica|Classical Music",
    "Religious": "Religiös|Música religiosa|General Religious",
}
JOINERS = ("; ", ", ", "/", " / ", " | ", " & ")
JUNK = (
    "Musique|Genre unbekannt|Sin género|(254)|[none]|People & Blogs|http://mp3-dump.example/new|FreeMp3.to"
    "|not set|--|Overige|0|Okänd|encoded by LAME|no genre|Отсутствует|My Rips"
)
RESPELLED, MISTYPED, RECASED, JUNKED = 0.55, 0.05, 0.15, 0.3
Truths = Sequence[Sequence[str]]


def misspell(genre: str, chance: random.Random) -> str:
    name = chance.choice(SPELLINGS[genre].split("|")) if chance.random() < RESPELLED else genre
    if chance.random() < MISTYPED and len(name) > 4:
        n = chance.randrange(1, len(name) - 1)
        slips = [name[n] * 2 + name[n + 1], name[n + 1], name[n + 1] + name[n]]
        name = name[:n] + chance.choice(slips) + name[n + 2 :]
    return chance.choice([name.lower(), name.upper()]) if chance.random() < RECASED else name


class Twin:
    def __init__(self, data: Path, work: Path) -> None:
        with (data / "moods" / "labels.csv").open(encoding="utf-8", newline="") as file:
            rows = list(csv.DictReader(file))
        self.work, self.library = work, Library(work / "library")
        self.paths = [work / row["path"] for row in rows]
        self.truths = [[genre.strip() for genre in row["genres"].split(";")] for row in rows]
        if not (work / "audio").exists():
            shutil.copytree(data / "moods" / "audio", work / "audio")
        self._table("artists.csv", "artist", [row["artist"] for row in rows])
        self.library.ingest(work / "audio", labels=work / "artists.csv")

    def draw(self, seed: int) -> Iterator[tuple[str, dict[str, float]]]:
        chance, library = random.Random(seed), self.library
        given = [truth if chance.random() < 0.5 else [] for truth in self.truths]
        self._retag([""] * len(given))
        library.ingest(labels=self._table("clean.csv", "genres", [";".join(truth) for truth in given]))
        yield "clean", self._scores(given, [(genre, genre) for genre in SPELLINGS], "table")
        library.forget(self.work / "clean.csv")

        names = [[misspell(genre, chance) for genre in truth] for truth in given]
        junk = [chance.choice(JUNK.split("|")) if chance.random() < JUNKED else "" for _ in given]
        self._retag(
            [chance.choice(JOINERS).join(own) or other for own, other in zip(names, junk, strict=True)]
        )
        library.ingest()
        meant = {
            pair for own, truth in zip(names, given, strict=True) for pair in zip(own, truth, strict=True)
        }
        yield "messy, scanned", self._scores(given, sorted(meant), "file")
        tidied = library.tidy()
        yield "messy, tidied", self._scores(given, sorted(meant), "file") | {"proposals": len(tidied.applied)}
        if tidied.change is not None:
            library.revert(tidied.change)

    def _scores(self, given: Truths, meant: Sequence[tuple[str, str]], source: str) -> dict[str, float]:
        """A song that is left with junk gets no guess, which counts as wrong."""
        vocabulary, tree = vocabularies(self.library._ws.db)["genres"], self.library.taxonomy()
        stands_for: dict[str, set[str]] = {}
        for name, truth in meant:
            for label in vocabulary.labels_in(name, source):
                stands_for.setdefault(label, set()).add(truth)
        merged = sum(len(truths) > 1 for truths in stands_for.values())
        stands_for = _inherited(stands_for, tree)
        found = self.library.infer_all(kind="genres", top=0, dry_run=True)
        guesses = {guess.song.path: guess.genres for guess in found if not guess.further}
        right, sure = [], []
        for path, truth, known in zip(self.paths, self.truths, given, strict=True):
            if not known:
                scored = guesses.get(str(path), [])
                is_right = {one.name: not stands_for.get(one.name, set()).isdisjoint(truth) for one in scored}
                right.append(bool(scored) and is_right[scored[0].name])
                sure += [is_right[one.name] for one in scored if one.confident][:1]
        return {
            "genres": len(self.library.labels("genres")),
            "accuracy": 100 * mean(right),
            "filled": 100 * len(sure) / len(right),
            "filled and right": 100 * sum(sure) / len(right),
            "wrongly merged": merged,
        }

    def _table(self, name: str, column: str, cells: Sequence[str]) -> Path:
        with (self.work / name).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows([("path", column), *zip(self.paths, cells, strict=True)])
        return self.work / name

    def _retag(self, fields: Sequence[str]) -> None:
        for path, field in zip(self.paths, fields, strict=True):
            tags = ID3()
            tags.setall("TCON", [TCON(encoding=3, text=[field])] if field else [])
            tags.save(path)


def _inherited(stands_for: Mapping[str, set[str]], tree: Mapping[str, Sequence[str]]) -> dict[str, set[str]]:
    """A parent that no spelling names stands for what is under it."""
    found: dict[str, set[str]] = {}
    for label, truths in stands_for.items():
        for above in closure([label], tree):
            found.setdefault(above, set()).update(truths)
    return found | dict(stands_for)


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of the evaluation data")
    parser.add_argument("work", type=Path, help="a folder for the copies and their library")
    parser.add_argument("--seeds", type=int, nargs="+", default=[11, 12, 13, 14, 15])
    arguments = parser.parse_args()
    os.environ.pop("NEO4J_URI", None)
    names = [name for spellings in SPELLINGS.values() for name in spellings.split("|")]
    print(f"The built-in tree lists {sum(map(is_listed, names))} of the {len(names)} spellings.")
    twin, table = Twin(arguments.data, arguments.work.resolve()), dict[str, list[dict[str, float]]]()
    try:
        for name, scores in (row for seed in arguments.seeds for row in twin.draw(seed)):
            table.setdefault(name, []).append(scores)
    finally:
        twin.library.close()
        twin.library.server.stop()
    for name, draws in table.items():
        print(f"{name}:", ", ".join(f"{key} {mean(draw[key] for draw in draws):.1f}" for key in draws[0]))


if __name__ == "__main__":
    main()
