"""Times answers on the paced web, beside GPT Researcher and Local Deep Research.

python -m benchmarks.speed OFFLINE_WEB.py DATA_DIR [--gptr PYTHON] [--ldr PYTHON] [--offset N] [--embedded]

Ours goes through a server's API, and the peers are called as libraries. Each mode first answers one untimed question.
Our store starts with unrelated abstracts, and what a question added is deleted before the next.
"""

import argparse
import json
import statistics
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import httpx

from benchmarks.data import Row, read_jsonl
from benchmarks.peers import process, script
from benchmarks.scripted import arguments, spaced_questions, start_web
from benchmarks.timing import show_row
from tests.interfaces.conftest import environment, serving

PEER_MODES = {"gptr": ("quick_search", "report"), "ldr": ("quick_summary", "agent")}
COLUMNS = {
    "first_text": "first text, s",
    "seconds": "whole, s",
    "model_calls": "model calls",
    "prompt_tokens": "prompt tokens",
    "searches": "searches",
    "page_fetches": "pages fetched",
    "pages_read": "pages read",  # also those whose text came with the search results
}
UNRELATED_ABSTRACTS = 100
SETTLE_SECONDS = 0.4
PEER_REPLY_TOKENS = 160


def ask(api: httpx.Client, mode: str, question: str) -> Row:
    started, first_text = time.perf_counter(), None
    run = api.post("/runs", json={"question": question, "mode": mode}).raise_for_status().json()["id"]
    with api.stream("GET", f"/runs/{run}/events", timeout=900) as stream:
        for line in (line for line in stream.iter_lines() if line.startswith("data: ")):
            event, seconds = json.loads(line.removeprefix("data: ")), time.perf_counter() - started
            if event["type"] == "tool_call":  # the draft before it is void
                first_text = None
            elif event["type"] == "text_delta" and event["part"] == "answer" and event["text"].strip():
                first_text = first_text or seconds
    result = event["result"]
    if result["status"] == "failed":
        raise RuntimeError(f"{question}: {result['error']}")
    usage = result["usage"]  # the web's meter overrides these, but never sees the embedded model
    counts = {name: usage[name] for name in ("model_calls", "prompt_tokens")} | {"pages_read": usage["pages_fetched"]}
    return result | counts | {"seconds": seconds, "first_text": first_text or seconds}


def metered(web: Any, row: Row, answer: Callable[[str], Row], paced: bool = True) -> Row:
    web.asked, web.paced = row, paced
    web.meter.clear()
    web.hurry.clear()
    reply = answer(row["question"])
    web.hurry.set()  # a slow page that was left behind arrives now, and not during the next question
    return dict.fromkeys(("model_calls", "prompt_tokens", "searches", "page_fetches"), 0) | reply | web.meter


def show_medians(label: str, runs: list[Row]) -> None:
    columns = [[run[name] for run in runs if run.get(name) is not None] for name in COLUMNS]
    show_row(label, [f"{round(statistics.median(values), 2):g}" if values else "-" for values in columns])


def show_ours(label: str, runs: list[Row]) -> None:
    show_medians(label, runs)
    verdicts = [claim["verdict"] for run in runs for claim in run["claims"]]
    stored = sum(any(source["origin"] == "memory" for source in run["sources"]) for run in runs)
    print(
        f"  of {len(runs)}: {sum(run['searches'] > 0 for run in runs)} searched, {stored} cited the store; "
        f"{verdicts.count('supported')} of {len(verdicts)} claims supported; "
        f"slowest {max(run['seconds'] for run in runs):.2f} s"
    )


@contextmanager
def seeded_server(web: Any, data: Path, **settings: str) -> Iterator[httpx.Client]:
    """An empty store would spare each question its first look."""
    abstracts = read_jsonl(data / "scifact" / "corpus.jsonl")[:UNRELATED_ABSTRACTS]
    with TemporaryDirectory() as scratch, serving(environment(web, Path(scratch) / "data", **settings)) as server:
        text = "\n\n".join(row["text"] for row in abstracts)
        server.api.post("/knowledge", json={"title": "Abstracts", "text": text}).raise_for_status()
        yield server.api


