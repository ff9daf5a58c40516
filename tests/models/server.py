"""A model server on loopback that sends what it is given, and can cut or stall a stream as real ones do."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict


class ModelServer(ThreadingHTTPServer):
    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.replies = []  # each a Sent, or a function of the request that gives one; the last repeats
        self.requests = []
        self.keep_alive = ""  # sent again and again during a stall
        self.hung_up = threading.Event()
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    @property
    def addresses(self):
        names = ("google_gemini_base_url", "groq_base_url", "anthropic_base_url", "ollama_host")
        return dict.fromkeys(names, self.url) | {"openai_base_url": f"{self.url}/v1"}

    def handle_error(self, request, client_address):
        self.hung_up.set()

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def do_POST(self):
        server = self.server
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        server.requests.append(request := Request(self.path, self.headers, body))
        sent = server.replies.pop(0) if len(server.replies) > 1 else server.replies[0]
        sent = sent(request) if callable(sent) else sent
        self.close_connection = True
        if sent.frames:
            self.send_response(sent.status)
            kind = "text/event-stream" if sent.status == 200 else "application/json"
            fixed = {"Content-Type": kind, "Transfer-Encoding": "chunked", "Connection": "close"}
            for name, value in (fixed | sent.headers).items():
                self.send_header(name, value)
            self.end_headers()
        for frame in sent.frames:
            self.write(frame)
        while sent.then == "stall" and not server.closing.wait(0.02):
            if sent.frames:
                self.write(server.keep_alive)
        if sent.then == "end":
            self.write("")

    def write(self, text):
        self.wfile.write(f"{len(text.encode()):x}\r\n{text}\r\n".encode())
