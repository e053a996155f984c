"""From Start to the files and back, by keyboard on a phone's screen."""

import mutagen
from playwright.sync_api import expect

from tests.library.looking import labels_of
from tests.library.musicbrainz import serving
from tests.support import clip, retag
from tests.web.pages import click, decide, hear, in_sight, look, name, press, told
from tests.web.test_server import finished

GENRES = {"Alpha": ["Rock", "Rock", "rock", None, None], "Beta": ["Jazz", "Jazz", None, None]}
UNKNOWN = ("Gamma", "Delta")


def genres(files):
    return [mutagen.File(file).get("genre", [None])[0] for file in files]


def test_every_change_is_seen_and_what_fails_is_named(library, visit, tmp_path, monkeypatch):
    monkeypatch.setattr("graphtag.web.common.PAGE_SIZE", 3)
    songs = [(artist, genre) for artist in GENRES for genre in GENRES[artist]]
    songs += [(artist, None) for artist in UNKNOWN for _ in range(3)]
    files = [
        clip(
            tmp_path / f"music/{n:02}{'`a`' if n == 13 else ''}.opus",
            n,
            title=f"Song {n}",
            artist=artist,
            album=f"{artist} live",
            **({"genre": genre} if genre else {}),
        )
        for n, (artist, genre) in enumerate(songs)
    ]
    library.ingest(tmp_path / "music", jobs=1, encoder="none")
    files[8].chmod(0o444)
    page = visit(library)
    page.set_viewport_size({"width": 375, "height": 667})
    status, headline = page.get_by_role("status"), page.locator(".coverage h2 b")

    # Nothing is sent until the offer, which says what would be, is taken up.
    with serving() as (musicbrainz, address):
        monkeypatch.setenv("GRAPHTAG_MUSICBRAINZ", address)
        monkeypatch.setattr("graphtag.loaders.musicbrainz.PAUSE_SECONDS", 0)
        musicbrainz.add("Alpha", albums=["Alpha live"], rock=5)
        musicbrainz.add("Gamma", albums=["Gamma live"], rock=3)
        expect(page.locator("[data-key=lookup]")).to_contain_text(library.lookup_status().notice)
        assert not musicbrainz.requests
        page.get_by_role("button", name="Look them up").press("Enter")
        told(page, "Looked up 4 artists. graphtag knows the kind of music of 2 of 4 artists.")
        library.decline_lookup()
    look(page)
    before = int(headline.inner_text())
    decision = library.add(files[12:], genres="Polka")
    expect(page.locator(".coverage [data-key=labelled]")).to_have_text("3 get yours")
    assert int(headline.inner_text()) > before
    planned = [edit for edit in library.fill().edits if not edit.problem]
    expect(page.get_by_role("link", name=f"Preview the changes to {len(planned)} file")).to_be_visible()

    # With every guess taken, the pages show each empty file and the respelled one, and no other.
    decide(page, "Escape", "Enter")
    page.get_by_role("slider", name="Guesses of 80%").press("End")
    expect(page.locator(".causes .total")).to_have_text(
        ["Guesses6", "Your labels3", "Spellings1", "Cannot be written1"]
    )
    expect(page.locator(".problem")).to_have_text("It is read-only.")
    press(page, "Escape", "n")
    expect(page.locator(".pager small")).to_have_text("4\N{EN DASH}6 of 6")
    expect(page.locator(".credit h3")).to_have_text(["Gamma", "Delta", "Beta"])

    press(page, "/")
    page.keyboard.type("gamma")
    expect(page.locator(".credit h3")).to_have_text(["Gamma"])
    decide(page, "ArrowDown")
    hear(page, library.song(files[9]).id)
    name(page, "g", "Ska")
    told(page, "Saved: Add Ska for 3 songs on Gamma live")
    expect(page.locator(".edit")).to_have_text("Skayours")
    decide(page, "o")
    expect(page.locator(".files .song")).to_have_count(3)
    press(page, "ArrowDown", "x")
    page.reload()
    expect(page.get_by_role("button", name="Write to 9 files")).to_be_enabled()

    # Files that go or are locked after the preview are named, and the rest is written.
    original = [file.read_bytes() for file in files]
    files[10].unlink()
    files[13].chmod(0o444)
    decide(page, "Enter")
    press(page, "Shift+Tab", "Enter")
    told(page, "Saved: Fill genres (7 files). 2 files could not be written.")
    assert in_sight(status)
    press(page, "d")
    expect(page.get_by_role("dialog").get_by_role("listitem")).to_contain_text(
        ["10.opus is gone", "13`a`.opus"]
    )
    press(page, "Escape")
    assert genres(files[n] for n in (2, 8, 9, 11, 12, 13)) == ["Rock", None, None, "Ska", "Polka", None]

    # The history shows the write, and offers to undo it before a decision that it has written.
    decide(page, "Shift+H")
    decide(page, "s")
    expect(page.locator(".change .total", has_text="Polka")).to_have_text("Polka2")
    expect(page.locator(".change .song").first).to_contain_text("02.opusrockRock")
    files[12].rename(tmp_path / "away.opus")
    retag(files[14], genre="Waltz")
    click(page, f"Undo: {library.history()[0].summary}")
    expect(page.get_by_role("alert")).to_contain_text("“Fill genres”, has to be undone first.")
    expect(status.get_by_role("button", name="Undo")).not_to_have_attribute("aria-keyshortcuts", "U")
    press(page, "f")
    told(page, "Partly undone: Fill genres. Restored 5 of 7 files.")
    assert [files[n].read_bytes() for n in (2, 3, 11)] == [original[n] for n in (2, 3, 11)]
    (tmp_path / "away.opus").rename(files[12])
    expect(page.locator(".change").first).to_contain_text("7 files · 1 not undone")
    decide(page, "z")
    told(page, "Undone: Fill genres. Restored 1 file.")
    assert not next(change for change in library.history() if change.id == decision.change).undone

    # Another library on this port knows nothing of what was done here.
    told(page, "Before that: Add Ska")
    with page.expect_navigation():
        library.query("MATCH (l:Graphtag) SET l.id = 'another'")
    look(page)
    expect(page.locator("#done")).to_be_empty()


