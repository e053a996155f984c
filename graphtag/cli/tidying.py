"""label tidy and label keep, and what a scan says of genre fields."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphtag.cli.options import Json, examples, opened
from graphtag.cli.output import count, plain, print_json, print_table, say
from graphtag.errors import InputError

if TYPE_CHECKING:
    from graphtag.results.tidying import Proposal, Reading

app = typer.Typer()

_OPEN = "--apply makes them all, or those whose ids you give. --refuse ID drops one for good."
_REFUSED = "--apply ID makes one after all."
_WORDINGS = {
    "junk": "drop {name}",
    "merge": "merge {name} into {to}",
    "parent": "put {name} under {to}",
}
_LISTED = 5
_HEADINGS = {
    "split": "Split {}:",
    "respelled": "Read {} as another spelling:",
    "passed over": "Passed over {}:",
    "left whole": "Left {} whole, since no part is known as a genre. To split such values, add their sign to "
    "`separators` in graphtag.toml:",
}


@app.command(epilog=examples("graphtag label tidy --refuse 3fa9c1", "graphtag label tidy --apply"))
def tidy(
    ids: Annotated[
        list[str] | None, typer.Argument(metavar="ID", help="The proposals. Default: all.")
    ] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Make the changes, as one that can be undone.")
    ] = False,
    refuse: Annotated[bool, typer.Option("--refuse", help="Never propose these again.")] = False,
    refused: Annotated[bool, typer.Option("--refused", help="List those that you refused.")] = False,
    json: Json = False,
) -> None:
    """Propose merges, parents and junk among the genres."""
    if apply + refuse + refused > 1 or (ids and not (apply or refuse)):
        raise InputError("Give one of --apply, --refuse and --refused. Ids go with the first two.")
    with opened() as library:
        if apply:
            tidied = library.tidy(ids or None)
            found = tidied.applied
            note = f"Made {count(len(found), 'change')}. To undo: graphtag history undo {tidied.change}"
        elif refuse:
            found = library.refuse(ids or [])
            note = f"Refused {count(len(found), 'proposal')}. To undo: graphtag history undo"
        else:
            found = library.proposals(refused=refused)
            note = f"{count(len(found), 'proposal')}. " + (_REFUSED if refused else _OPEN)
    if json:
        print_json(found)
    else:
        print_table(
            ["Id", "Proposal", "Songs", "Why"], [[p.id, _wording(p), p.songs, p.reason] for p in found]
        )
    say(note if found else "No refusal stands." if refused else "There is nothing to tidy.")


@app.command(epilog=examples('graphtag label keep genre "Pop/Rock"'))
def keep(kind: Annotated[Literal["tag", "genre"], typer.Argument(metavar="tag|genre")], name: str) -> None:
    """Take a name as it stands, though scans split it, pass it over or read it as another spelling."""
    with opened() as library:
        songs = library.keep("tags" if kind == "tag" else "genres", name)
    print(plain(f"{name} is a {kind} of its own, of {count(songs, 'song')}."))


def _wording(proposal: "Proposal") -> str:
    return _WORDINGS[proposal.action].format_map(vars(proposal))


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
