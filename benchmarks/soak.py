"""Kill commands and Neo4j at seeded random moments, and check that nothing is lost.

    python -m benchmarks.soak [--kills 50] [--interrupts 5] [--damages 10] [--seed 0]

A round puts a small library in a known state, has a label acknowledged, runs a command and sends it or
Neo4j SIGKILL. The label must be there afterwards, and a rerun must give the graph of an undisturbed run. The
moment is one of the command's queries and a delay before its next, so that it never falls in Python's start.

Further rounds damage the store, after which a good backup must outlive an export and restore in place, or
the log of a killed server, after which every acknowledged label must be there.
"""

import argparse
import csv
import hashlib
import logging
import os
import random
import shutil
import signal
import subprocess
import sys
import tempfile
import time
from collections import Counter
from contextlib import suppress
from itertools import cycle, pairwise, product
from pathlib import Path
from typing import NamedTuple

import psutil

from benchmarks import soak_damage
from benchmarks.soak_command import MARK
from graphtag import Library
from graphtag.cache import Cache
from graphtag.errors import DatabaseError
from graphtag.server import processes

ROOT = Path(__file__).parent.parent
COMMANDS = ("ingest", "infer", "import", "label")
TOKENS_AND_TIMES = {
    *("sound", "names", "grown", "files", "revision", "restored", "token", "writes", "labels"),
    *("added", "copies_checked", "time", "timbre_writes", "rhythm_writes", "model_version"),
}
ACKNOWLEDGED = "acknowledged"


class Fault(AssertionError):
    pass


class Outcome(NamedTuple):
    landed: bool  # the command was still running
    seconds: float  # from the signal to the command's end
    found: str  # the library before the rerun: "as before", "part done", "closed" or "done"


def graph(library, ignored=TOKENS_AND_TIMES):
    """Every node and edge in the database, in a form that does not depend on Neo4j's ids."""

    def plain(properties):
        return repr(sorted((key, _short(value)) for key, value in properties.items() if key not in ignored))

    rows = library.query("MATCH (n) RETURN elementId(n) AS id, labels(n) AS labels, properties(n) AS values")
    nodes = {row["id"]: f"{sorted(row['labels'])} {plain(row['values'])}" for row in rows}
    (row,) = library.query(
        "MATCH (a)-[r]->(b) RETURN collect([elementId(a), type(r), properties(r), elementId(b)]) AS edges"
    )
    names = {id: hashlib.sha256(node.encode()).hexdigest()[:8] for id, node in nodes.items()}
    edges = (f"{names[a]} {type} {plain(values)} {names[b]}" for a, type, values, b in row["edges"])
    return Counter([*nodes.values(), *edges])


def _short(value):
    return hashlib.sha256(value).hexdigest()[:16] if isinstance(value, bytes) else value


