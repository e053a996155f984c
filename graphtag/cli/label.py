"""The commands `label` and `taxonomy`."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphtag.cli.options import Json, OneKind, examples, group, opened, selects_songs
from graphtag.cli.output import count, plain, print_json, print_table, say
from graphtag.errors import InputError
from graphtag.names import SINGULAR

if TYPE_CHECKING:
    from graphtag.results import Proposal, Reading, Selection, Suspect


# label and taxonomy.

app = typer.Typer()
label = group("Give, reject, rename and check labels.", "graphtag label add --album Kind --genre Jazz")
taxonomy = group("Print, replace and edit the genre tree.", "graphtag taxonomy > genres.yaml")
app.add_typer(label, name="label", invoke_without_command=True)
app.add_typer(taxonomy, name="taxonomy", invoke_without_command=True, no_args_is_help=False)

Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="NAME", help="A tag; may be repeated.")]
Genres = Annotated[
    list[str] | None, typer.Option("--genre", metavar="NAME", help="A genre; may be repeated.")
]
KindArgument = Annotated[Literal["tag", "genre"], typer.Argument(metavar="tag|genre")]
_PLURAL = {one: many for many, one in SINGULAR.items()}
_DECISIONS = {
    "add": "Give songs tags and genres, which no scan takes away.",
    "accept": "Make guesses your labels: those named, or else all of graphtag's answers, tags too.",
    "reject": "Say that songs do not have labels, whatever their files say. graphtag learns from it.",
    "remove": "Take labels, or rejections of them, off songs.",
}


@label.callback()
def _suspects(
    context: typer.Context,
    suspect: Annotated[
        bool, typer.Option("--suspect", help="List the labels that the audio contradicts.")
    ] = False,
    kind: OneKind = None,
    by: Annotated[Literal["song", "album"], typer.Option(help="Suspect songs, or whole albums.")] = "song",
    limit: Annotated[int | None, typer.Option(metavar="N", min=1, help="At most this many suspects.")] = None,
    json: Json = False,
) -> None:
    if suspect == bool(context.invoked_subcommand):
        raise InputError("Give either --suspect or a command. `graphtag label --help` lists them.")
    if suspect:
        with opened() as library:
            found = library.suspects(kind, limit=limit, by=by)
        if json:
            print_json(found)
        else:
            rows = [
                [s.song.id, _suspected(s), SINGULAR[s.kind], s.name, f"{s.score:.2f}", s.likelier]
                for s in found
            ]
            print_table(["Id", by.capitalize(), "Kind", "Label", "Score", "Likelier"], rows)
        say(f"{count(len(found), 'label')} in doubt.")


def _suspected(suspect: "Suspect") -> str:
    song = suspect.song
    return f"{song.artist} - {song.album} ({len(suspect.songs)} songs)" if suspect.songs else song.name


def _add_decision(action: str, help: str) -> None:
    @label.command(
        action, help=help, epilog=examples(f"graphtag label {action} --artist Can --genre Krautrock")
    )
    @selects_songs
    def decide(
        selection: "Selection | None", tags: Tags = None, genres: Genres = None, json: Json = False
    ) -> None:
        if selection is None:
            raise InputError("Name the songs, or select them with an option such as --album or --folder.")
        with opened() as library:
            decision = getattr(library, action)(selection, tags=tags or (), genres=genres or ())
        if json:
            return print_json([decision])
        changed = decision.removed if action == "remove" else decision.added
        counts = Counter(name for _, name in {(said.song, said.name) for said in changed})
        ranked = sorted(counts, key=lambda name: (-counts[name], name))
        names = ", ".join(
            f"{name} ({counts[name]:,})" if len(set(counts.values())) > 1 else name for name in ranked
        )
        done = {"add": "Added", "accept": "Accepted", "reject": "Rejected", "remove": "Removed"}[action]
        songs = count(len({said.song for said in changed}), "song")
        return print(
            plain(f"{done} {names} for {songs}.") if changed else "Nothing changed: it was so already."
        )


for _action, _help in _DECISIONS.items():
    _add_decision(_action, _help)


@label.command(epilog=examples("graphtag label confirm --album Kind --genre Jazz"))
@selects_songs
def confirm(selection: "Selection | None", tags: Tags = None, genres: Genres = None) -> None:
    """Say that a suspect label is right, so that it is not listed again."""
    if selection is None or len([*(tags or ()), *(genres or ())]) != 1:
        raise InputError("Name the songs, and one --tag or --genre.")
    with opened() as library:
        decision = library.confirm(selection, "tags" if tags else "genres", (tags or genres or [])[0])
    print(f"Confirmed for {count(len({said.song for said in decision.added}), 'song')}.")


@label.command(epilog=examples('graphtag label rename genre "Drum n Bass" "Drum & Bass"'))
def rename(kind: KindArgument, old: str, new: str) -> None:
    """Rename a label. Later scans read the old name as the new."""
    with opened() as library:
        library.rename(_PLURAL[kind], old, new)
    print(plain(f"{old} -> {new}"))


@label.command(epilog=examples('graphtag label merge genre "Deep House" "Tech House" --into House'))
def merge(
    kind: KindArgument,
    names: Annotated[list[str], typer.Argument(metavar="NAME")],
    into: Annotated[str, typer.Option(metavar="NAME", help="The label that takes their songs.")],
) -> None:
    """Make several labels one. Later scans read the old names as the new."""
    with opened() as library:
        library.merge(_PLURAL[kind], names, into)
    print(plain(f"{', '.join(names)} -> {into}"))


@label.command(epilog=examples('graphtag label unmerge genre "Deep House"'))
def unmerge(kind: KindArgument, name: str) -> None:
    """Make a merged name a label again, with the songs that had it."""
    with opened() as library:
        songs = library.unmerge(_PLURAL[kind], name)
    print(plain(f"{name} is a {kind} again, of {count(songs, 'song')}."))


@label.command("list", epilog=examples("graphtag label list --kind genres"))
def list_labels(kind: OneKind = None, json: Json = False) -> None:
    """List the tags and genres with their numbers of songs."""
    with opened() as library:
        found = library.labels(kind)
    if json:
        return print_json(found)
    rows = [
        [SINGULAR[x.kind], x.name, x.known, x.guessed, x.rejected, ", ".join(x.parents), ", ".join(x.merged)]
        for x in found
    ]
    return print_table(["Kind", "Label", "Known", "Guessed", "Rejected", "Under", "Once called"], rows)


@label.command(epilog=examples("graphtag label show --album Kind"))
@selects_songs
def show(selection: "Selection | None", json: Json = False) -> None:
    """Show songs' labels with their sources, and their stored guesses."""
    from graphtag.results import Selection

    with opened() as library:
        found = library.details(selection or Selection())
    if json:
        return print_json(found)
    for one in found:
        print(f"{one.song.id}  {plain(one.song.name)}\n{plain(one.song.path)}")
        rows = [
            [SINGULAR[s.kind], s.name, "rejected" if s.rejected else "known", s.source] for s in one.labels
        ]
        rows += [
            [SINGULAR[g.kind], g.name, f"{'stale guess' if g.stale else 'guessed'} {g.score:.2f}", g.method]
            for g in one.guesses
        ]
        print_table(["Kind", "Label", "Status", "Source"], rows)
        print()
    return None


