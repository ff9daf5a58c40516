"""Asks one server process many questions at once, and checks that each answer rests on its own evidence.

python -m benchmarks.load OFFLINE_WEB.py DATA_DIR/hotpotqa [--runs 50] [--postgres]

The web is paced, and the model is scripted: it searches, then quotes the first passage in its prompt.
"""

import argparse
import json
import re
import runpy
import statistics
import sys
import time
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from urllib.parse import unquote

import httpx

from benchmarks.data import Row, read_jsonl
from research.citations.evidence import as_data
from tests.interfaces.conftest import environment, serving
from tests.servers import on_servers
from tests.stand_in import act, answer

PASSAGE = re.compile(r"^\[(\d+)\] .*? \((?:fetched|published) [\d-]+\): (.+)$", re.MULTILINE)
PROBE_SECONDS = 0.05


@dataclass
class Asked:
    question: str
    events: list[Row]
    started: float
    ended: float


class Script:
    """It knows nothing but the prompt in hand, and notes what it saw for each question."""

    def __init__(self, questions: list[str]) -> None:
        self.questions = questions
        self.quoted: dict[str, str] = {}

    def reply(self, request: Row) -> str:
        prompt = "\n".join(message["content"] for message in request["messages"])
        question = max(self.questions, key=prompt.rfind)  # recalled questions come before the run's own
        if "Action: search_web" not in prompt or not (passage := PASSAGE.search(prompt.rpartition("Observation:")[2])):
            return act("search_web", query=question)
        self.quoted[question] = passage[2]
        return answer(f"{' '.join(passage[2].split()[:25]).rstrip('.')} [{passage[1]}].")


def ask(api: httpx.Client, question: str) -> Asked:
    run = api.post("/runs", json={"question": question}).raise_for_status().json()["id"]
    started = time.monotonic()
    with api.stream("GET", f"/runs/{run}/events", timeout=900) as stream:
        events = [json.loads(line.removeprefix("data: ")) for line in stream.iter_lines() if line.startswith("data: ")]
    return Asked(question, events, started, time.monotonic())


def probe(url: str, stop: Path) -> list[float]:
    """In a process of its own, so that only the server's delays count."""
    seconds = []
    with httpx.Client(timeout=60, trust_env=False) as client:
        while not stop.exists():
            seconds.append(client.get(f"{url}/api/health").raise_for_status().elapsed.total_seconds())
            time.sleep(PROBE_SECONDS)
    return seconds


def errors(asked: Asked) -> list[str]:
    result = asked.events[-1]["result"]
    failed = [event["message"] for event in asked.events if event["type"] == "tool_result" and event["failed"]]
    return failed + ([] if result["status"] == "answered" else [f"{result['status']}: {result['error']}"])


def mix_ups(asked: Asked, script: Script, web: Any) -> list[str]:
    result = asked.events[-1]["result"]
    calls = [event for event in asked.events if event["type"] == "tool_call"]
    found = [event for event in asked.events if event["type"] == "tool_result" and event["tool"] == "search_web"]
    hits = {unquote(hit["url"]) for hit in web.search(asked.question, 20, False)}
    evidence = [item["passage"] for event in found for item in event["evidence"]]
    pages = {unquote(web.link(title)): as_data(f"{title} {text}") for title, text in web.pages.items()}
    checks = {
        "another question": {result["question"], *(call["arguments"]["query"] for call in calls)} == {asked.question},
        "a page that its search didn't find": all(unquote(passage["url"]) in hits for passage in evidence),
        "a passage under another page's address": all(
            as_data(passage["text"])[:60] in pages.get(unquote(passage["url"]), "") for passage in evidence
        ),
        "a citation of another passage than the model saw": [as_data(source["passage"]) for source in result["sources"]]
        == [script.quoted.get(asked.question)],
    }
    return [fault for fault, holds in checks.items() if not holds]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("offline_web", type=Path)
    parser.add_argument("data", type=Path, help="a folder with corpus.jsonl and questions.jsonl")
    parser.add_argument("--runs", type=int, default=50)
    parser.add_argument("--postgres", action="store_true", help="on a throwaway PostgreSQL and Chroma server")
    options = parser.parse_args()

    rows = read_jsonl(options.data / "questions.jsonl")[: options.runs]
    script = Script([" ".join(row["question"].split()) for row in rows])
    offline_web = runpy.run_path(str(options.offline_web))["OfflineWeb"]
    web = offline_web(read_jsonl(options.data / "corpus.jsonl"), paced=True).start()
    web.complete, web.host = script.reply, web.url.removeprefix("http://")
    with (
        TemporaryDirectory() as scratch,
        serving(environment(web, Path(scratch) / "data", **(on_servers() if options.postgres else {}))) as server,
        ProcessPoolExecutor(1, get_context("spawn")) as prober,
        ThreadPoolExecutor(len(rows)) as users,
    ):
        (stop := Path(scratch) / "stop").touch()
        prober.submit(probe, server.url, stop).result()  # starts its process
        stop.unlink()
        probing = prober.submit(probe, server.url, stop)
        try:
            runs = list(users.map(lambda question: ask(server.api, question), script.questions))
        finally:
            stop.touch()
        health = probing.result()

    web.paced = False
    failed = {run.question: faults for run in runs if (faults := errors(run))}
    mixed = {
        run.question: faults for run in runs if run.question not in failed and (faults := mix_ups(run, script, web))
    }
    for question, faults in (failed | mixed).items():
        print(f"{question}: {'; '.join(faults)}")
    at_once = max(sum(other.started <= run.started < other.ended for other in runs) for run in runs)
    waits = [run.ended - run.started for run in runs]
    print(f"{len(runs)} runs, {at_once} at once: {len(failed)} with an error, {len(mixed)} with mixed-up evidence")
    print(f"a run: median {statistics.median(waits):.1f} s, slowest {max(waits):.1f} s")
    print(
        f"/api/health: median {statistics.median(health) * 1000:.0f} ms, "
        f"p95 {statistics.quantiles(health, n=20)[-1] * 1000:.0f} ms, "
        f"slowest {max(health) * 1000:.0f} ms, of {len(health)} requests"
    )
    sys.exit(bool(failed or mixed))


if __name__ == "__main__":
    main()
