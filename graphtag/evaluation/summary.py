"""A report as plain sentences, for the owner of the library."""

from collections.abc import Sequence
from dataclasses import astuple

from graphtag.evaluation.report import (
    LEARNABLE,
    NEEDS_EXAMPLES,
    NO_PATTERN,
    UNMEASURABLE,
    Estimate,
    FillRate,
    Report,
    share_right,
)

TITLES = {
    "accuracy": "Best guess is exactly right (accuracy)",
    "precision_at_10": "Right among a song's ten best (P@10)",
    "map": "Ranking a song's labels (MAP)",
    "auc": "Telling songs with a label from the rest (AUC)",
    "ap": "Finding a label's songs (AP)",
    "macro_f1": "Every label counted alike (macro F1)",
    "hierarchical_f1": "With credit for near misses (hierarchical F1)",
    "calibration_error": "Gap between score and share right (calibration error; lower is better)",
    "confident_precision": "Confident guesses that are right",
    "confident_coverage": "Songs that get a confident guess",
}
"""What to call each of a report's measures, in the order to show them."""

SITUATIONS = {
    "known_albums": "Further songs of labelled albums",
    "known_artists": "New albums of artists that you have labelled",
    "new_artists": "New artists",
}
FILLING_HEADS = "Songs", "Filled", "Of those, right", "Best guess exact", "Artist rule exact"
FILLING_NOTE = (
    "Filled means that the song got a confident guess. That is right if it is your label or a broader one, "
    "such as Rock for Grunge. The best guess is counted for every song, confident or not, and is exact only "
    "if it is your label itself. The artist rule is a baseline that ignores the sound: it gives a song its "
    "artist's commonest label, or else the library's. Ranges are 95% intervals."
)

_VERDICT_LEADS = {
    LEARNABLE: "For new artists, it recognises {} better than chance",
    NEEDS_EXAMPLES: "It needs more examples of {}",
    NO_PATTERN: "It has enough examples of {}, but finds no pattern",
    UNMEASURABLE: "There are too few artists to test {}",
}
_FEW_GROUPS = 30  # Below it the summary warns that its figures are rough.
_NAMED = 6  # the most labels that a sentence lists


def headlines(report: Report, kind: str) -> list[str]:
    """Return the outlook, then a line on each situation's fill rate. `kind` is "tags" or "genres"."""
    lines = []
    if outlook := report.outlook:
        line = f"Of {_count(outlook.unlabelled, 'song')} without {kind}, {outlook.filled:,} would be filled."
        lines.append(f"{line} {share_right(*astuple(outlook.right))}" if outlook.right else line)
    for key, title in SITUATIONS.items():
        if rate := report.filling.get(key):
            lines.append(f"{title}: {_filled(rate, kind.removesuffix('s'))}")
    return lines


def filling_rows(report: Report) -> list[list[str]]:
    """Return a title and a cell under each of `FILLING_HEADS`, for each situation that could be measured."""

    def cell(share: Estimate | None) -> str:
        return f"{share.value:.0%} ({share.low:.0%} to {share.high:.0%})" if share else ""

    return [
        [title, f"{rate.songs:,}", *map(cell, (rate.filled, rate.filled_right, rate.right, rate.rule_right))]
        for key, title in SITUATIONS.items()
        if (rate := report.filling.get(key)) and rate.right
    ]


def summary(report: Report, kind: str) -> list[str]:
    """Return short paragraphs on the rest of the report."""
    noun = kind.removesuffix("s")
    if not report.measurable:
        return [f"To measure more, give each {noun} to songs of several artists and albums."]
    lines = [_accuracy(report, noun), _method(report)]
    if report.untaught_songs:
        lines.append(
            f"{report.untaught_songs:,} of them could not be guessed right, because every example of their "
            f"{kind} was hidden. Give each {noun} to songs of several artists and albums."
        )
    lines += _reliability(report) + _verdicts(report, noun)
    repeated = [confusion for confusion in report.confusions[:3] if confusion.count > 1]
    if kind == "genres" and repeated:
        pairs = [f"{pair.given} mistaken for {pair.guessed} ({pair.count} songs)" for pair in repeated]
        lines.append(f"Most often confused: {'; '.join(pairs)}.")
    if kind == "tags":
        lines.append("A tag that suits a song but that you never gave it counts as wrong here.")
    return lines + _cautions(report)


