"""The offline web over HotpotQA and SQuAD, questions for it, and a scripted model that quotes and cites its prompt."""

import argparse
import json
import re
import runpy
import threading
from collections.abc import Callable
from itertools import zip_longest
from pathlib import Path
from typing import Any

from benchmarks.data import Row, read_jsonl
from benchmarks.load import PASSAGE
from research.citations.evidence import as_data
from tests.stand_in import act, answer

SETS = ("hotpotqa", "squad")
ANSWER_CHARS = 280  # 70 tokens by the web's meter
SENTENCE_END = re.compile(r"(?<=[a-z\d)]{2}[.!?]) (?=[A-Z])")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("offline_web", type=Path)
    parser.add_argument("data", type=Path)
    return parser


def spaced_questions(data: Path, count: int, offset: int = 0) -> list[Row]:
    """From each set in turn, evenly spaced. With `offset`, each is that many rows further on."""
    sets = [[row for row in read_jsonl(data / name / "questions.jsonl") if row["answers"]] for name in SETS]
    each = -(-count // len(sets))
    picked = [rows[(n * len(rows) // each + offset) % len(rows)] for n in range(each) for rows in sets]
    return [row | {"question": " ".join(row["question"].split())} for row in picked[:count]]


def prompt_of(request: Row) -> str:
    return "\n".join(str(message.get("content") or "") for message in request["messages"])


def reply(request: Row, asked: Row) -> str:
    """It searches once, unless a page that the question was written from is already in the prompt."""
    prompt = prompt_of(request)
    passages = list(PASSAGE.finditer(prompt.rpartition("Observation:")[2]))
    has_tools = "Action Input: its arguments" in prompt
    is_known = any(f"] {as_data(title)}" in passage[0] for passage in passages for title in asked["titles"])
    if "search_web(" in prompt and not is_known and "Action: search_web" not in prompt:
        return act("search_web", query=asked["question"])
    text = _cited_sentences(passages) or "The passages don't hold the answer."
    return answer(text) if has_tools else text


def _cited_sentences(passages: list[re.Match[str]]) -> str:
    """From the best three passages in turn."""
    cited = [[f"{part.rstrip('.')} [{found[1]}]." for part in SENTENCE_END.split(found[2])] for found in passages[:3]]
    sentences = [sentence for row in zip_longest(*cited) for sentence in row if sentence]
    text = ""
    for sentence in sentences:
        if len(text) + len(sentence) <= ANSWER_CHARS * 1.1:
            text += f" {sentence}"
    return text.strip() or min(sentences, key=len, default="")


def start_web(options: argparse.Namespace, script: Callable[[Row, Row], str] = reply) -> Any:
    """Set its `asked` to each question's row. It waits only if `paced` is true and `hurry` is clear."""
    module = runpy.run_path(str(options.offline_web))

    class Handler(module["Handler"]):
        def send(self, body: Any, *rest: Any, **named: Any) -> None:
            """A reply of the form {"name", "arguments"} goes out as a native tool call."""
            choice = body["choices"][0] if isinstance(body, dict) and "choices" in body else None
            if choice and (content := choice["message"]["content"]).startswith('{"name"'):
                call = {"id": "call", "type": "function", "function": json.loads(content)}
                choice.update(message={"role": "assistant", "tool_calls": [call]}, finish_reason="tool_calls")
            super().send(body, *rest, **named)

    corpus = [row for name in SETS for row in read_jsonl(options.data / name / "corpus.jsonl")]
    web = module["OfflineWeb"](corpus)
    web.RequestHandlerClass, web.host, web.hurry = Handler, web.url.removeprefix("http://"), threading.Event()
    web.complete = lambda request: script(request, web.asked)
    web.wait = lambda seconds: web.paced and web.hurry.wait(seconds)
    return web.start()
