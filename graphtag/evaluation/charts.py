"""The report's charts as inline SVG. They hold numbers only, and take their colours from report.css."""

from collections.abc import Sequence

from graphtag.evaluation.report import Estimate, ScoreBin


def interval(found: Estimate, baseline: float | None, *, muted: bool = False) -> str:
    """A dot and its interval on a line from 0 to 1, with a tick at the baseline."""
    tick = "" if baseline is None else _line("tick", f"{baseline:.1%}", 1, f"{baseline:.1%}", 15)
    return (
        f'<svg class="interval{" muted" * muted}" role="img" '
        f'aria-label="{found.value:.2f}, between {found.low:.2f} and {found.high:.2f}">'
        f"{_line('track', 0, 8, '100%', 8)}{_line('range', f'{found.low:.1%}', 8, f'{found.high:.1%}', 8)}"
        f'{tick}<circle cx="{found.value:.1%}" cy="8" r="4"/></svg>'
    )


def reliability(bins: Sequence[ScoreBin]) -> str:
    """The share of guesses that was right, against their score."""
    left, top, side = 56, 12, 240
    bottom, most = top + side, max(found.count for found in bins)
    parts = []
    for share in (0, 0.25, 0.5, 0.75, 1):
        x, y = left + share * side, bottom - share * side
        parts += [
            _line("track", left, y, left + side, y),
            f'<text x="{left - 8}" y="{y + 4}" text-anchor="end">{share:.0%}</text>',
            f'<text x="{x}" y="{bottom + 18}" text-anchor="middle">{share:g}</text>',
        ]
    parts += [
        _line("diagonal", left, bottom, left + side, top),
        f'<text x="{left + side / 2}" y="{bottom + 38}" text-anchor="middle">Score</text>',
        f'<text transform="translate(11 {top + side / 2}) rotate(-90)" text-anchor="middle">Right</text>',
    ]
    parts += [
        f'<circle cx="{left + found.score * side:.1f}" cy="{bottom - found.right * side:.1f}" '
        f'r="{2 + 7 * (found.count / most) ** 0.5:.1f}"><title>{found.count:,} scored about '
        f"{found.score:.2f}, of which {found.right:.0%} were right</title></circle>"
        for found in bins
    ]
    return (
        '<svg class="reliability" viewBox="0 0 310 296" role="img" '
        f'aria-label="The share of guesses that was right, by score">{"".join(parts)}</svg>'
    )


def _line(name: str, x1: float | str, y1: float, x2: float | str, y2: float) -> str:
    return f'<line class="{name}" x1="{x1}" y1="{y1}" x2="{x2}" y2="{y2}"/>'
