"""A loopback server for the reference services, whose replies can depend on the request or change from try to try."""

import json
import socket
import struct
import threading
import time
from dataclasses import dataclass
from email.message import Message
from http.server import ThreadingHTTPServer
from urllib.parse import parse_qsl, unquote, urlsplit

import pytest

from tests.stand_in import Handler, Raw

RESET = object()  # in place of a reply: take the request, and reset the connection


@dataclass
class Request:
    path: str
    params: dict
    headers: Message
    body: bytes
    at: float

    @property
    def json(self):
        return json.loads(self.body)

    @property
    def form(self):
        return dict(parse_qsl(self.body.decode()))


class Services(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), ServiceHandler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.routes = {}  # path -> Raw, dict, RESET, a function of the request, or a list whose last one repeats
        self.requests = []
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def handle_error(self, request, client_address):
        pass  # clients hang up on purpose

    def received(self, path):
        return [request for request in self.requests if request.path == path]


class ServiceHandler(Handler):
    def do_GET(self):
        url, body = urlsplit(self.path), self.rfile.read(int(self.headers.get("Content-Length", 0)))
        request = Request(unquote(url.path), dict(parse_qsl(url.query)), self.headers, body, time.monotonic())
        self.server.requests.append(request)
        reply = self.server.routes.get(request.path, Raw(status=404))
        if isinstance(reply, list):
            reply = reply.pop(0) if len(reply) > 1 else reply[0]
        reply = reply(request) if callable(reply) else reply
        if reply is RESET:
            self.connection.setsockopt(socket.SOL_SOCKET, socket.SO_LINGER, struct.pack("ii", 1, 0))
            self.connection.close()
        else:
            self.send(reply if isinstance(reply, Raw) else Raw(reply))

    do_POST = do_GET


@pytest.fixture
def services(monkeypatch):
    monkeypatch.setattr("research.web.retries.PAUSES", (0.01, 0.01))
    server = Services()
    yield server
    server.shutdown()
    server.server_close()
