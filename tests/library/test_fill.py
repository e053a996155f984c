"""`fill`: what is in the files after one command."""

import os
import subprocess
import time
from dataclasses import dataclass, field
from pathlib import Path
from types import SimpleNamespace

import mutagen
import pytest
from typer.testing import CliRunner

from graphtag.cli import app
from graphtag.errors import BlockedError, WriteError
from graphtag.filling import fill_options
from graphtag.live_view import LiveView
from graphtag.writing import changes, moods, planning
from graphtag.writing.choosing import chooser_for
from tests.audio.models import needs_yamnet
from tests.library.musicbrainz import serving
from tests.support import COMMAND, clip, posix, run, run_json

SCORE = 0.6
# Each file's artist and genre field. Ann plays what she is known for, and nothing is known of Cy.
FILES = {
    "a/labelled-1": ("Bo", "Hip Hop"),
    "a/labelled-2": ("Bo", "Hip Hop"),
    "a/misspelled": ("Bo", "hip-hop"),
    "a/joined": ("Di", "hiphop/Jazz"),
    "a/empty": ("Ann", None),
    "a/junk": ("Ann", "Other"),
    "a/left-1": ("Cy", None),
    "a/left-2": ("Cy", "Unknown"),
    "b/elsewhere": ("Ann", None),
}


@pytest.fixture
def music(tmp_path):
    for number, (name, (artist, genre)) in enumerate(FILES.items()):
        fields = {"artist": artist, "title": name[2:]} | ({"genre": genre} if genre else {})
        clip(tmp_path / "music" / f"{name}.opus", 5 * number, **fields)
    (tmp_path / "world.csv").write_text("artist,genre\nAnn,uk reggae\n")
    return tmp_path / "music"


@pytest.fixture
def scanned(library, music):
    library.ingest(music, artist_genres=music.with_name("world.csv"), encoder="none", jobs=1)
    return library


def genres(music):
    return {path.stem: mutagen.File(path).get("genre") for path in music.rglob("*.opus")}


def command(*arguments, **options):
    """Run a command in this process, which is quicker than `run`."""
    return CliRunner().invoke(app, list(map(str, arguments)), **options)


def contents(music):
    return {path: path.read_bytes() for path in music.rglob("*.opus")}


@dataclass
class Owner:
    """A `Dialogue` with fixed answers."""

    writes: bool = True
    answers: dict = field(default_factory=dict)
    offers: int = 0

    def offer_lookup(self, status):
        self.offers += 1
        return False

    def confirm(self, preview):
        return self.writes

    def settle(self, artists, total):
        return [(artist, self.answers[artist.name]) for artist in artists if artist.name in self.answers]


def test_status_advises_filling_only_while_there_is_something_to_fill(scanned):
    def advises_filling():
        return any(line.endswith("graphtag fill") for line in scanned.status().advice)

    (scanned.folder / "graphtag.toml").write_text(f"min_score = {SCORE}")
    assert advises_filling()
    assert scanned.fill().guessed and advises_filling()
    scanned.fill(apply=True)
    assert not advises_filling()


def test_one_run_fills_and_respells_a_second_changes_nothing_and_one_undo_restores(scanned, music):
    before, entries = contents(music), len(scanned.history())
    preview = scanned.fill(music, min_score=SCORE)
    assert contents(music) == before
    assert (preview.songs, preview.empty, preview.guessed, preview.run) == (9, 5, 3, None)
    assert [(one.name, one.artists) for one in preview.genres] == [("Reggae", {"Ann": 3})]
    assert {(one.old, one.new) for one in preview.spellings} == {
        ("hip-hop", "Hip Hop"),
        ("hiphop/Jazz", "Hip Hop/Jazz"),
    }
    assert [(one.artist, len(one.songs)) for one in preview.left] == [("Cy", 2)]
    assert preview.low <= preview.right <= preview.high

    filled = scanned.fill(music, min_score=SCORE, apply=True)
    assert [edit.edits for edit in filled.edits] == [edit.edits for edit in preview.edits]
    assert genres(music) == {
        **{name: ["Hip Hop"] for name in ("labelled-1", "labelled-2", "misspelled")},
        **{name: ["Reggae"] for name in ("empty", "junk", "elsewhere")},
        "joined": ["Hip Hop/Jazz"],
        "left-1": None,
        "left-2": ["Unknown"],
    }
    again = scanned.fill(music, min_score=SCORE, apply=True)
    assert (again.edits, again.empty, again.differing, scanned.status().genres.labelled) == ([], 2, 0, 4)
    assert [change.summary for change in scanned.history()[entries:]] == ["Fill genres"]
    scanned.undo()
    assert contents(music) == before


