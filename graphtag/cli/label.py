"""The commands `label` and `taxonomy`, with their subcommands."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from graphtag.cli.options import Json, OneKind, examples, group, open_library, probability, selects_songs
from graphtag.cli.output import count, escape, print_json, print_results, print_table, say
from graphtag.errors import InputError
from graphtag.names import SINGULAR

if TYPE_CHECKING:
    from graphtag.results import Annotation, Decision, Selection, Suspect


app = typer.Typer()
label = group(
    "Add, reject, rename and check labels. This changes the library, and no audio file.",
    "graphtag label add --album Kind --genre Jazz",
    {
        "Label songs": ("add", "accept", "reject", "remove", "confirm"),
        "List": ("list", "show", "sources"),
        "Tidy names": ("tidy", "merge", "rename", "unmerge", "keep"),
    },
)
taxonomy = group(
    "Print the genre tree as YAML, or change it with a subcommand.", "graphtag taxonomy > genres.yaml"
)
app.add_typer(label, name="label", invoke_without_command=True)
app.add_typer(taxonomy, name="taxonomy", invoke_without_command=True, no_args_is_help=False)

Tags = Annotated[list[str] | None, typer.Option("--tag", metavar="NAME", help="A tag; may be repeated.")]
Genres = Annotated[
    list[str] | None, typer.Option("--genre", metavar="NAME", help="A genre; may be repeated.")
]
KindArgument = Annotated[
    Literal["tag", "genre"], typer.Argument(metavar="tag|genre", help="The kind of label.")
]

_PLURAL = {singular: plural for plural, singular in SINGULAR.items()}
# The subcommands that call the `Library` method of their own name, with their help.
_DECISIONS = {
    "reject": "Mark a tag or genre as wrong for some songs, whatever their files say. graphtag learns "
    "from that. Without --tag or --genre, it rejects the songs' best guesses.",
    "remove": "Remove a tag or genre from songs without marking it as wrong. It also removes a rejection.",
}
_PAST_TENSE = {"add": "Added", "accept": "Accepted", "reject": "Rejected", "remove": "Removed"}
_PROPOSALS = {
    "junk": "drop {name}",
    "merge": "merge {name} into {to}",
    "parent": "put {name} under {to}",
}
_TIDY_ADVICE = (
    "Accept all with --apply, or some with --apply ID. --refuse ID stops one from being proposed again."
)
_REFUSED_ADVICE = "To accept one after all, use --apply ID."


@label.callback()
def _list_suspects(
    context: typer.Context,
    suspect: Annotated[
        bool,
        typer.Option(
            "--suspect", help="List your labels that look wrong, judging by the sound and by related songs."
        ),
    ] = False,
    kind: OneKind = None,
    by: Annotated[
        Literal["song", "album"], typer.Option(help="With --suspect, list single songs or whole albums.")
    ] = "song",
    limit: Annotated[
        int | None, typer.Option(metavar="N", min=1, help="With --suspect, list at most N labels.")
    ] = None,
    json: Json = False,
) -> None:
    if suspect == bool(context.invoked_subcommand):
        raise InputError("Give either --suspect or a command. `graphtag label --help` lists them.")
    if not suspect:
        return
    with open_library() as library:
        suspects = library.suspects(kind, limit=limit, by=by)
    rows = [
        [s.song.id, _suspect_name(s), SINGULAR[s.kind], s.name, f"{s.score:.2f}", s.likelier]
        for s in suspects
    ]
    say(f"{count(len(suspects), 'label')} may be wrong.")
    print_results(suspects, ["Id", by.capitalize(), "Kind", "Label", "Score", "Likelier"], rows, json=json)


def _suspect_name(suspect: "Suspect") -> str:
    song = suspect.song
    return f"{song.artist} - {song.album} ({len(suspect.songs)} songs)" if suspect.songs else song.name


def _add_decision_command(action: str, help: str) -> None:
    @label.command(
        action, help=help, epilog=examples(f"graphtag label {action} --artist Can --genre Krautrock")
    )
    @selects_songs
    def decide(
        selection: "Selection | None", tags: Tags = None, genres: Genres = None, json: Json = False
    ) -> None:
        _decide(action, selection, json=json, tags=tags or (), genres=genres or ())


def _decide(action: str, selection: "Selection | None", *, json: bool, **options: object) -> None:
    if selection is None:
        raise InputError("Name the songs, or select them with an option such as --album or --folder.")
    with open_library() as library:
        decision = getattr(library, action)(selection, **options)
    if json:
        print_json([decision])
    else:
        print(escape(_decision_summary(action, decision)))


def _decision_summary(action: str, decision: "Decision") -> str:
    """Return what a decision did. For `add`, that includes the labels that --replace has removed."""
    changes = {action: decision.removed if action == "remove" else decision.added}
    if action == "add":
        changes["remove"] = [annotation for annotation in decision.removed if not annotation.rejected]
    nothing = "Nothing was accepted." if action == "accept" else "Nothing needed to change."
    return " ".join(_sentence(verb, changed) for verb, changed in changes.items() if changed) or nothing


def _sentence(action: str, changed: Sequence["Annotation"]) -> str:
    """Return a sentence such as `Added Jazz (3), calm (2) for 3 songs.` Equal counts are left out."""
    counts = Counter(name for _, name in {(annotation.song, annotation.name) for annotation in changed})
    names = sorted(counts, key=lambda name: (-counts[name], name))
    if len(set(counts.values())) > 1:
        names = [f"{name} ({counts[name]:,})" for name in names]
    songs = {annotation.song for annotation in changed}
    return f"{_PAST_TENSE[action]} {', '.join(names)} for {count(len(songs), 'song')}."


for _action, _help in _DECISIONS.items():
    _add_decision_command(_action, _help)


@label.command(
    epilog=examples(
        "graphtag label add --artist Can --tag hypnotic",
        "graphtag label add --artist Can --genre Krautrock --replace",
    )
)
@selects_songs
def add(
    selection: "Selection | None",
    tags: Tags = None,
    genres: Genres = None,
    replace: Annotated[
        bool,
        typer.Option(
            "--replace", help="With --genre, remove the songs' other genres. With --tag, their other tags."
        ),
    ] = False,
    json: Json = False,
) -> None:
    """Give songs tags or genres. They stay, whatever the files say at a later scan."""
    _decide("add", selection, json=json, tags=tags or (), genres=genres or (), replace=replace)


@label.command(epilog=examples("graphtag label accept nebula", "graphtag label accept --new --min-score 0.6"))
@selects_songs
def accept(
    selection: "Selection | None",
    tags: Tags = None,
    genres: Genres = None,
    min_score: Annotated[
        float | None,
        probability("Accept the guesses whose probability is at least X. Default: the confident ones."),
    ] = None,
    json: Json = False,
) -> None:
    """Turn guesses into your labels, so that graphtag learns from them.

    For several songs it accepts the confident guesses. For one song it accepts the best guesses, confident
    or not. --tag and --genre accept only those labels, and songs that you name get them whatever they score.
    """
    _decide("accept", selection, json=json, tags=tags or (), genres=genres or (), min_score=min_score)


@label.command(epilog=examples("graphtag label confirm --album Kind --genre Jazz"))
@selects_songs
def confirm(selection: "Selection | None", tags: Tags = None, genres: Genres = None) -> None:
    """Mark a label as right, so that `label --suspect` no longer lists it."""
    names = [*(tags or ()), *(genres or ())]
    if selection is None or len(names) != 1:
        raise InputError("Name the songs, and one --tag or --genre.")
    with open_library() as library:
        decision = library.confirm(selection, "tags" if tags else "genres", names[0])
    print(f"Confirmed for {count(len({annotation.song for annotation in decision.added}), 'song')}.")


@label.command(epilog=examples('graphtag label rename genre "Drum n Bass" "Drum & Bass"'))
def rename(
    kind: KindArgument,
    old: Annotated[str, typer.Argument(metavar="OLD", help="The label's present name.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="Its new name.")],
) -> None:
    """Rename a label. Later scans read the old name as the new one."""
    with open_library() as library:
        library.rename(_PLURAL[kind], old, new)
    print(escape(f"{old} -> {new}"))


@label.command(epilog=examples('graphtag label merge genre "Deep House" "Tech House" --into House'))
def merge(
    kind: KindArgument,
    names: Annotated[list[str], typer.Argument(metavar="NAME", help="The labels to merge.")],
    into: Annotated[
        str, typer.Option(metavar="NAME", help="The label to merge them into. It may be a new one.")
    ],
) -> None:
    """Merge several labels into one. Later scans read the old names as that label."""
    with open_library() as library:
        library.merge(_PLURAL[kind], names, into)
    print(escape(f"{', '.join(names)} -> {into}"))


@label.command(epilog=examples('graphtag label unmerge genre "Deep House"'))
def unmerge(
    kind: KindArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name that was merged into another.")],
) -> None:
    """Separate a merged label again, and give it back to the songs that had it."""
    with open_library() as library:
        songs = library.unmerge(_PLURAL[kind], name)
    print(escape(f"{name} is a {kind} again, with {count(songs, 'song')}."))


@label.command("list", epilog=examples("graphtag label list --kind genres"))
def list_labels(kind: OneKind = None, json: Json = False) -> None:
    """List the tags and genres with their numbers of songs. A genre's number includes its subgenres."""
    with open_library() as library:
        labels = library.labels(kind)
    rows = [
        [SINGULAR[x.kind], x.name, x.known, x.guessed, x.rejected, ", ".join(x.parents), ", ".join(x.merged)]
        for x in labels
    ]
    header = ["Kind", "Label", "Known", "Guessed", "Rejected", "Under", "Former names"]
    sizes = Counter(SINGULAR[x.kind] for x in labels)
    say(f"{' and '.join(count(size, noun) for noun, size in sizes.items()) or 'No labels yet'}.")
    if any(x.parents for x in labels):
        say("Known counts the songs that have a label, or one of its subgenres.")
    print_results(labels, header, rows, json=json)


