"""What a person does and notices on the page."""

from playwright.sync_api import expect

_HEARING = """() => !document.querySelector(".saving, [aria-busy=true], .waiting") &&
    [...document.querySelectorAll("[data-decides]")].every((one) => performance.now() - one.since > 500)"""


def press(page, *keys):
    for key in keys:
        page.keyboard.press(key)


def look(page):
    """Wait until all is on show, and has been for long enough to be decided."""
    page.wait_for_selector(".view > *")
    page.evaluate(
        f"""() => new Promise((resolve, reject) => {{
            setTimeout(() => reject(new Error("The page does not come to rest.")), 60000);
            setInterval(() => ({_HEARING})() && resolve(), 25);
        }})"""
    )


def decide(page, *keys):
    look(page)
    press(page, *keys)


def click(page, name, role="button", **options):
    page.get_by_role(role, name=name, **options).first.wait_for()
    look(page)
    page.get_by_role(role, name=name, **options).first.click()


def name(page, key, text):
    """Open the naming dialog with a key, type, and confirm."""
    press(page, key)
    page.keyboard.type(text)
    press(page, "Enter")


def told(page, text):
    expect(page.get_by_role("status")).to_contain_text(text)


def ids(rows):
    return rows.locator(".play").evaluate_all("all => all.map(one => one.dataset.song)")


def on_show(page):
    """The ids of the songs of the question in hand."""
    page.wait_for_selector(".card")
    look(page)
    return ids(page.locator(".card .song"))


def row(page, id, within="main"):
    return page.locator(f"{within} .song:has([data-song='{id}'])")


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
