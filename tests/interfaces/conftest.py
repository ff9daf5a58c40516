"""A real server in its own process, and Chromium."""

import os
import shutil
import socket
import subprocess
import sys
import time
from contextlib import contextmanager

import httpx
import pytest
from playwright.sync_api import expect, sync_playwright

from tests.conftest import loopback_settings

RESEARCH = [sys.executable, "-m", "research.cli.main"]
QUIET_CHROMIUM = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]


def environment(web, folder, **changes):
    settings = {name.upper(): str(value) for name, value in (loopback_settings(web, folder) | changes).items()}
    return os.environ | settings | {"STREAMLIT_SERVER_HEADLESS": "true"}


def research(env, *arguments, **options):
    """Run from the data folder's parent, where there is no developer's .env."""
    cwd = os.path.dirname(env["RESEARCH_DATA_DIR"])  # noqa: PTH120
    command = [*RESEARCH, *map(str, arguments)]
    return subprocess.run(command, env=env, cwd=cwd, capture_output=True, text=True, input="", timeout=300, **options)


class Server:
    def __init__(self, env):
        with socket.socket() as probe:
            probe.bind(("127.0.0.1", 0))
            port = probe.getsockname()[1]
        self.env, self.url = env, f"http://127.0.0.1:{port}"
        self.api = httpx.Client(base_url=f"{self.url}/api", timeout=120, trust_env=False)
        cwd = os.path.dirname(env["RESEARCH_DATA_DIR"])  # noqa: PTH120
        self.process = subprocess.Popen([*RESEARCH, "serve", "--port", str(port)], env=env, cwd=cwd)

    def wait_until_ready(self):
        deadline = time.monotonic() + 600
        while self.process.poll() is None and time.monotonic() < deadline:
            try:
                if self.api.get("/health").json()["ready"]:
                    return
            except httpx.TransportError:
                pass
            time.sleep(0.1)
        raise AssertionError("The server did not become ready")


@contextmanager
def serving(env):
    server = Server(env)
    try:
        server.wait_until_ready()
        yield server
    finally:
        server.api.close()
        server.process.kill()
        server.process.wait()


@pytest.fixture(scope="package")
def running_server(stand_in, tmp_path_factory):
    with serving(environment(stand_in, tmp_path_factory.mktemp("served") / "data")) as server:
        yield server


@pytest.fixture
def server(running_server, web):
    """The shared server, emptied."""
    api = running_server.api
    for conversation in api.get("/conversations").json():
        api.delete(f"/conversations/{conversation['id']}")
    for source in api.get("/knowledge").json()["sources"]:
        api.delete(f"/knowledge/{source['id']}")
    return running_server


@pytest.fixture(scope="module")
def browser():
    names = ("chromium", "chromium-browser", "google-chrome")
    if not (chromium := next(filter(None, map(shutil.which, names)), None)):
        (pytest.fail if os.environ.get("CI") else pytest.skip)("Browser tests need Chromium on PATH.")
    expect.set_options(timeout=30_000)
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)


@pytest.fixture
def page(browser, server):
    context = browser.new_context(base_url=server.url, viewport={"width": 1200, "height": 850})
    yield context.new_page()
    context.close()
