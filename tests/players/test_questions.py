"""Questions and kept playlists, on the example music with a DJ's numbers in its tags."""

import os
import shutil
from dataclasses import replace
from datetime import date
from itertools import pairwise
from pathlib import Path

import mutagen
import pytest

from graphtag import trust
from graphtag.errors import InputError, NotEnoughDataError, NotFoundError
from graphtag.keys import key_distance
from graphtag.loaders.sources.playlists import read_playlist
from graphtag.results import (
    Filter,
    PathQuestion,
    Question,
    RadioQuestion,
    Selection,
    SimilarQuestion,
    SuggestQuestion,
)
from graphtag.search.finding import SongReader
from tests.conftest import empty_library
from tests.support import EXAMPLES, run, run_json


@pytest.fixture(scope="module")
def crates(neo4j_server, tmp_path_factory):
    folder = tmp_path_factory.mktemp("crates")
    shutil.copytree(EXAMPLES, folder, dirs_exist_ok=True)
    for number, path in enumerate(sorted(folder.glob("audio/*.opus"))):
        audio = mutagen.File(path)
        audio["bpm"], audio["initialkey"] = str(118 + number * 7 % 16), f"{6 + number % 4}A"
        audio["energy"], audio["date"] = str(3 + number % 5), str(1970 + number)
        audio.save()
    with empty_library(neo4j_server, folder / "library") as library:
        labels, tree = folder / "labels.csv", folder / "genres.yaml"
        library.ingest(folder / "audio", labels=labels, taxonomy=tree, encoder="none")
        library.update()
        yield library


@pytest.fixture
def keeping(crates):
    yield crates
    for path in {kept.path for kept in crates.playlists()}:
        crates.drop_playlist(path)
    (crates.folder / "graphtag.toml").unlink(missing_ok=True)


def songs(found):
    return [one.song for one in found]


def paths(found):
    return [one.song.path for one in found]


def test_this_genre_or_that_one(crates):
    metal, ambient = ({*paths(crates.find(Filter(genres=[name])))} for name in ("Metal", "Ambient"))
    either = crates.find(Filter(any_genres=["metal", "Ambient"]))
    assert metal and ambient and {*paths(either)} == metal | ambient
    calm = {*paths(crates.find(Filter(tags=["calm"])))}
    assert {*paths(crates.find(Filter(any_genres=["Metal", "Ambient"], tags=["calm"])))} == calm & (
        metal | ambient
    )


def test_filters_by_year_key_and_energy_and_shows_camelot(crates):
    options = ["--year", "80s", "--mixes-with", "6A", "--energy", "5-"]
    wanted = [n for n in range(10, 20) if n % 4 <= 1 and n % 5 >= 2]
    assert sorted(row["year"] - 1970 for row in run_json("find", *options)) == wanted
    assert " 6A " in run("find", *options, "--camelot").stdout
    with pytest.raises(InputError, match="not a key"):
        crates.find(Filter(keys=["13A"]))


def test_an_artist_or_playlist_as_the_seed(crates, tmp_path):
    own = crates.find(Filter(among=Selection(artist="Sectoid")))
    (tmp_path / "seed.m3u").write_text("\n".join(paths(own)))
    by_artist = crates.ask(SimilarQuestion(seeds=Selection(artist="Sectoid")))
    assert by_artist == crates.ask(SimilarQuestion(seeds=Selection(playlist=tmp_path / "seed.m3u")))
    assert by_artist == crates.similar(*songs(own)) and len(by_artist) == 10
    with pytest.raises(NotFoundError, match="holds no song"):
        crates.ask(SimilarQuestion(seeds=Selection(album="No such album")))


@pytest.mark.parametrize(
    "question",
    [
        Question(where=Filter(tags=["sci-fi"])),
        SimilarQuestion(seeds="nebula"),
        RadioQuestion(),
        PathQuestion(start="nebula", end="suspense"),
        SuggestQuestion(label="calm"),
    ],
    ids=lambda question: type(question).__name__,
)
def test_every_question_takes_minutes_and_can_be_kept(keeping, tmp_path, question):
    question = replace(question, minutes=5.5)
    found = keeping.ask(question)
    durations = [song.duration for song in songs(found)]
    assert abs(sum(durations) - 330) <= max(durations) / 2
    keeping.keep_playlist(tmp_path / "kept.m3u8", question)
    (tmp_path / "kept.m3u8").unlink()
    assert [one.songs for one in keeping.update().playlists] == [len(found)]
    assert read_playlist(str(tmp_path / "kept.m3u8")) == paths(found)