@label.command(epilog=examples("graphtag label sources --forget old-labels.csv"))
def sources(
    forget: Annotated[
        Path | None, typer.Option(metavar="PATH", help="Stop reading this source, and withdraw its labels.")
    ] = None,
    json: Json = False,
) -> None:
    """List the folders and label sources that every scan reads."""
    with opened() as library:
        forgotten = library.forget(forget) if forget else []
        found = library.sources()
    for source in forgotten:
        say(f"Forgot {source.name}")
    return print_json(found) if json else print_table(["Kind", "Path"], [[s.kind, s.path] for s in found])


@taxonomy.callback()
def _print_tree(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand:
        return
    from graphtag.loaders.genres.taxonomy import to_yaml

    with opened() as library:
        tree = library.taxonomy()
    if json:
        print_json({"name": name, "parents": parents} for name, parents in tree.items())
    elif tree:
        print(to_yaml(tree), end="")
    else:
        say("There are no genres yet.")


@taxonomy.command(epilog=examples("graphtag taxonomy load genres.yaml"))
def load(file: Annotated[Path, typer.Argument(help="Nested YAML, or an id/parent table.")]) -> None:
    """Replace the tree. Genres that songs have and the file lacks go to its top level."""
    with opened() as library:
        library.set_taxonomy(file)
        size = len(library.taxonomy())
    print(f"The tree has {count(size, 'genre')}.")


@taxonomy.command(epilog=examples("graphtag taxonomy move Dub --under Reggae"))
def move(
    genre: str,
    under: Annotated[
        list[str] | None,
        typer.Option(metavar="GENRE", help="A parent; may be repeated. Default: the top level."),
    ] = None,
) -> None:
    """Move a genre, or add a new one."""
    with opened() as library:
        library.move_genre(genre, under or ())
    print(plain(f"{genre} is now {'under ' + ' and '.join(under) if under else 'at the top level'}."))


# label tidy and label keep, and what a scan says of genre fields.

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


@label.command(epilog=examples("graphtag label tidy --refuse 3fa9c1", "graphtag label tidy --apply"))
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


@label.command(epilog=examples('graphtag label keep genre "Pop/Rock"'))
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