@label.command(epilog=examples("graphtag label show --album Kind"))
@selects_songs
def show(selection: "Selection | None", json: Json = False) -> None:
    """Show songs' labels with their sources, and their stored guesses."""
    from graphtag.results import Selection

    with open_library() as library:
        songs = library.details(selection or Selection())
    if json:
        print_json(songs)
        return
    for details in songs:
        print(f"{details.song.id}  {escape(details.song.name)}\n{escape(details.song.path)}")
        rows = []
        for given in details.labels:
            status = "rejected" if given.rejected else "known"
            rows.append([SINGULAR[given.kind], given.name, status, given.source])
        for guess in details.guesses:
            status = "out-of-date guess" if guess.stale else "guessed"
            rows.append([SINGULAR[guess.kind], guess.name, f"{status} {guess.score:.2f}", guess.method])
        print_table(["Kind", "Label", "Status", "Source"], rows)
        print()


@label.command(epilog=examples("graphtag label sources --forget old-labels.csv"))
def sources(
    forget: Annotated[
        str | None,
        typer.Option(
            metavar="PATH",
            help="Stop reading this source or folder, and remove the labels that came from the source. "
            "`musicbrainz` switches the look-up off and deletes its results.",
        ),
    ] = None,
    json: Json = False,
) -> None:
    """List the music folders and label sources that every scan reads."""
    from graphtag.results import ARTIST_GENRES, MUSICBRAINZ

    with open_library() as library:
        forgotten = library.forget(forget) if forget else []
        remaining = library.sources()
        lookup = (
            "(the look-up is on)"
            if library.lookup_status().on
            else "(the look-up is off; its results are kept)"
        )
    for source in forgotten:
        say(f"Forgot {source.name}")
        if source.kind in (ARTIST_GENRES, MUSICBRAINZ):
            say(
                "`history undo` cannot restore its styles. To get them back, give it to `graphtag ingest` "
                "again."
            )
    rows = [[source.kind, lookup if source.kind == MUSICBRAINZ else source.path] for source in remaining]
    print_results(remaining, ["Kind", "Path"], rows, json=json)