def test_speech_stays_out_of_playlists_unless_asked_for(crates, monkeypatch):
    spoken = {song.id for song in songs(crates.find(Filter(words="sectoid")))}
    monkeypatch.setattr(SongReader, "speech", spoken)

    def speech_in(question):
        return spoken & {song.id for song in songs(crates.ask(replace(question, count=48)))}

    for question in (Question(), RadioQuestion(), SimilarQuestion(seeds="armygeddon", per_artist=0)):
        assert not speech_in(question) and speech_in(replace(question, where=Filter(speech=True))) == spoken
    assert (
        speech_in(Question(where=Filter(words="sectoid")))
        == speech_in(RadioQuestion(seeds="feelings"))
        == spoken
    )
    assert not speech_in(SuggestQuestion(label="calm")) and len(crates.find()) == 48


def test_a_radio_is_the_same_all_day_and_another_the_next(crates):
    monday, again, tuesday = (
        paths(crates.ask(RadioQuestion(count=10, day=date(2030, 1, d)))) for d in (7, 7, 8)
    )
    assert monday == again != tuesday


def test_a_radio_or_path_plays_one_version_of_a_song(crates):
    hell, first, second = (
        "The Pretty Things Are Going To Hell",
        *(f"{'A Long Symphony ' * 2}{n}" for n in "12"),
    )
    own = songs(crates.find(Filter(among=Selection(artist="Sectoid"))))
    rename = "MATCH (s:Song {id: $id}) SET s.title = $title"
    for song, title in zip(own, (hell, hell[:30].lower(), first, second), strict=True):
        crates.query(rename, id=song.id, title=title)
    where = Filter(among=own)
    radio = songs(crates.ask(RadioQuestion(where=where)))
    path = songs(crates.path(own[0], length=4, where=where))
    for song in own:
        crates.query(rename, id=song.id, title=song.title)
    assert len(radio) == 3 and sorted(song.title for song in path) == [first, second, hell]


@pytest.mark.parametrize(("start", "end", "trend"), [(0, 34, "rising"), (34, None, "falling"), (0, 2, None)])
def test_a_set_mixes(crates, start, end, trend):
    by_number = {song.year - 1970: song for song in songs(crates.find())}
    found = songs(crates.path(by_number[start], by_number.get(end), length=8, mix=True, trend=trend))
    assert len(found) == 8 and found[0] == by_number[start] and found[-1] == by_number.get(end, found[-1])
    for one, other in pairwise(found):
        assert key_distance(one.key, other.key) <= 1
        assert max(one.bpm, other.bpm) <= 1.04 * min(one.bpm, other.bpm)
    energies = [song.energy for song in found]
    if trend:
        assert (
            energies == sorted(energies, reverse=trend == "falling") and abs(energies[0] - energies[-1]) == 4
        )


def test_a_set_that_cannot_be_says_why(crates):
    by_number = {song.year - 1970: song for song in songs(crates.find())}
    with pytest.raises(NotEnoughDataError, match=r"from 118 BPM in 6A to 132 BPM in 8A.* takes 5 songs"):
        crates.path(by_number[0], by_number[2], length=3, mix=True)
    with pytest.raises(NotEnoughDataError, match="Swap the ends"):
        crates.path(by_number[0], by_number[2], trend="falling")


def test_what_else_belongs_goes_to_rekordbox(crates, tmp_path):
    found = run_json("suggest", "guitar", "--bpm", "-125", "--top", 4, "--rekordbox", tmp_path / "maybe.xml")
    assert [row["id"] for row in found] == [
        c.song.id for c in crates.rank("tags", "guitar") if c.song.bpm <= 125
    ][:4]
    assert (tmp_path / "maybe.xml").read_text().count("<TRACK Key=") == 4


def test_kept_playlists_follow_labels_until_dropped(keeping, tmp_path):
    file = tmp_path / "calm.m3u8"
    run("find", "--tag", "calm", "--only", "known", "--year", "1970-", "--m3u", file, "--keep")
    assert (
        "tags calm; year 1970-; only known"
        in run("playlist", "list", env=os.environ | {"COLUMNS": "300"}).stdout
    )
    song = keeping.song("metal madness")
    with pytest.raises(InputError, match="is a playlist that `update` refreshes"):
        keeping.write_playlist(file, [song])
    assert song.path not in read_playlist(str(file))
    change = keeping.add(song, tags=["calm"])
    assert keeping.update().changed and song.path in read_playlist(str(file))
    keeping.drop_playlist("calm")
    keeping.revert(change.change)
    assert not keeping.update().playlists and song.path in read_playlist(str(file))


