"""Time every command and the Python interface on libraries of several sizes.

    python -m benchmarks.scale DATA WORK --songs 1000 10000 100000

The libraries are made from perturbed real features (see `synthetic`), in new folders under WORK.
Times are wall time with Neo4j running; memory is the command's peak, without Neo4j's. Unix only.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path

import numpy as np
import psutil

from benchmarks.synthetic import Synthetic
from graphtag import Filter, Library
from graphtag.cache import Cache, code_version
from graphtag.engine.neighbours import NEAREST
from graphtag.inference.catalogue import load_catalogue
from graphtag.results import RadioQuestion

EXAMPLES = Path(__file__).parent.parent / "examples" / "audio"
REPEATS = 5
Row = tuple[str, str]
# A child's peak memory starts at its parent's, so a small process stands between.
_MEASURE = (
    "import resource, subprocess, sys, time; start = time.perf_counter();"
    "subprocess.run(sys.argv[1:], check=True, stdout=subprocess.DEVNULL);"
    "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
)


class Bench:
    def __init__(self, data: Path, folder: Path, songs: int) -> None:
        self.folder, self.songs = folder, songs
        self.made = Synthetic(data, folder, songs)
        self.library = Library(folder / "library")
        self._unlabelled = iter(reversed(self.made.paths))

    def command(self, *arguments: object) -> tuple[float, float]:
        """Seconds and gigabytes."""
        line = [sys.executable, "-m", "graphtag", "--library", self.library.folder, *arguments]
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, *map(str, line)], capture_output=True, text=True
        )
        if done.returncode:
            sys.exit(done.stderr)
        seconds, peak = map(float, done.stdout.split())
        return seconds, peak / (1e9 if sys.platform == "darwin" else 1e6)

    def once(self, *arguments: object) -> str:
        seconds, memory = self.command(*arguments)
        return f"{seconds:.1f} s, {memory:.1f} GB"

    def twice(self, command: str, call: Callable[[], object]) -> str:
        """The times of a command and of its Python call."""
        return f"{self.command(command)[0]:.1f} s / {_timed(call):.1f} s"

    def song(self) -> str:
        """An unlabelled song that nothing has asked about yet."""
        return self.library.song(next(self._unlabelled)).id

    def building(self) -> Iterator[Row]:
        self.made.make_files()
        self.library.server.ensure(coming=self.songs)  # as the scan would, but outside its time
        seconds = _timed(lambda: self.made.store(self.library))
        yield "storing analysed songs in Neo4j", f"{self.songs / seconds:,.0f} songs/s"
        yield "all edges from stored features, with a scan", self.once("ingest")
        yield (
            "recall of the stored edges against exact: timbre / rhythm",
            " / ".join(f"{self._recall(by):.3f}" for by in ("timbre", "rhythm")),
        )
        yield "Neo4j's memory after that", self._database_memory()

    def guessing(self) -> Iterator[Row]:
        for share in (0.02, 0.5):
            self.made.write_labels(self.folder / "labels.csv", share)
            yield (
                f"reading labels for {share:.0%}",
                self.once("ingest", "--labels", self.folder / "labels.csv"),
            )
            yield f"`fill`, {share:.0%} labelled, the first time", self.once("fill")
            yield f"`fill`, {share:.0%} labelled, nothing changed", self.twice("fill", self.library.fill)
            seconds, memory = self.command("infer", "--all", "--json")
            rate = self.songs * (1 - share) / seconds
            yield f"`infer --all`, {share:.0%} labelled", f"{rate:,.0f} songs/s, {memory:.1f} GB"
        yield "Neo4j's memory after these", self._database_memory()

    def asking(self) -> Iterator[Row]:
        library = self.library
        tag = max(library.labels("tags"), key=lambda label: label.known).name
        wanted = Filter(tags=[tag], bpm=(100, 130))
        questions = {
            "infer --song": (lambda id: ["infer", "--song", id], library.infer),
            "explain": (lambda id: ["explain", id], library.explain),
            "similar": (lambda id: ["similar", id], library.similar),
            "find": (
                lambda _: ["find", "--tag", tag, "--bpm", "100-130"],
                lambda _: library.find(wanted, limit=100),
            ),
            "path": (
                lambda id: ["path", id, self.made.paths[0]],
                lambda id: library.path(id, self.made.paths[0]),
            ),
            "radio": (lambda _: ["radio"], lambda _: library.ask(RadioQuestion())),
            "suggest": (lambda _: ["suggest", tag], lambda _: library.rank("tags", tag, limit=20)),
            "history": (lambda _: ["history"], lambda _: library.history()),
            "status": (lambda _: ["status"], lambda _: library.status()),
            "label list": (lambda _: ["label", "list"], lambda _: library.labels()),
        }
        for name, (line, call) in questions.items():
            whole = statistics.median(self.command(*line(self.song()))[0] for _ in range(REPEATS))
            python = statistics.median(_timed(call, self.song()) for _ in range(4 * REPEATS))
            yield f"`{name}`: command / Python", f"{whole:.2f} s / {python * 1000:.0f} ms"
        adding, after = [], []
        for _ in range(REPEATS):
            adding.append(self.command("label", "add", self.song(), "--tag", tag)[0])
            after.append(self.command("infer", "--song", self.song())[0])
        python = statistics.median(_timed(partial(library.add, tags=tag), self.song()) for _ in range(20))
        yield "`label add`: command / Python", f"{statistics.median(adding):.2f} s / {python * 1000:.0f} ms"
        python = statistics.median(_timed(library.revert) for _ in range(20))
        yield (
            "`history undo`: command / Python",
            f"{self.command('history', 'undo')[0]:.2f} s / {python * 1000:.0f} ms",
        )
        yield "`infer --song` just after a label changed", f"{statistics.median(after):.2f} s"
        yield "`infer --song` of a labelled song", self.once("infer", "--song", self.made.labelled)
        for entry in Cache(library.folder).folder.glob(f"*.{code_version()}.*"):
            entry.unlink()  # as an upgrade outdates them
        yield "the first `infer --song` after an upgrade", self.once("infer", "--song", self.song())
        yield "`--help`", f"{statistics.median(self.command('--help')[0] for _ in range(REPEATS)):.2f} s"

    def scanning(self) -> Iterator[Row]:
        self.command("ingest")
        yield "rescan, nothing changed", self.once("ingest")
        (self.folder / "new").mkdir()
        for clip in sorted(EXAMPLES.iterdir())[:10]:
            shutil.copy(clip, self.folder / "new")
        yield "10 new songs", self.once("ingest", self.folder / "new")
        yield "`infer --new` after them", self.once("infer", "--new")
        for number, label in enumerate(sorted(self.library.labels("tags"), key=lambda x: -x.known)[:20]):
            self.command("find", "--tag", label.name, "--m3u", self.folder / f"{number}.m3u8", "--keep")
        self.command("update")
        yield "`update`, nothing changed", self.once("update")
        for clip in sorted(EXAMPLES.iterdir())[10:20]:
            shutil.copy(clip, self.folder / "new")
        yield "`update` with 10 new songs and 20 kept playlists", self.once("update")

    def others(self) -> Iterator[Row]:
        yield "`label --suspect`", self.once("label", "--suspect")
        yield "`label tidy`", self.once("label", "tidy")
        yield "`evaluate`", self.once("evaluate")
        self.command("infer", "--all", "--json")
        yield "`write`, only planning", self.once("write")
        yield "`export` as CSV", self.once("export", self.folder / "out.csv")
        yield "`export` as a backup", self.once("export", self.folder / "out.graphtag")

    def artists(self) -> Iterator[Row]:
        self.made.write_artist_table(self.folder / "artists.csv", 500_000)
        yield (
            "a table of 500,000 artists' genres, with a scan",
            self.once("ingest", "--artist-genres", self.folder / "artists.csv"),
        )
        yield "`fill` after that", self.once("fill")

    def papers(self) -> Iterator[Row]:
        self.made.store_paper_features(self.library)
        yield (
            "`infer --song --method papers`, first",
            self.once("infer", "--song", self.song(), "--method", "papers"),
        )
        yield "the same, later", self.once("infer", "--song", self.song(), "--method", "papers")

    def many(self) -> Iterator[Row]:
        self.made.write_labels(self.folder / "labels.csv", 0.5, many=2000)
        self.command("ingest", "--labels", self.folder / "labels.csv")
        self.command("infer", "--song", self.song())
        self.command("label", "add", self.song(), "--tag", "tag 1", "--genre", "genre 1")
        yield (
            "`infer --song` after a label, with 2,000 tags and genres",
            self.once("infer", "--song", self.song()),
        )

    def _database_memory(self) -> str:
        return f"{psutil.Process(self.library.server.status().pid).memory_info().rss / 1e9:.1f} GB"

    def _recall(self, by: str) -> float:
        catalogue = load_catalogue(self.library._ws)
        points, found = catalogue.points[by].astype(np.float64), []
        for row in range(0, self.songs, self.songs // 100):
            products = points @ points[row]
            products[row] = -np.inf
            stored = self.library.query(
                "MATCH (:Song {id: $id})-[r {near: true}]->(s) WHERE type(r) = $type RETURN s.id AS id",
                type=f"SIMILAR_{by.upper()}",
                id=catalogue.ids_at([row])[0],
            )
            found.append(
                len(set(catalogue.ids_at(np.argsort(-products)[:NEAREST])) & {r["id"] for r in stored})
            )
        return statistics.mean(found) / NEAREST


def _timed(function: Callable[..., object], *arguments: object) -> float:
    start = time.perf_counter()
    function(*arguments)
    return time.perf_counter() - start


def main() -> None:
    parts = ["building", "guessing", "asking", "scanning", "others", "artists", "papers", "many"]
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("data", type=Path, help="the folder of the evaluation data")
    parser.add_argument("work", type=Path, help="where the libraries go; 100,000 songs take about 4 GB")
    parser.add_argument("--songs", type=int, nargs="+", default=[1000, 10_000, 100_000])
    parser.add_argument(
        "--parts", nargs="+", choices=parts, default=parts, help="later parts need the earlier"
    )
    arguments = parser.parse_args()
    os.environ.pop("NEO4J_URI", None)
    table: dict[str, list[str]] = {}
    for songs in arguments.songs:
        bench = Bench(arguments.data, arguments.work.resolve() / str(songs), songs)
        try:
            for name, figure in (row for part in arguments.parts for row in getattr(bench, part)()):
                print(f"{songs}: {name}: {figure}", file=sys.stderr, flush=True)
                table.setdefault(name, []).append(figure)
        finally:
            bench.library.close()
            bench.library.server.stop()
    print("| Songs |", " | ".join(f"{songs:,}" for songs in arguments.songs), "|")
    print("|---" * (len(arguments.songs) + 1) + "|")
    for name, figures in table.items():
        print(f"| {name} |", " | ".join(figures), "|")


if __name__ == "__main__":
    main()