@label.command(epilog=examples("graphtag label tidy --refuse 3fa9c1", "graphtag label tidy --apply"))
def tidy(
    ids: Annotated[
        list[str] | None,
        typer.Argument(metavar="ID", help="The proposals to apply or refuse. --apply alone takes them all."),
    ] = None,
    apply: Annotated[
        bool, typer.Option("--apply", help="Apply the proposals. `history undo` reverses them.")
    ] = False,
    refuse: Annotated[bool, typer.Option("--refuse", help="Never propose these again.")] = False,
    refused: Annotated[bool, typer.Option("--refused", help="List the proposals that you refused.")] = False,
    json: Json = False,
) -> None:
    """Propose ways to tidy the genres: merge spellings, give genres a parent, and drop junk."""
    if apply + refuse + refused > 1 or (ids and not (apply or refuse)):
        raise InputError("Give one of --apply, --refuse and --refused. Ids need --apply or --refuse.")
    with open_library() as library:
        if apply:
            tidied = library.tidy(ids or None)
            proposals = tidied.applied
            note = f"Made {count(len(proposals), 'change')}. To undo: graphtag history undo {tidied.change}"
        elif refuse:
            proposals = library.refuse(ids or [])
            note = f"Refused {count(len(proposals), 'proposal')}. To undo: graphtag history undo"
        else:
            proposals = library.proposals(refused=refused)
            note = f"{count(len(proposals), 'proposal')}. {_REFUSED_ADVICE if refused else _TIDY_ADVICE}"
    rows = [[p.id, _PROPOSALS[p.action].format_map(vars(p)), p.songs, p.reason] for p in proposals]
    if not proposals:
        note = "No proposals are refused." if refused else "There is nothing to tidy."
    say(note)
    print_results(proposals, ["Id", "Proposal", "Songs", "Why"], rows, json=json)


