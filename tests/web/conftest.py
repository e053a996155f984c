"""The page's tests run in Chromium, or with GRAPHTAG_TEST_BROWSER=firefox in Firefox (see docs/page.md)."""

import json
import os
import shutil
from contextlib import ExitStack
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from graphtag.web.server import running
from tests.support import chromium

PATIENCE_MS = 90_000


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=PATIENCE_MS)
    program = None if os.environ.get("GRAPHTAG_TEST_BROWSER") == "firefox" else chromium()
    with sync_playwright() as playwright:
        if program:
            yield playwright.chromium.launch(executable_path=program)
        else:
            path = shutil.which("firefox-esr") or shutil.which("firefox")
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=path)


@pytest.fixture
def open_tab(browser):
    """Yield a function that opens a link at a view. A script error or a policy violation fails the test."""
    faults = []
    with browser.new_context() as context:

        def open_tab(link, view=None):
            page = context.new_page()
            page.set_default_timeout(PATIENCE_MS)
            origin = link.partition("#")[0]  # Firefox reports what it keeps from other pages as errors.
            page.on("pageerror", lambda error: page.url.startswith(origin) and faults.append(error.stack))
            page.on(
                "console", lambda message: "Content Security" in message.text and faults.append(message.text)
            )
            page.goto(link + (f"/{view}" if view else ""))
            return page

        yield open_tab
    assert not faults


@pytest.fixture
def visit(open_tab):
    """Yield a function that serves a library and opens its page."""
    with ExitStack() as stack:

        def visit(library, view=None, folders=()):
            page = open_tab(stack.enter_context(running(library, folders=folders)), view)
            return stack.enter_context(page)

        yield visit


@pytest.fixture
def _undo_changes(examples):
    """Undo what a test has done to the shared library."""
    before = len(examples.history())
    yield
    for change in reversed(examples.history()[before:]):
        if not change.undone:
            examples.revert(change)


class Client:
    """A client for plain requests to a page that the test serves, by default with its token."""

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