class Soak:
    """A library in `folder` of some example clips, with the states from which rounds start."""

    def __init__(self, folder, songs):
        self.folder, self.home, self.music = folder, folder / "library", folder / "music"
        self._undisturbed = {}
        clips = sorted((ROOT / "examples" / "audio").glob("*.opus"))
        clips = random.Random(0).sample(clips, songs)
        for number, clip in enumerate(clips):
            (self.music / "ab"[number % 2]).mkdir(parents=True, exist_ok=True)
            shutil.copy(clip, self.music / "ab"[number % 2])
        self._write_labels({path.name: path for path in self.music.glob("*/*")})
        with Library(self.home) as library:
            library.ingest(self.music / "a", labels=folder / "labels.csv", jobs=1)
            self.song, other = (found.song for found in library.find()[:2])
            library.reject(other, genres=[label.name for label in library.labels("genres")][:1])
            library.export(folder / "half.graphtag")
            library.ingest(self.music, jobs=1)
            library.infer_all()
            library.export(folder / "whole.graphtag")

    def _write_labels(self, paths):
        with (ROOT / "examples" / "labels.csv").open(newline="") as given:
            rows = [(paths.get(Path(path).name), *labels) for path, *labels in csv.reader(given)]
        with (self.folder / "labels.csv").open("w", newline="") as table:
            csv.writer(table).writerows([("path", "tags", "genres"), *[row for row in rows if row[0]][:-2]])

    def prepare(self, command):
        Cache(self.home).clear()
        with Library(self.home) as library:
            start = "half" if command in ("ingest", "import") else "whole"
            library.restore(self.folder / f"{start}.graphtag", replace=True)
            shutil.rmtree(self.home / "replaced", ignore_errors=True)
            library.add(self.song, tags=ACKNOWLEDGED)
            return graph(library)

    def start(self, command):
        arguments = {
            "ingest": ["ingest", self.music, "--jobs", "2"],
            "infer": ["infer", "--all"],
            "import": ["import", self.folder / "whole.graphtag", "--replace"],
            "label": ["label", "add", "--folder", self.music, "--tag", "late", "--genre", "Drone"],
        }[command]
        program = [sys.executable, "-m", "benchmarks.soak_command", "--library", self.home]
        return subprocess.Popen(
            [*program, *arguments], cwd=ROOT, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )

    def finish(self, command):
        """Run a command to its end. Returns the graph, and the seconds from each query to the next."""
        with self.start(command) as process:
            lines = [(line, time.monotonic()) for line in process.stderr]
        if process.returncode:
            raise Fault(f"{command} failed: {b''.join(line for line, _ in lines if line != MARK).decode()}")
        gaps = [later - at for at, later in pairwise(at for line, at in lines if line.endswith(MARK))]
        with Library(self.home) as library:
            return graph(library), gaps

    def undisturbed(self, command):
        if command not in self._undisturbed:
            self.prepare(command)
            self._undisturbed[command] = self.finish(command)
        return self._undisturbed[command]

    def round(self, command, victim, rng):
        """`victim` is "command", "neo4j", "disk", or "interrupt" for Ctrl-C while the workers listen."""
        if victim == "disk":
            return self.damage_store(rng) if command == "store" else self.damage_log(rng)
        expected, gaps = self.undisturbed(command)
        before = self.prepare(command)
        query = rng.randrange(len(gaps))
        with self.start(command) as process:
            if victim == "interrupt":
                _await_workers(process)
                time.sleep(rng.uniform(0, max(gaps) / 2))
            else:
                _await_query(process, query)
                time.sleep(rng.uniform(0, gaps[query]))
            landed, seconds = self._strike(process, victim)
        found = self._inspect(command, before, expected, acknowledged=process.returncode == 0)
        rerun, _ = self.finish(command)
        if rerun != expected:
            extra, lacking = (list(part)[:3] for part in (rerun - expected, expected - rerun))
            raise Fault(f"Rerunning {command} gave another graph. Extra: {extra}. Lacking: {lacking}.")
        if command == "import" and not self._replaced_holds(before):
            raise Fault("The library that import replaced was not kept.")
        return Outcome(landed, seconds, found)

    def damage_store(self, rng):
        before, good = self.prepare("label"), self.folder / "good.graphtag"
        with Library(self.home) as library:
            library.export(good, overwrite=True)
        soak_damage.damage_store(self.home, rng)
        if (found := soak_damage.export_despite_damage(self.home, good)) == "backup lost":
            raise Fault("A damaged store's export replaced a good backup.")
        with Library(self.home) as library:
            library.restore(good, replace=True)
            if graph(library) != before:
                raise Fault("Restoring over a damaged store gave another graph.")
        return Outcome(True, 0, f"export {found}")

    def damage_log(self, rng):
        self.prepare("label")
        names = {f"heard {number}" for number in range(10)}
        soak_damage.label_and_damage_log(self.home, self.song, sorted(names), rng)
        with Library(self.home) as library:
            if lost := names - {label.name for label in library.details(self.song)[0].labels}:
                raise Fault(f"A damaged log lost {len(lost)} acknowledged labels.")
        return Outcome(True, 0, "all labels there")

    def _strike(self, process, victim):
        workers, landed, began = _workers(process), process.poll() is None, time.monotonic()
        if victim == "neo4j":
            server = psutil.Process(Library(self.home).server.status().pid)
            processes.kill(server)
        else:
            process.send_signal(signal.SIGINT if victim == "interrupt" else signal.SIGKILL)
        said = process.stderr.read().replace(MARK, b"").decode()
        process.wait()
        seconds = time.monotonic() - began
        if "Traceback" in said or (victim == "interrupt" and landed and process.returncode != 130):
            raise Fault(f"The command ended with status {process.returncode}: {said}")
        deadline = time.monotonic() + (30 if victim == "command" else 0)  # Orphans must notice by themselves.
        while any(map(processes.is_alive, workers)):
            if time.monotonic() >= deadline:
                raise Fault("Workers outlived their command.")
            time.sleep(0.05)
        return landed, seconds

    def _inspect(self, command, before, expected, *, acknowledged):
        with Library(self.home) as library:
            try:
                labels = library.details(self.song)[0].labels
            except DatabaseError as error:
                if command == "import" and not acknowledged and "cut short" in str(error):
                    return "closed"
                raise
            now = graph(library)
        found = "done" if now == expected else "as before" if now == before else "part done"
        if acknowledged and found != "done":
            raise Fault(f"{command} reported success, but its work is not all there.")
        if found == "part done" and command in ("import", "label"):
            raise Fault(f"Half of a {command} is in the library.")
        if ACKNOWLEDGED not in [label.name for label in labels] and (command, found) != ("import", "done"):
            raise Fault("An acknowledged label was lost.")
        return found

    def _replaced_holds(self, before):
        with Library(self.home) as library:
            library.restore(min((self.home / "replaced").glob("*.graphtag")), replace=True)
            return graph(library) == before


