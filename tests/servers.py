"""A throwaway PostgreSQL and a real Chroma server, on loopback, for the tests that run on both back ends."""

import atexit
import os
import shutil
import signal
import socket
import subprocess
import sys
import tempfile
import time
import uuid
from functools import cache
from pathlib import Path

import chromadb
import httpx
import psycopg
import pytest


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def eventually(check, seconds=90):
    deadline = time.monotonic() + seconds
    while not (outcome := check()):
        assert time.monotonic() < deadline, "It never happened"
        time.sleep(0.05)
    return outcome


class Daemon:
    stop_signal = signal.SIGTERM

    def __init__(self):
        self.folder, self.port, self._process = Path(tempfile.mkdtemp(prefix="research-test-")), free_port(), None
        atexit.register(shutil.rmtree, self.folder, ignore_errors=True)
        atexit.register(self.stop)

    def start(self):
        if self._process is None:
            with (self.folder / "log").open("ab") as log:
                self._process = self._launch(stdout=log, stderr=log, cwd=self.folder)
            eventually(lambda: self._process.poll() is not None or self._answers())
            assert self._process.poll() is None, (self.folder / "log").read_text()
        return self

    def stop(self):
        if self._process:
            self._process.send_signal(self.stop_signal)
            self._process.wait()
        self._process = None


class Postgres(Daemon):
    stop_signal = signal.SIGINT  # it doesn't wait for clients

    def __init__(self, programs):
        super().__init__()
        self._programs = programs
        self._user = "postgres" if os.geteuid() == 0 else None  # it refuses to run as root
        if self._user:
            shutil.chown(self.folder, self._user)
        locale = "en_US.UTF-8" if sys.platform == "darwin" else "C.UTF-8"
        initdb = [programs / "initdb", "data", "-U", "postgres", "-A", "trust", "--no-sync", f"--locale={locale}"]
        subprocess.run(initdb, user=self._user, cwd=self.folder, check=True, capture_output=True)

    def new_database(self):
        """Owned by an ordinary role, as on a managed host."""
        name = f"test_{uuid.uuid4().hex}"
        with self._connect() as connection:
            connection.execute(f"CREATE ROLE {name} LOGIN")
            connection.execute(f"CREATE DATABASE {name} OWNER {name}")
        return f"postgresql://{name}:unchecked-password@127.0.0.1:{self.port}/{name}"

    def _launch(self, **options):
        settings = ["-D", "data", "-h", "127.0.0.1", "-p", str(self.port), "-k", "", "-F", "-c", "timezone=Asia/Tokyo"]
        return subprocess.Popen([self._programs / "postgres", *settings], user=self._user, **options)

    def _connect(self):
        return psycopg.connect(host="127.0.0.1", port=self.port, user="postgres", autocommit=True)

    def _answers(self):
        try:
            self._connect().close()
        except psycopg.OperationalError:
            return False
        return True


class ChromaServer(Daemon):
    @property
    def url(self):
        return f"http://127.0.0.1:{self.port}"

    def lose_data(self):
        self.stop()
        shutil.rmtree(self.folder / "data")
        self.start()

    def count(self):
        with chromadb.HttpClient("127.0.0.1", self.port) as client:
            return sum(collection.count() for collection in client.list_collections())

    def _launch(self, **options):
        chroma = Path(sys.executable).with_name("chroma")
        return subprocess.Popen(
            [chroma, "run", "--path", "data", "--host", "127.0.0.1", "--port", str(self.port)], **options
        )

    def _answers(self):
        try:
            return httpx.get(f"{self.url}/api/v2/heartbeat", trust_env=False).is_success
        except httpx.TransportError:
            return False


@cache
def _postgres():
    found = shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None)
    if not found or sys.platform == "win32":
        (pytest.fail if os.environ.get("CI") else pytest.skip)("These tests need PostgreSQL's initdb on PATH.")
    return Postgres(Path(found).resolve().parent)


_chroma = cache(ChromaServer)


def postgres():
    """One for the whole session. It is started again if a test has stopped it."""
    return _postgres().start()


def chroma():
    return _chroma().start()


def on_servers():
    """Settings for an empty database. Opening it empties the Chroma server too."""
    return {"research_database_url": postgres().new_database(), "research_chroma_url": chroma().url}


@pytest.fixture(params=["sqlite", "postgres"])
def storage(request):
    """Import it into a test module, whose tests then run on both back ends."""
    return on_servers() if request.param == "postgres" else {}