@label.command(epilog=examples('graphtag label keep genre "Pop/Rock"'))
def keep(
    kind: KindArgument,
    name: Annotated[str, typer.Argument(metavar="NAME", help="The name, as your files spell it.")],
) -> None:
    """Keep a name as one label exactly as written, so that scans do not split, ignore or respell it."""
    with open_library() as library:
        songs = library.keep(_PLURAL[kind], name)
    print(escape(f"{name} is a {kind} of its own, with {count(songs, 'song')}."))


@taxonomy.callback()
def _print_tree(context: typer.Context, json: Json = False) -> None:
    if context.invoked_subcommand:
        return
    from graphtag.loaders.genres.taxonomy import to_yaml

    with open_library() as library:
        tree = library.taxonomy()
    if json:
        print_json({"name": name, "parents": parents} for name, parents in tree.items())
    elif tree:
        print(to_yaml(tree), end="")
    else:
        say("There are no genres yet.")


@taxonomy.command(epilog=examples("graphtag taxonomy load genres.yaml"))
def load(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="Nested YAML, or a table with the columns name and parent.")
    ],
) -> None:
    """Replace the genre tree with the one in a file.

    A genre that songs have and the file lacks is put at the top level.
    """
    with open_library() as library:
        library.set_taxonomy(file)
        size = len(library.taxonomy())
    print(f"The tree has {count(size, 'genre')}.")


@taxonomy.command(epilog=examples("graphtag taxonomy move Dub --under Reggae"))
def move(
    genre: Annotated[str, typer.Argument(metavar="GENRE", help="The genre to move or add.")],
    under: Annotated[
        list[str] | None,
        typer.Option(metavar="GENRE", help="A parent; may be repeated. Default: the top level."),
    ] = None,
) -> None:
    """Move a genre to another place in the tree, or add a new one."""
    with open_library() as library:
        library.move_genre(genre, under or ())
    place = f"under {' and '.join(under)}" if under else "at the top level"
    print(escape(f"{genre} is now {place}."))