def _filled(rate: FillRate, noun: str) -> str:
    if not (rate.filled and rate.right and rate.rule_right):
        return f"cannot be measured, since too few artists and albums share a {noun}."
    filled = f"none got a confident {noun}"
    if rate.filled_right:
        share = "under 1%" if rate.filled.value < 0.01 else f"{rate.filled.value:.0%}"
        filled = f"{share} filled, and {rate.filled_right.value:.0%} of those right"
        if noun == "genre":
            filled += " (your genre or a broader one)"
    return (
        f"{filled}. Of all these songs, filled or not, the best guess is exactly your {noun} for "
        f"{rate.right.value:.0%}, and the artist rule for {rate.rule_right.value:.0%}."
    )


def _accuracy(report: Report, noun: str) -> str:
    accuracy = report.measures["accuracy"]
    line = (
        f"{'' if report.split_songs else 'For new artists, '}graphtag's best guess was a {noun} that you "
        f"gave the song {accuracy.value:.0%} of the time "
        f"(probably between {accuracy.low:.0%} and {accuracy.high:.0%})."
    )
    if accuracy.baseline:
        line += f" Always guessing your commonest {noun} gets {accuracy.baseline.value:.0%}"
        if accuracy.high < accuracy.baseline.value:
            return line + ", which is better."
        return line + ("." if accuracy.low > accuracy.baseline.value else ", so the difference may be luck.")
    return line


def _method(report: Report) -> str:
    line = f"It was tested on {report.songs:,} of your labelled songs, with their labels hidden"
    return line + ("." if report.split_songs else " along with those of the same artist or album.")


def _reliability(report: Report) -> list[str]:
    lines = []
    if error := report.measures.get("calibration_error"):
        gap = f"they were {error.value:.2f} away from the share of such guesses that was right"
        if error.value < 0.05:
            lines.append(f"You can read the scores as probabilities: on average {gap}.")
        elif error.value < 0.1:
            lines.append(f"The scores are rough probabilities: on average {gap}.")
        else:
            lines.append(f"Read the scores as a ranking, not as probabilities: on average {gap}.")
    if report.unsure_songs:
        lines.append(f"It was not sure about {_count(report.unsure_songs, 'song')} unlike anything labelled.")
    return lines


def _verdicts(report: Report, noun: str) -> list[str]:
    lines = []
    for verdict, lead in _VERDICT_LEADS.items():
        labels = [label for label in report.labels if label.verdict == verdict]
        if verdict == LEARNABLE:
            labels.sort(key=lambda label: -label.auc.low if label.auc else 0)
        if names := [label.name for label in labels]:
            lines.append(f"{lead.format(_count(len(names), noun))}: {_first_names(names)}.")
    return lines


def _cautions(report: Report) -> list[str]:
    lines = []
    if report.split_songs:
        lines.append(
            f"For {_count(report.split_songs, 'song')}, labels of the same artist, album or recording were "
            "not hidden, so expect lower figures for artists that are new to the library."
        )
    if report.groups < _FEW_GROUPS:
        groups = "1 artist or album" if report.groups == 1 else f"{report.groups} artists or albums"
        lines.append(
            f"The tested songs come from only {groups}, so take these figures and their ranges as rough."
        )
    if report.pooled and report.averaged:
        lines.append(
            "The folds are too small to measure one by one, so AUC and AP are computed over all of them "
            "together, which makes both too low."
        )
    return lines


def _count(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def _first_names(names: Sequence[str]) -> str:
    more = f" and {len(names) - _NAMED:,} more" if len(names) > _NAMED else ""
    return ", ".join(names[:_NAMED]) + more