def test_a_field_with_a_genre_gets_no_other_and_an_empty_one_gets_the_owners(scanned, music):
    scanned.add(["labelled-1", "left-1"], genres="Trap")
    scanned.remove("labelled-2", genres="Hip Hop")
    scanned.add("misspelled", genres="Hip Hop")  # That keeps the spelling.
    filled = scanned.fill(music / "a", min_score=1, apply=True)
    assert (filled.labelled, filled.guessed, filled.right, filled.differing) == (1, 0, None, 2)
    assert (genres(music)["labelled-1"], genres(music)["left-1"]) == (["Hip Hop"], ["Trap"])
    causes = {Path(edit.path).name: edit.edits[0].cause for edit in filled.edits}
    assert causes == {"left-1.opus": "owner", "joined.opus": "respelling", "misspelled.opus": "respelling"}


def test_only_the_named_folder_changes_even_where_a_song_has_a_copy_elsewhere(scanned, music):
    copy = music / "a" / "copy.opus"
    copy.write_bytes((music / "b" / "elsewhere.opus").read_bytes())
    scanned.ingest(jobs=1)
    before = contents(music / "a")
    assert scanned.fill(music / "b", min_score=SCORE, apply=True).songs == 1
    assert (genres(music)["elsewhere"], contents(music / "a")) == (["Reggae"], before)


def test_a_forgotten_folder_is_not_part_of_the_one_that_is_left(library, music):
    library.ingest(music / "a", music / "b", encoder="none", jobs=1)
    library.add("elsewhere", genres="Folk")
    library.forget(music / "b")
    assert {Path(edit.path).parent.name for edit in library.fill(music / "a").edits} == {"a"}


def test_a_rejection_during_planning_outdates_the_plan(scanned, monkeypatch):
    plan = planning.plan

    def interrupted(*arguments):
        planned = plan(*arguments)
        scanned.reject("empty", genres="Reggae")
        return planned

    with monkeypatch.context() as patch:
        patch.setattr(planning, "plan", interrupted)
        LiveView(scanned).plan(fill_options(SCORE))
    planned = LiveView(scanned).plan(fill_options(SCORE))
    written = {(Path(one.edit.path).stem, edit.after) for one in planned for edit in one.edit.edits}
    assert ("empty", ("Reggae",)) not in written


def test_the_whole_library_decides_whether_a_song_gets_several_genres(scanned):
    assert chooser_for(scanned._ws, "genres", [scanned.song("empty").id], by_album=True).is_multilabel


def test_a_written_guess_stays_until_the_owner_gives_another_genre(scanned, music):
    scanned.fill(min_score=SCORE, apply=True)
    music.with_name("world.csv").write_text("artist,genre\nAnn,polka\n")
    scanned.add("junk", genres="Dub Poetry")
    scanned.move_genre("Reggae", under="Island")
    scanned.add("elsewhere", genres="Island")  # The guess is a kind of that, so it stays beside it.
    filled = scanned.fill(min_score=1, apply=True)
    assert (filled.empty, filled.labelled, filled.corrected) == (2, 0, {"Ann": 2})
    written = genres(music)
    assert (written["junk"], written["elsewhere"]) == (["Dub Poetry"], ["Reggae", "Island"])
    scanned.fill(min_score=0, apply=True)
    assert genres(music)["empty"] == ["Reggae"]


def test_a_genre_that_cannot_be_stored_costs_no_other_answer(scanned, music, caplog):
    filled = scanned.fill(min_score=1, dialogue=Owner(answers={"Ann": "x" * 300, "Cy": "Polka"}))
    assert "Ann gets no genre" in caplog.text
    assert (filled.run, genres(music)["left-1"], len(scanned.history())) == (1, ["Polka"], 1)


