import json
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from graphtag.web.server import running
from tests.support import chromium

PATIENCE_MS = 60_000


@pytest.fixture(scope="module")
def browser():
    path = chromium()
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path)


@pytest.fixture
def visit(browser):
    """Serves a library and opens its link. A script error or a breach of the page's policy fails the test."""
    faults = []
    with ExitStack() as stack:

        def visit(library):
            link = stack.enter_context(running(library))
            page = stack.enter_context(browser.new_context()).new_page()
            page.set_default_timeout(PATIENCE_MS)
            page.on("pageerror", lambda error: faults.append(error.stack))
            page.on("console", lambda said: "Content Security" in said.text and faults.append(said.text))
            page.goto(link)
            return page

        yield visit
    assert not faults


class Client:
    """Plain requests to a page that the test serves, by default with its token."""

    def __init__(self, link):
        self.origin, self.token = link.split("/#token=")

    def send(self, path, body=None, **headers):
        headers = {"Authorization": f"Bearer {self.token}", "Content-Type": "application/json"} | headers
        data = None if body is None else json.dumps(body).encode()
        try:
            reply = build_opener(ProxyHandler({})).open(Request(self.origin + path, data, headers))
        except HTTPError as error:
            reply = error
        with reply:
            return reply.status, reply.headers, reply.read()

    def json(self, path, body=None, status=200):
        code, _, content = self.send(path, body)
        assert code == status, content
        return json.loads(content)

    def audio(self, id, **headers):
        return self.send(f"/embed/audio/{id}?token={self.token}", **headers)


@pytest.fixture
def connect():
    with ExitStack() as stack:
        yield lambda library: Client(stack.enter_context(running(library)))
