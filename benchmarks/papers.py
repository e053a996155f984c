"""Rerun the experiments of Orio and Piva and of Brecheisen et al., and print them as Markdown tables.

    python -m benchmarks.papers DATA [--only SECTION...]

Results use the folds in the data's `fold` column. The sections on choices use other artist-grouped folds.
"""

import argparse
import os
from pathlib import Path

from threadpoolctl import threadpool_limits

from benchmarks import papers_brecheisen as brecheisen
from benchmarks import papers_orio as orio
from benchmarks import papers_shared as shared

SECTIONS = {
    "defaults": shared.defaults,
    "table1": orio.table_1,
    "similarities": orio.similarities,
    "loops": orio.loops,
    "growth": orio.growth,
    "orio-choices": orio.choices,
    "representations": brecheisen.representations,
    "selection": brecheisen.selection,
    "time": brecheisen.classification_time,
    "brecheisen-choices": brecheisen.choices,
}
ON_REQUEST = {"scale": shared.scale}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("data", nargs="?", default=os.environ.get("GRAPHTAG_DATA"), help="or GRAPHTAG_DATA")
    parser.add_argument("--only", nargs="+", choices=[*SECTIONS, *ON_REQUEST], default=list(SECTIONS))
    arguments = parser.parse_args()
    if not arguments.data or not (Path(arguments.data) / "moods" / "labels.csv").is_file():
        parser.error("Give the evaluation data's folder, which holds moods/, genres/ and cal500/.")
    with threadpool_limits(1):
        for name in arguments.only:
            (SECTIONS | ON_REQUEST)[name](Path(arguments.data))


if __name__ == "__main__":
    main()
