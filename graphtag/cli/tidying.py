"""label tidy and label keep, and what a scan says of genre fields."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from graphtag.cli.output import count, say

if TYPE_CHECKING:
    from graphtag.results.tidying import Reading

_LISTED = 5
_HEADINGS = {
    "split": "Split {}:",
    "respelled": "Read {} as another spelling:",
    "passed over": "Passed over {}:",
    "left whole": "Left {} whole, since no part is known as a genre. To split such values, add their sign to "
    "`separators` in graphtag.toml:",
}


def say_readings(readings: Sequence["Reading"]) -> None:
    for outcome, heading in _HEADINGS.items():
        found = sorted((one for one in readings if one.outcome == outcome), key=lambda one: -one.songs)
        if found:
            say(heading.format(count(len(found), "field value")))
        for one in found[:_LISTED]:
            result = {"passed over": f": {one.reason}", "left whole": ""}.get(outcome)
            result = f" -> {' + '.join(one.labels)}" if result is None else result
            say(f"  {one.value}{result} ({count(one.songs, 'song')})")
        if len(found) > _LISTED:
            say(f"  and {len(found) - _LISTED:,} more; --json lists them all.")
    if readings:
        say('To take a value as it stands: `graphtag label keep genre "VALUE"`.')