def test_a_playlist_for_each_genre_spares_the_owners_and_follows_renames(keeping, tmp_path):
    (tmp_path / "Metal.m3u8").write_text("mine.mp3\n")
    keeping.write_playlist(tmp_path / "Rock.m3u8", ["nebula"])
    kept = keeping.keep_playlist(tmp_path, each="genres")
    assert {"Ambient.m3u8", "Metal (2).m3u8", "Rock (2).m3u8"} <= {*kept.files}
    keeping.drop_playlist(tmp_path)
    assert keeping.keep_playlist(tmp_path, each="genres").files == kept.files
    keeping.keep_playlist(tmp_path / "Rock (2).m3u8", Question(count=2))
    keeping.rename("genres", "Ambient", "Drone/Ambient")
    deleted, *written = keeping.update().playlists  # in this order, for systems that ignore case
    assert deleted.songs is None and all(one.songs for one in written)
    assert not (tmp_path / "Ambient.m3u8").exists()
    assert read_playlist(str(tmp_path / "Drone_Ambient.m3u8")) == paths(
        keeping.find(Filter(genres="Drone/Ambient", min_score=0.8))
    )
    keeping.rename("genres", "Drone/Ambient", "Ambient")
    keeping.update()
    assert (tmp_path / "Metal.m3u8").read_text() == "mine.mp3\n"


def test_filters_take_likely_guesses_and_genre_playlists_only_confident_ones(keeping, tmp_path):
    guessed = songs(keeping.find(Filter(genres="Ambient", only="guessed", min_score=0)))[:3]
    query = "MATCH (:Song {id: $id})-[r:INFERRED_GENRE]->({name: 'Ambient'}) SET r += $guess"
    for song, score in zip(guessed, (0.3, 0.6, 0.9), strict=True):
        keeping.query(query, id=song.id, guess={"score": score, "chosen": True})
    keeping.keep_playlist(tmp_path, each="genres")
    found, listed = (
        paths(keeping.find(Filter(genres="Ambient"))),
        read_playlist(str(tmp_path / "Ambient.m3u8")),
    )
    keeping.infer_all()
    assert [song.path in found for song in guessed] == [False, True, True]
    assert [song.path in listed for song in guessed] == [False, False, True]


def test_a_kept_playlist_that_a_player_has_saved_is_left_alone(keeping, tmp_path):
    keeping.keep_playlist(tmp_path / "a.m3u8")
    keeping.keep_playlist(tmp_path / "b.m3u8")
    (tmp_path / "a.m3u8").write_text("mine.mp3\n")
    (tmp_path / "b.m3u8").unlink()
    updated = keeping.update()
    assert [Path(one.path).name for one in (*updated.problems, *updated.playlists)] == ["a.m3u8", "b.m3u8"]
    assert (tmp_path / "a.m3u8").read_text() == "mine.mp3\n"


@pytest.mark.parametrize(
    ("settings", "start"),
    [
        ('player = "navidrome"', "../"),
        ('player = "mpd"', "maxstack"),
        ('player_root = "/music"', "/music/maxstack"),
    ],
)
def test_kept_playlists_follow_the_player(keeping, tmp_path, settings, start):
    keeping.keep_playlist(tmp_path / "one.m3u", Question(where=Filter(words="nebula")))
    (keeping.folder / "graphtag.toml").write_text(settings)
    keeping.update()
    assert (tmp_path / "one.m3u").read_text().splitlines()[-1].startswith(start)


def test_a_library_from_elsewhere_writes_nothing_outside_itself(keeping, tmp_path):
    keeping.keep_playlist(tmp_path / "planted.m3u8")
    (tmp_path / "planted.m3u8").unlink()
    (keeping.folder / "graphtag.toml").write_text("update_writes = true")
    trust.revoke(keeping.folder)
    try:
        with pytest.raises(InputError, match="graphtag trust"):
            keeping.update()
        with pytest.raises(InputError, match="graphtag trust"):
            next(keeping.watch())
        assert not any(tmp_path.iterdir())
        keeping.keep_playlist(tmp_path / "named.m3u8")
        assert [file.name for file in tmp_path.iterdir()] == ["named.m3u8"]
    finally:
        keeping.trust()