def settle(api: httpx.Client) -> None:
    time.sleep(SETTLE_SECONDS)
    api.post("/knowledge/index").raise_for_status()


def forget(api: httpx.Client) -> None:
    for conversation in api.get("/conversations").json():
        api.delete(f"/conversations/{conversation['id']}").raise_for_status()
    while pages := api.get("/knowledge", params={"kinds": "web"}).raise_for_status().json()["sources"]:
        for page in pages:
            api.delete(f"/knowledge/{page['id']}").raise_for_status()


def time_ours(options: argparse.Namespace, rows: list[Row], mode: str) -> None:
    """A server for each mode, since a server reuses its recent searches."""
    web, new, known = start_web(options), [], []
    with seeded_server(
        web,
        options.data,
        **({"research_model": "local:HuggingFaceTB/SmolLM2-1.7B-Instruct"} if options.embedded else {}),
    ) as api:
        for number, row in enumerate(rows):
            new.append(metered(web, row, partial(ask, api, mode), paced=number > 0))
            settle(api)
            if mode == "auto" and not options.embedded:
                known.append(metered(web, row, partial(ask, api, mode), paced=number > 0))
            forget(api)
    show_ours(f"{mode}, new question", new[1:])
    if known:
        show_ours(f"{mode}, known topic", known[1:])


def relay(web: Any, url: str, model: str) -> None:
    record = web.record

    def rewrite(request: Row) -> int:
        request.pop("max_completion_tokens", None)
        request.pop("reasoning_effort", None)
        request.update(model=model, max_tokens=PEER_REPLY_TOKENS, temperature=0)
        return record(request)

    web.record, web.model_url = rewrite, url


def time_peer(options: argparse.Namespace, rows: list[Row], peer: str) -> dict[str, list[Row]]:
    web = start_web(options, script.reply)
    if options.embedded:
        relay(web, options.model_url, options.served_model)
    by_mode = {}
    with process.running(getattr(options, peer), peer, web.url) as ask_peer:
        for mode in PEER_MODES[peer][: 1 if options.embedded else None]:
            runs = [metered(web, row, partial(ask_peer, mode), paced=number > 0) for number, row in enumerate(rows)]
            for run in runs:  # a peer that fails may say so in its answer, and quickly
                if not (
                    run["searches"] and run["answer"] and (options.embedded or script.ANSWER[:60] in run["answer"])
                ):
                    raise RuntimeError(f"{peer} {mode} did not search and answer: {run}")
            by_mode[f"{peer.upper()} {mode}"] = runs[1:]
    return by_mode


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=10)
    parser.add_argument("--offset", type=int, default=0, help="take the questions this many rows further on")
    parser.add_argument("--gptr", type=Path, metavar="PYTHON", help="an interpreter that has gpt-researcher")
    parser.add_argument("--ldr", type=Path, metavar="PYTHON", help="an interpreter that has local-deep-research")
    parser.add_argument("--in-turn", action="store_true", help="run the two peers one after the other, not at once")
    parser.add_argument("--embedded", action="store_true", help="our embedded model, against GPTR's quick mode")
    parser.add_argument("--model-url", default="http://127.0.0.1:11434/v1", help="where GPTR gets the same model")
    parser.add_argument("--served-model", default="smollm2", help="its name there")
    options = parser.parse_args()
    warm_up = spaced_questions(options.data, 1, options.offset - 1)
    rows = warm_up + spaced_questions(options.data, options.count, options.offset)

    show_row(f"medians of {options.count}", COLUMNS.values())
    for mode in ("auto",) if options.embedded else ("quick", "auto"):
        time_ours(options, rows, mode)
    peers = [peer for peer in (("gptr",) if options.embedded else PEER_MODES) if getattr(options, peer)]
    with ThreadPoolExecutor(1 if options.in_turn else 2) as pool:  # each has its own web, and mostly waits for it
        for by_mode in pool.map(partial(time_peer, options, rows), peers):
            for label, runs in by_mode.items():
                show_medians(label, runs)


if __name__ == "__main__":
    main()
