"""The page in Chromium, on the example library. Each test leaves the labels as it found them."""

import functools
import threading
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import expect

from graphtag.results import Filter
from tests.web.pages import edges, hear, name, on_show, press, told


@pytest.fixture(autouse=True)
def _as_found(examples):
    yield
    examples.query(
        "MATCH (:Song)-[r]->() WHERE r.source IN ['owner', 'accepted'] "
        "OR r:REJECTED_TAG|REJECTED_GENRE|INFERRED_TAG|INFERRED_GENRE DELETE r"
    )


def test_label_by_keyboard_hear_the_next_song_and_reload(examples, visit):
    page = visit(examples)
    first = on_show(page)
    guess = page.locator(".guess b").first.inner_text()
    press(page, "p")
    hear(page, first)
    press(page, "ArrowRight")
    assert hear(page, first, beyond=10) > 10

    press(page, "1")
    told(page, f"Accepted {guess}")
    assert edges(examples, first) == {("IN_GENRE", guess, "accepted")}
    second = on_show(page)
    assert second != first
    hear(page, second)

    name(page, "t", "late night; CALM")
    name(page, "g", "synth s")  # completed, and typed without waiting for the tag to be stored
    told(page, "Added Synth score")
    assert edges(examples, second) == {
        ("HAS_TAG", "late night", "owner"),
        ("HAS_TAG", "calm", "owner"),
        ("IN_GENRE", "Synth score", "owner"),
    }

    assert "token" not in page.url
    page.reload()
    assert on_show(page) not in (first, second)
    press(page, "/")
    page.get_by_role("searchbox").fill(examples.song(second).title)
    expect(page.locator(f".song:has([data-song='{second}']) .chip")).to_have_text(
        ["Synth score", "calm", "late night"]
    )


def test_the_next_guesses_have_learned_and_undo_brings_the_song_back(examples, visit):
    page = visit(examples)
    first = on_show(page)
    rejected = page.locator(".guess b").first.inner_text()
    press(page, "Shift+Digit1")
    expect(page.locator(".guess.rejected b")).to_have_text(rejected)
    earlier = {guess.song.id: guess.genres for guess in examples.infer_all(dry_run=True)}
    name(page, "g", "Polka")
    told(page, "Added Polka")

    second, row = on_show(page), page.locator(".guess")
    scores = row.locator(".meter").evaluate_all(
        "all => all.map(one => one.style.getPropertyValue('--share'))"
    )
    shown = {
        name: int(score[:-1]) for name, score in zip(row.locator("b").all_inner_texts(), scores, strict=True)
    }

    def agrees(guesses):
        percents = {guess.name: 100 * guess.score for guess in guesses}
        return all(abs(percents.get(name, -1) - score) < 0.51 for name, score in shown.items())

    assert agrees(examples.infer(second, dry_run=True).genres)
    assert not agrees(earlier[second])

    press(page, "u")
    told(page, "Undone: Added Polka")
    assert on_show(page) == first
    assert edges(examples, first) == {("REJECTED_GENRE", rejected, None)}
    press(page, "u")
    told(page, "Undone: Rejected")
    assert edges(examples, first) == set()


def test_quick_keys_decide_several_tags_in_order_and_accept_spares_a_rejection(examples, visit):
    page = visit(examples)
    on_show(page)
    press(page, "k")
    expect(page.locator(".tabs [aria-current]")).to_have_text("Tags")
    id, names = on_show(page), page.locator(".guess b").all_inner_texts()
    suggested = page.locator(".guess.answer b").all_inner_texts()
    press(page, "Shift+Digit1", "2", "3", "Enter")
    page.wait_for_selector(f".card:not([data-id='{id}'])")
    accepted = {("HAS_TAG", name, "accepted") for name in [*names[1:3], *suggested[1:]]}
    assert edges(examples, id) == {("REJECTED_TAG", names[0], None), *accepted}
    press(page, "u")
    told(page, "Undone")
    assert on_show(page) == id
    expect(page.locator(".guess b")).to_have_text(names)


def test_a_second_press_never_decides_a_song_that_was_not_seen(examples, visit):
    page = visit(examples)
    first, held = on_show(page), []
    page.route("**/api/decisions", lambda route: held.append(route))
    with page.expect_request("**/api/decisions"):
        press(page, "1", "1", "Enter")
    assert on_show(page) == first
    expect(page.get_by_role("status")).to_have_count(0)  # Nothing is shown as done before it is stored.
    page.unroute("**/api/decisions")  # This lets the request go on.
    told(page, "Accepted")
    assert on_show(page) != first
    assert examples.query("MATCH (s)-[{source: 'accepted'}]->() RETURN s.id AS id") == [{"id": first}]


