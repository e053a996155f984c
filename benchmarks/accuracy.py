"""How often the default method is right, as Markdown tables.

    python -m benchmarks.accuracy DATA [--only PART ...] [--encoder openai/whisper-base]

DATA holds `moods/`, `genres/`, `collection/`, `libraries/`, `artist-genres/`, `cal500/` and `taxonomies/`.
The part `similar` also measures `bliss-audio` and `pymusly`, if they are installed.
"""

import argparse
import os
from pathlib import Path

from benchmarks import accuracy_explore, accuracy_filling, accuracy_labels, accuracy_styles, accuracy_teaching

PARTS = {
    "filling": accuracy_filling.filling,
    "libraries": accuracy_filling.libraries,
    "fill": accuracy_styles.fill,
    "styles": accuracy_styles.styles,
    "styles-in-libraries": accuracy_styles.styles_in_libraries,
    "thresholds": accuracy_filling.thresholds,
    "first": accuracy_filling.first_labels,
    "evidence": accuracy_filling.evidence,
    "sparse": accuracy_filling.sparse_tags,
    "refining": accuracy_filling.refining,
    "figures": accuracy_labels.figures,
    "calibration": accuracy_labels.calibration,
    "few": accuracy_labels.few_labels,
    "unknown": accuracy_labels.unknown_genre,
    "witnesses": accuracy_labels.witnesses,
    "cal500": accuracy_labels.cal500,
    "similar": accuracy_explore.similar_songs,
    "path": accuracy_explore.paths,
    "suspects": accuracy_explore.planted_errors,
    "decisions": accuracy_teaching.decisions,
}


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, nargs="?", default=os.environ.get("GRAPHTAG_DATA"))
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--encoder", help="also give the main figures with this pretrained model")
    arguments = parser.parse_args()
    if arguments.data is None:
        parser.error("Give the evaluation data's folder, or set GRAPHTAG_DATA.")
    for part in arguments.only:
        PARTS[part](arguments.data)
        for encoder in filter(None, ("none", arguments.encoder) if part == "figures" else ()):
            accuracy_labels.figures(arguments.data, encoder)


if __name__ == "__main__":
    main()
