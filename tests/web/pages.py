"""What a person does and notices on the page."""

from playwright.sync_api import expect


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def name(page, key, text):
    """Open the completion with a key, type, and confirm."""
    press(page, key)
    page.keyboard.type(text)
    press(page, "Enter")


def told(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def on_show(page):
    """The id of the song under review, once its guesses are there."""
    page.wait_for_selector(".choices > :is(.guesses, .empty)")
    return page.locator(".card").get_attribute("data-id")


def hear(page, id, beyond=0):
    """Wait until the song has really played for a moment, past `beyond` seconds. Returns where it is."""
    return page.evaluate(
        """([id, beyond]) => new Promise((resolve, reject) => {
            setTimeout(() => reject(new Error(`${id} is silent`)), 30000);
            const heard = ({played, src, paused, currentTime}) => src.includes(id) && !paused &&
                [...Array(played.length).keys()].some((n) => played.start(n) <= currentTime &&
                    played.end(n) > Math.max(played.start(n), beyond) + 0.1);
            setInterval(() => {
                const audio = [...document.querySelectorAll("audio")].find(heard);
                if (audio) resolve(audio.currentTime);
            }, 20);
        })""",
        [id, beyond],
    )


def edges(library, id):
    """What people said of a song, straight from the graph."""
    rows = library.query(
        "MATCH (:Song {id: $id})-[r:HAS_TAG|IN_GENRE|REJECTED_TAG|REJECTED_GENRE]->(l) "
        "RETURN type(r) AS type, l.name AS name, r.source AS source",
        id=id,
    )
    return {tuple(row.values()) for row in rows}
