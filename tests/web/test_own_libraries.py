"""The page in Chromium, on libraries made for the case."""

import numpy as np
from playwright.sync_api import expect

from graphtag import Library
from tests.audio.sounds import music, write
from tests.support import CLIPS, clip
from tests.web.pages import edges, hear, name, on_show, press, told

HOSTILE = "<img src=x onerror=\"document.title='taken'\"><b>'`${1}`&amp"
QUEUE_FILLED = "() => performance.getEntriesByName(`${location.origin}/api/queue/genres`).length >= 2"


def test_an_empty_library_says_how_to_start(library, visit):
    library.open()
    expect(visit(library).locator(".empty code")).to_contain_text("graphtag ingest")


def test_with_no_labels_a_group_is_named_and_only_its_ticked_songs_get_the_name(library, visit, tmp_path):
    for number in range(7):
        clip(tmp_path / "music" / f"{number}.opus", number)
    library.ingest(tmp_path / "music", jobs=1)
    [group] = library.groups()
    page = visit(library)
    page.wait_for_selector(".group")
    press(page, "ArrowDown", "ArrowDown")
    hear(page, group[1])
    press(page, "x")
    name(page, "g", "Marches")
    told(page, "Added Marches for 3 songs")
    assert [id for id in group if edges(library, id)] == [group[0], group[2], group[3]]
    press(page, "Shift+R")
    on_show(page)
    expect(page.locator(".guess b")).to_have_text(["Marches"])


def test_hostile_text_stays_text_and_an_album_is_one_artists(library, visit, tmp_path):
    for number, artist in enumerate("AABBCD"):
        said = {"genre": "Rock", "mood": "loud"} if artist in "CD" else {}
        fields = {"title": f"{HOSTILE}{number}", "artist": HOSTILE + artist, "album": HOSTILE}
        clip(tmp_path / "music" / f"{number}.opus", number, **fields, **said)
    library.ingest(tmp_path / "music", jobs=1)
    page = visit(library)
    song = library.song(on_show(page))
    expect(page.locator(".card h2")).to_have_text(song.title)
    press(page, "a")
    expect(page.locator(".album")).to_contain_text("Deciding 2 songs")
    name(page, "g", HOSTILE)
    told(page, f"Added {HOSTILE} for 2 songs")
    artists = library.query("MATCH (s)-[:IN_GENRE]->({name: $name}) RETURN s.artist AS artist", name=HOSTILE)
    assert artists == [{"artist": song.artist}] * 2

    views = {"w": ".choices", "Shift+L": ".index", "Shift+M": ".legend", "Shift+G": ".group", "/": ".songs"}
    page.wait_for_selector(".why")
    for key, part in views.items():
        expect(page.locator("main img, #player img, #messages img")).to_have_count(0)
        press(page, key)
        expect(page.locator(part).first).to_contain_text(HOSTILE)
    expect(page.locator("main img")).to_have_count(0)
    assert page.title() == "Search · graphtag"


def test_formats_that_browsers_lack_play_from_a_third_in_and_seek(library, visit, tmp_path):
    folder = tmp_path / "music"
    folder.mkdir()
    files = [
        write(folder / "a.aiff", np.tile(music(1), 15)),
        write(folder / "b.m4a", np.tile(music(2), 15), codec="alac"),  # a container that browsers know
        write(folder / "c.wma", np.tile(music(3), 15)),
        write(folder / "d.flac", music(4)),
    ]
    library.ingest(folder, jobs=1)
    ids = [library.song(file).id for file in files]
    (folder / "d.flac").unlink()
    page = visit(library)
    page.wait_for_selector(".group")
    press(page, "/")
    page.wait_for_selector(".panel .song")
    for id in ids[:3]:
        press(page, "ArrowDown")
        assert hear(page, id) >= 29
        press(page, "ArrowRight", "ArrowRight", "ArrowRight", "ArrowRight")
        assert hear(page, id, beyond=69) >= 69
    press(page, "ArrowDown")
    expect(page.get_by_role("alert")).to_contain_text("d cannot be played. Its file is not there.")


def test_with_the_database_stopped_a_decision_is_not_done_until_it_is_stored(visit, tmp_path):
    for number in range(4):
        clip(tmp_path / "music" / f"{number}.opus", number, **({"genre": "Rock"} if number < 2 else {}))
    with Library(tmp_path / "library") as library:
        try:
            library.ingest(tmp_path / "music", jobs=1)
            page = visit(library)
            id = on_show(page)
            page.wait_for_selector(".why")
            page.wait_for_function(QUEUE_FILLED)  # Or that request would be the one to find it gone.
            assert library.server.stop()

            press(page, "1")
            expect(page.get_by_role("alert")).to_contain_text("Not saved. Neo4j")
            expect(page.locator("#done")).to_be_empty()
            expect(page.locator(".guess.known, .card .chip")).to_have_count(0)
            assert on_show(page) == id

            press(page, "1")
            told(page, "Accepted Rock")
            expect(page.locator("#problem")).to_be_empty()
            assert edges(library, id) == {("IN_GENRE", "Rock", "accepted")}
            page.wait_for_selector(f".card:not([data-id='{id}']) .guess")
            page.close()
        finally:
            library.server.stop()


def test_a_suspect_is_changed_and_undone_as_one(library, visit, tmp_path):
    genres = {"lupusmechanicus": "Synth", "maxstack": "Drone", "muldjord": "Metal", "sectoid": "Metal"}
    for number, path in enumerate(CLIPS):
        genre = "Drone" if "armygeddon" in path.name else genres.get(path.name.split("-")[0], "Film")
        clip(tmp_path / "music" / path.name, number, artist=f"Artist {number}", genre=genre)
    library.ingest(tmp_path / "music")
    id = library.song("armygeddon").id
    page = visit(library)
    page.get_by_role("link", name="Suspects").click()
    row = page.locator(".song").first
    expect(row.locator(".chip bdi")).to_have_text(["Drone", "Metal"])
    row.press("c")
    told(page, "Rejected Drone")
    assert edges(library, id) == {("REJECTED_GENRE", "Drone", None), ("IN_GENRE", "Metal", "accepted")}
    press(page, "u")
    told(page, "Undone")
    assert edges(library, id) == {("IN_GENRE", "Drone", "file")}
