"""A small web on loopback: pages, Tavily's search, and scripted OpenAI and Gemini models."""

import html
import json
import re
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import quote, unquote, urlsplit


@dataclass
class Raw:
    """A response sent exactly as given."""

    body: bytes | str | dict = b""
    status: int = 200
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Slow:
    """A model reply that sends `start`, then waits for the stand-in's `release` before it sends `rest`."""

    start: str
    rest: str = ""


def act(tool, thought="I should look.", **arguments):
    return f"Thought: {thought}\nAction: {tool}\nAction Input: {json.dumps(arguments)}"


def answer(text):
    return f"Thought: That is enough.\nAnswer: {text}"


class StandIn(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Handler)
        self.host = f"127.0.0.1:{self.server_port}"
        self.url = f"http://{self.host}"
        self.release = threading.Event()
        self.reset()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def reset(self):
        self.articles = {}  # title -> text; searched, and served as HTML
        self.routes = {}  # path -> Raw; wins over everything else
        self.replies = []  # text, Slow, Raw, or a function of the prompt; the last one repeats
        self.send_page_text = False
        self.requests = []
        self.release.clear()

    def handle_error(self, request, client_address):
        pass  # clients hang up on purpose

    def link(self, title):
        return f"{self.url}/wiki/{quote(title, safe='')}"

    def received(self, part):
        return [request for request in self.requests if part in request["path"]]

    @property
    def prompts(self):
        return [request["prompt"] for request in self.requests if "prompt" in request]

    def search(self, query):
        words = set(re.findall(r"\w{4,}", query.lower()))
        shared = {t: len(words & set(re.findall(r"\w+", f"{t} {text}".lower()))) for t, text in self.articles.items()}
        return [
            {
                "title": title,
                "url": self.link(title),
                "content": self.articles[title][:120],
                "score": 0.5,
                "raw_content": self.articles[title] if self.send_page_text else None,
            }
            for title in sorted(filter(shared.get, shared), key=shared.get, reverse=True)[:8]
        ]


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        web, path = self.server, unquote(urlsplit(self.path).path)
        web.requests.append({"path": self.path, "headers": self.headers})
        title = path.removeprefix("/wiki/")
        if path in web.routes:
            self.send(web.routes[path])
        elif title in web.articles:
            body = "".join(f"<p>{html.escape(part)}</p>" for part in web.articles[title].split("\n\n"))
            page = (
                f"<html><head><title>{html.escape(title)}</title></head><body><article>{body}</article></body></html>"
            )
            self.send(Raw(page, headers={"Content-Type": "text/html; charset=utf-8"}))
        else:
            self.send(Raw(status=404))

    def do_POST(self):
        web = self.server
        sent = self.rfile.read(int(self.headers["Content-Length"]))
        body = sent if "urlencoded" in self.headers["Content-Type"] else json.loads(sent)
        web.requests.append(request := {"path": self.path, "headers": self.headers, "body": body})
        if self.path in web.routes:
            return self.send(web.routes[self.path])
        if self.path == "/search":
            return self.send(Raw({"query": body["query"], "results": web.search(body["query"])}))
        gemini = ":streamGenerateContent" in self.path
        if gemini:
            turns = [body["systemInstruction"], *body["contents"]]
            request["prompt"] = "\n".join(part["text"] for turn in turns for part in turn["parts"])
        else:
            request["prompt"] = "\n".join(message["content"] for message in body["messages"])
        reply = web.replies.pop(0) if len(web.replies) > 1 else web.replies[0]
        reply = reply(request["prompt"]) if callable(reply) else reply
        return self.send(reply) if isinstance(reply, Raw) else self.stream(reply, gemini_chunk if gemini else chunk)

    def send(self, raw):
        time.sleep(raw.delay)
        body, headers = raw.body, raw.headers
        if isinstance(body, dict):
            body, headers = json.dumps(body), {"Content-Type": "application/json"} | headers
        body = body.encode() if isinstance(body, str) else body
        self.send_response(raw.status)
        for name, value in ({"Content-Length": len(body)} | headers).items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)

    def stream(self, reply, wrap):
        self.send_response(200)
        self.send_header("Content-Type", "text/event-stream")
        self.end_headers()
        for index, text in enumerate([reply.start, reply.rest] if isinstance(reply, Slow) else [reply]):
            if index:
                self.server.release.wait(60)
            for start in range(0, len(text), 7):
                self.wfile.write(frames(wrap(text[start : start + 7])).encode())
        self.wfile.write((frames(wrap("", "stop")) + "data: [DONE]\n\n" * (wrap is chunk)).encode())


def frames(*chunks):
    return "".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks)


def streamed(*chunks):
    return Raw(frames(*chunks), headers={"Content-Type": "text/event-stream"})


def chunk(text, finish=None):
    usage = {"prompt_tokens": 100, "completion_tokens": 10, "total_tokens": 110} if finish else None
    choice = {"index": 0, "delta": {"role": "assistant", "content": text}, "finish_reason": finish}
    return {
        "id": "1",
        "object": "chat.completion.chunk",
        "created": 0,
        "model": "m",
        "choices": [choice],
        "usage": usage,
    }


def gemini_chunk(text, finish=None):
    candidate = {"content": {"role": "model", "parts": [{"text": text}]}} if text else {}
    if not finish:
        return {"candidates": [candidate]}
    usage = {"promptTokenCount": 100, "candidatesTokenCount": 10, "thoughtsTokenCount": 5}
    return {"candidates": [candidate | {"finishReason": finish.upper()}], "usageMetadata": usage}