def test_correcting_an_album_spares_unticked_songs_and_warns_before_it_overrules(library, visit, tmp_path):
    files = [
        clip(tmp_path / f"music/{n}.opus", n, title=f"Song {n}", artist="A", album="B") for n in range(3)
    ]
    library.ingest(tmp_path / "music", jobs=1, encoder="none")
    library.add(files, genres="Polka")
    page = visit(library, "write")
    click(page, "B 3 files")
    click(page, "Write Song 2", "checkbox")
    click(page, "Correct A")
    page.keyboard.type("Ska")
    press(page, "Enter")
    expect(page.get_by_role("dialog")).to_contain_text("Song 0: it has Polka")
    page.get_by_role("button", name="Overrule").click()
    told(page, "Change Polka to Ska for 2 songs by A")
    assert [labels_of(library, file) for file in files] == [["Ska"], ["Ska"], ["Polka"]]


def test_joined_genres_count_apart_and_a_scan_that_writes_says_so(library, connect, tmp_path, monkeypatch):
    monkeypatch.setattr("graphtag.updating.SETTLE_SECONDS", 0)
    for n, genre in enumerate(["Rock; Pop", "Grunge"]):
        clip(tmp_path / f"music/{n}.opus", n, genre=genre)
    clip(tmp_path / "music/2.opus", 2)
    library.ingest(tmp_path / "music", jobs=1, encoder="none")
    library.add(tmp_path / "music/0.opus", genres="Grunge")
    client = connect(library)
    assert dict(client.json("/api/write/preview", {"own": True})["genres"]).keys() == {
        "Rock",
        "Pop",
        "Grunge",
    }

    library.infer_all(top=100)
    library.query("MATCH ()-[r:INFERRED_GENRE]->({name: 'Grunge'}) SET r.confident = true")
    (library.folder / "graphtag.toml").write_text("update_writes = true")
    client.json("/api/jobs/update", {})
    outcome = finished(client)
    assert "Wrote guesses to 1 file" in outcome["text"], outcome
    assert outcome["entry"]["id"] == "w1"