def test_settled_artists_are_part_of_the_run(scanned, music):
    scanned.keep("genres", "Polka")
    before, entries, owner = contents(music), len(scanned.history()), Owner(answers={"Cy": "Polka"})
    assert scanned.fill(min_score=SCORE, dialogue=Owner(writes=False, answers=owner.answers)).run is None
    assert contents(music) == before
    filled = scanned.fill(min_score=SCORE, dialogue=owner)
    assert (filled.guessed, filled.labelled, filled.left, owner.offers) == (3, 2, [], 0)
    assert genres(music)["left-1"] == genres(music)["left-2"] == ["Polka"]
    assert [(change.summary, change.songs) for change in scanned.history()[entries:]] == [("Fill genres", 7)]
    with pytest.raises(BlockedError, match="history undo w1"):
        scanned.revert(1)
    scanned.undo()
    assert contents(music) == before
    assert scanned.status().genres.labelled == 4
    assert [change.undone for change in scanned.history()[entries:]] == [True]


@needs_yamnet
def test_moods_are_two_or_three_and_only_come_when_asked_for(library, music):
    before = contents(music)
    library.ingest(music, jobs=1)
    library.infer_all()
    assert not any(one.field == "mood" for edit in library.write(min_score=0) for one in edit.edits)
    asked = [name for edit in library.write(kind="tags", min_score=0) for name in edit.edits[0].after]
    assert asked
    assert all(map(moods.is_mood, asked))

    # The artist that is settled afterwards has its files written twice.
    library.fill(min_score=1, moods=True, dialogue=Owner(answers={"Cy": "Polka"}))
    for path in before:
        written = set(mutagen.File(path)["mood"])
        assert 2 <= len(written) <= 3
        assert written <= {"energetic", "happy", "angry"} or written <= {"calm", "sad", "tender"}
    assert library.fill(min_score=1, moods=True).edits == []
    assert f"Restored {len(before)} files." in command("undo", "w1").output
    assert contents(music) == before


def test_the_command_writes_only_with_apply_and_looks_nothing_up(scanned, music, monkeypatch):
    with serving() as (service, address):
        monkeypatch.setenv("GRAPHTAG_MUSICBRAINZ", address)
        shown = run("fill", music, "--min-score", SCORE)
        assert shown.stdout.startswith("5 of 9 songs have an empty or junk genre. 3 of them get one.")
        assert "Reggae  3  Ann (3)" in shown.stdout
        assert "add --apply" in shown.stderr
        assert genres(music)["empty"] is None
        (filled,) = run_json("fill", music, "--min-score", SCORE, "--apply")
        assert (filled["guessed"], filled["run"], service.requests) == (3, 1, [])
    assert "are already in the files" in command("write", "--min-score", SCORE).output
    assert command("undo", "--list").output.split()[4] == "w1"
    assert command("history", "undo").output == "Undid w1: Fill genres. Restored 5 files.\n"
    assert "does not exist" in run("fill", music.with_name("nowhere"), status=1).stderr


def test_a_terminal_is_told_if_every_write_fails(scanned, music, monkeypatch):
    def no_room(*_):
        raise WriteError("The disk is full.")

    scanned.decline_lookup()
    scanned.add("empty", genres="Polka")
    terminal = SimpleNamespace(isatty=lambda: True)
    monkeypatch.setattr("graphtag.cli.fill.sys", SimpleNamespace(stdin=terminal, stdout=terminal))
    monkeypatch.setattr(changes, "apply", no_room)
    result = command("fill", music / "a" / "empty.opus", input="y\n")
    assert "1 of 1 song has an empty or junk genre. It gets one.\nThat is your own genre for 1 song.\n" in (
        result.output
    )
    assert "The disk is full." in result.output
    assert isinstance(result.exception, WriteError)


@posix
def test_in_a_terminal_it_asks_and_takes_one_key_for_an_artist(scanned, music):
    import pty
    import termios

    script = [("Look them up?", "n\n"), ("Write to 5 files?", "y\n"), ("remaining 1 artist?", "y\n")]
    script += [("[1] ", "1"), ("Write to 2 files?", "y\n")]
    terminal, its_end = pty.openpty()
    command = [*COMMAND, "fill", str(music), "--min-score", str(SCORE)]
    with subprocess.Popen(command, stdin=its_end, stdout=its_end, stderr=its_end) as process:
        os.close(its_end)
        screen = b""
        for prompt, keys in [*script, ("Changed 7 files", "")]:
            while prompt.encode() not in screen:
                screen += os.read(terminal, 4096)
            while keys == "1" and termios.tcgetattr(terminal)[3] & termios.ICANON:
                time.sleep(0.01)  # A key that comes before the terminal is raw is thrown away.
            os.write(terminal, keys.encode())
    os.close(terminal)
    assert process.returncode == 0
    assert genres(music)["left-1"] == genres(music)["left-2"] is not None
    assert scanned.lookup_status().declined