def test_why_shows_the_walk_and_its_witnesses_play(examples, visit):
    page = visit(examples)
    id = on_show(page)
    [why] = examples.explain(id, page.locator(".guess b").first.inner_text(), kind="genres")
    expect(page.locator(".route bdi")).to_have_text([step.name for step in why.route])
    expect(page.locator(".why .song a")).to_have_text([one.song.title for one in why.witnesses[:5]])
    press(page, "ArrowDown")
    hear(page, why.witnesses[0].song.id)
    step = why.paths[0][0].id
    page.locator(".walk .start circle").last.click()
    hear(page, id)
    page.locator(f".walk [data-song='{step}']").press("Enter")
    hear(page, step)
    carriers = {found.song.id for found in examples.find(Filter(genres=[why.label.name], only="known"))}
    for node in page.locator(".walk g:not(.start)").all():
        assert ("carrier" in node.get_attribute("class")) == (node.get_attribute("data-song") in carriers)


def test_candidates_are_accepted_in_bulk_and_stale_guesses_are_not_shown(examples, visit):
    page = visit(examples)
    on_show(page)
    press(page, "Shift+L")
    expect(page.locator(".notice")).to_contain_text("not been guessed")
    press(page, "i")
    row = page.locator("a.row", has_text="sci-fi")
    expect(row.locator("span").last).not_to_have_text("\N{EN DASH}")
    row.click()
    expect(page.locator(".detail")).to_contain_text("Candidates for sci-fi")
    page.wait_for_selector(".detail .score")
    best = [one.get_attribute("data-song") for one in page.locator(".detail .play").all()[:3]]
    press(page, "ArrowDown", "ArrowDown", "ArrowDown", "a", "Enter")
    told(page, "Accepted sci-fi for 3 songs")
    assert [edges(examples, id) for id in best] == [{("HAS_TAG", "sci-fi", "accepted")}] * 3
    expect(row.locator("span")).to_have_text(["21", "\N{EN DASH}"])
    expect(page.locator(".notice")).to_contain_text("Labels have changed")

    press(page, "Shift+M", "k")
    expect(page.locator(".legend button", has_text="sci-fi")).to_have_text("sci-fi21")


def test_the_map_draws_every_song_and_plays_them(examples, visit):
    page = visit(examples)
    on_show(page)
    press(page, "Shift+M")
    expect(page.locator("canvas")).to_have_attribute("data-drawn", "48")
    expect(page.locator(".legend button", has_text="Metal")).to_have_text("Metal6")
    press(page, "ArrowLeft")
    first = page.locator(".picked .play").get_attribute("data-song")
    hear(page, first)
    press(page, "w")
    expect(page.locator("h1")).to_have_text(examples.song(first).title)
    expect(page.locator(".why")).to_have_count(2)


def test_the_report_is_framed(examples, visit):
    page = visit(examples)
    on_show(page)
    press(page, "Shift+A")
    expect(page.frame_locator("iframe").locator("h2")).to_have_text(["Tags", "Genres"])


def test_a_page_on_another_port_gets_nothing_even_with_the_token(examples, visit, tmp_path):
    page = visit(examples)
    id = on_show(page)
    origin, token = page.evaluate("[location.origin, localStorage.token]")
    handler = functools.partial(SimpleHTTPRequestHandler, directory=tmp_path)
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as other:
        threading.Thread(target=other.serve_forever, daemon=True).start()
        page.goto(f"http://127.0.0.1:{other.server_port}/")
        other.shutdown()
    outcomes = page.evaluate(
        """async ([origin, token, id]) => {
            const body = JSON.stringify({action: "add", kind: "tags", names: ["planted"], songs: [id]});
            const headers = {Authorization: `Bearer ${token}`, "Content-Type": "application/json"};
            const audio = new Audio(`${origin}/embed/audio/${id}?token=${token}`);
            const tries = await Promise.allSettled([
                fetch(`${origin}/api/labels`, {headers}),
                fetch(`${origin}/api/decisions`, {method: "POST", body, headers}),
                fetch(`${origin}/api/decisions`, {method: "POST", body, mode: "no-cors"}),
                new Promise((yes, no) => Object.assign(audio, {onloadedmetadata: yes, onerror: no})),
            ]);
            return [localStorage.length, document.cookie, ...tries.map((one) => one.status)];
        }""",
        [origin, token, id],
    )
    assert outcomes == [0, "", *["rejected"] * 4]
    assert edges(examples, id) == set()