def _await_query(process, number):
    marks = (line for line in process.stderr if line.endswith(MARK))
    for _ in range(number + 1):
        next(marks, None)


def _await_workers(process):
    while process.poll() is None and not _workers(process):
        time.sleep(0.01)


def _workers(process):
    with suppress(psutil.Error):
        children = psutil.Process(process.pid).children()
        return [child for child in children if "loaders.workers" in " ".join(child.cmdline())]
    return []


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--interrupts", type=int, default=5)
    parser.add_argument("--damages", type=int, default=10)
    parser.add_argument("--songs", type=int, default=24)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    for name in [name for name in os.environ if name.startswith("NEO4J_")]:
        del os.environ[name]  # The soak only ever overwrites and kills a server of its own.
    logging.getLogger("graphtag").setLevel(logging.ERROR)
    kinds = cycle(product(("command", "neo4j"), COMMANDS))
    plan = [*(next(kinds) for _ in range(options.kills)), *[("interrupt", "ingest")] * options.interrupts]
    plan += [("disk", ("store", "log")[number % 2]) for number in range(options.damages)]
    rng, tally, stops = random.Random(options.seed), Counter(), []
    with tempfile.TemporaryDirectory() as folder:
        try:
            soak = Soak(Path(folder), options.songs)
            for number, (victim, command) in enumerate(plan, 1):
                while not (outcome := soak.round(command, victim, rng)).landed:
                    pass
                print(f"{number}: {victim} during {command}: {outcome.found}", file=sys.stderr, flush=True)
                tally[victim, command, outcome.found] += 1
                stops += [outcome.seconds] if victim == "interrupt" else []
        finally:
            Library(Path(folder) / "library").server.stop()
    print("| Struck | During | Library before the rerun | Rounds |\n|---|---|---|---|")
    for row, count in sorted(tally.items()):
        print(f"| {' | '.join(row)} | {count} |")
    print(f"\nNo label was lost in {len(plan)} rounds, and every rerun gave the undisturbed graph.")
    if stops:
        print(f"Ctrl-C took {min(stops):.2f} to {max(stops):.2f} s, and left no worker.")


if __name__ == "__main__":
    main()
