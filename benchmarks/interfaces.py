"""Times start-up, the chat page, the command line, the citation check, and each feature through each interface.

python -m benchmarks.interfaces OFFLINE_WEB.py DATA_DIR [--only start chat cli check features page]

The web has no waits and the model is scripted, so the times are the product's own.
"""

import json
import os
import time
from argparse import Namespace
from datetime import UTC, datetime
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx
from playwright.sync_api import Browser

from benchmarks.browser import CHAT_BOX, chromium, click_seconds, load_seconds, new_page
from benchmarks.data import Row, read_jsonl
from benchmarks.features import command, time_features
from benchmarks.page_features import time_page_features
from benchmarks.scripted import arguments, spaced_questions, start_web
from benchmarks.timing import seconds_of, show, timed
from research.citations.answer import cite
from research.results import Evidence, Passage
from tests.interfaces.conftest import Server, environment, serving

PARTS = ("start", "chat", "cli", "check", "features", "page")
SERVERS = ({"chat", "cli", "features"}, {"page"})  # each ends on a large table, which is embedded for minutes after
SAMPLES = 10
SENTENCES = 5


def start_seconds(browser: Browser, env: dict[str, str]) -> tuple[float, float, float]:
    """Until the server answers, the page can be used, and the models are loaded."""
    page, started = new_page(browser), time.perf_counter()
    server = Server(env)
    try:
        while not _answers(server):
            time.sleep(0.02)
        listening = time.perf_counter() - started
        usable = listening + load_seconds(page, server.url, CHAT_BOX)
        server.wait_until_ready()
        return listening, usable, time.perf_counter() - started
    finally:
        page.close()
        server.api.close()
        server.process.kill()
        server.process.wait()


def _answers(server: Server) -> bool:
    try:
        return server.api.get("/health").is_success
    except httpx.TransportError:
        if server.process.poll() is not None:
            raise
        return False


def time_start(env: dict[str, str], repeats: int) -> None:
    with chromium() as browser:
        starts = [start_seconds(browser, env) for _ in range(1 + repeats)][1:]  # the first fills the caches
    for label, seconds in zip(
        ("an answering server", "a usable page", "loaded models"), zip(*starts, strict=True), strict=True
    ):
        show(f"start to {label}", seconds)


def converse(server: Server, web: Any, rows: list[Row]) -> str:
    conversation = None
    for row in rows:
        web.asked = row
        asked = {"question": row["question"], "conversation": conversation}
        result = server.api.post("/research", json=asked).raise_for_status().json()
        if result["status"] == "failed":
            raise RuntimeError(result["error"])
        conversation = result["conversation"]
    return conversation


def time_chat(url: str, turns: int) -> None:
    with chromium() as browser:
        page = new_page(browser)
        show(f"opening {turns} turns", [load_seconds(page, url, ".ra-result") for _ in range(3)])
        show("toggling Web", [click_seconds(page.locator(".st-key-web label")) for _ in range(SAMPLES)])
        folds = page.locator("[class*=st-key-steps-]").all()[:-2]  # the last two are drawn already
        show("opening a turn's steps", [click_seconds(fold.locator("summary").first) for fold in folds[-SAMPLES:]])


def time_cli(env: dict[str, str], web: Any, rows: list[Row]) -> None:
    timed("research --help", [partial(command, env, "--help")] * SAMPLES)
    overheads = []
    for row in rows:
        web.asked, started = row, time.perf_counter()
        result = json.loads(command(env, "ask", row["question"], "--json"))
        overheads.append(time.perf_counter() - started - result["usage"]["seconds"])
    show("research ask, over the run itself", overheads)


def time_check(data: Path) -> None:
    """In this process, as no interface checks a whole answer alone. Each sentence is a claim with its own passage."""
    rows = [row for row in read_jsonl(data / "claims" / "factcheck.jsonl") if row["label"] == "supported"]
    rows = list({row["claim"]: row for row in rows}.values())
    groups = [rows[start :: len(rows) // SENTENCES][:SENTENCES] for start in range(1 + 2 * SAMPLES)]
    seconds, about = [], {"title": "A page", "kind": "web", "fetched_at": datetime.now(UTC)}
    for group in groups:
        text = " ".join(f"{row['claim'].rstrip('.')} [{number}]." for number, row in enumerate(group, 1))
        evidence = {
            number: Evidence(number=number, passage=Passage(text=row["passage"], **about), origin="web")
            for number, row in enumerate(group, 1)
        }
        seconds.append(seconds_of(partial(cite, text, evidence, question="What is known?", known_urls=())))
    show("checking a five-sentence answer", seconds[1:])  # the first loads the model


def time_served(parts: set[str], options: Namespace, web: Any, scratch: Path) -> None:
    with serving(environment(web, scratch / "data")) as server:
        if parts != {"cli"}:
            conversation = converse(server, web, spaced_questions(options.data, options.turns))
            server.api.post("/knowledge/index").raise_for_status()
        if "chat" in parts:
            time_chat(f"{server.url}/?conversation={conversation}", options.turns)
        if "cli" in parts:
            time_cli(server.env, web, spaced_questions(options.data, SAMPLES, offset=1))
        if "features" in parts:
            time_features(server, options.data, scratch, conversation, options.repeats)
        if "page" in parts:
            time_page_features(server.url, web, options.data, scratch, options.repeats)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--turns", type=int, default=100)
    parser.add_argument("--repeats", type=int, default=3, help="of a start and of a feature, after the first")
    options = parser.parse_args()
    os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
    web, parts = start_web(options), set(options.only)
    if "check" in parts:
        time_check(options.data)
    if "start" in parts:
        with TemporaryDirectory() as scratch:
            time_start(environment(web, Path(scratch) / "data"), options.repeats)
    for together in SERVERS:
        if parts & together:
            with TemporaryDirectory() as scratch:
                time_served(parts & together, options, web, Path(scratch))


if __name__ == "__main__":
    main()
