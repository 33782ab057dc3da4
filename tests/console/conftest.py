import http.client
import json
import os
import shutil
import subprocess
import sys
from contextlib import ExitStack
from typing import NamedTuple
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from helpers.live import PATIENCE_S

CHROMIUM = os.environ.get("CHROMIUM") or shutil.which("chromium")
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


class Answer(NamedTuple):
    status: int
    headers: http.client.HTTPMessage
    body: bytes

    @property
    def json(self):
        return json.loads(self.body)


class Console:
    """A `pitwatch console` process on a free loopback port."""

    def __init__(self, site, port=0, tls=None):
        self._tls = tls
        self.process = subprocess.Popen(
            [sys.executable, "-m", "pitwatch", "console", site, "--port", str(port)],
            stdout=subprocess.PIPE,
            text=True,
        )
        self.url = self.process.stdout.readline().strip()
        self.port = port or urlsplit(self.url).port

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()

    def ask(self, path, body=None, **headers):
        """A body makes it a POST, from the console's own page unless `origin` says otherwise."""
        if self._tls:
            link = http.client.HTTPSConnection("127.0.0.1", self.port, context=self._tls)
        else:
            link = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        if body is not None:
            headers = {"origin": self.url.rstrip("/")} | headers
            body = body if isinstance(body, bytes) else json.dumps(body)
        sent = {name.replace("_", "-"): value for name, value in headers.items() if value}
        link.request("GET" if body is None else "POST", path, body, sent)
        response = link.getresponse()
        answer = Answer(response.status, response.headers, response.read())
        link.close()
        return answer


@pytest.fixture
def console():
    with ExitStack() as stack:
        yield lambda site, **options: stack.enter_context(Console(site, **options))


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        message = "Chromium is needed: apt-get install chromium, or name it in $CHROMIUM"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
    expect.set_options(timeout=PATIENCE_S * 1000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=OFFLINE)


@pytest.fixture
def page(browser):
    """In a zone that is not the site's. A script error or a breach of policy fails the test."""
    context = browser.new_context(viewport={"width": 1600, "height": 900}, timezone_id="UTC")
    page, errors = context.new_page(), []
    page.on("pageerror", lambda error: errors.append(error.stack))
    page.on("console", lambda line: "Policy" in line.text and errors.append(line.text))
    yield page
    context.close()
    assert not errors
