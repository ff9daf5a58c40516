"""Options, loopback services and scoring shared by the model-labelled evaluation sets in `cases/`."""

import argparse
import json
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from decimal import Decimal
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from unittest.mock import patch

from benchmarks.data import Row
from research.assistant import Assistant
from research.cli.evaluation import holds
from research.errors import ServiceError
from research.events import Finished, ToolCall
from research.installation import Installation
from research.results import Result
from research.settings import EMBEDDED_MODEL, Settings
from research.web.fetcher import Fetcher
from research.web.gmail_grant import READ, SEND, Grant
from tests.conftest import loopback_settings
from tests.stand_in import StandIn, answer

CASES_DIRECTORY = Path(__file__).with_name("cases")
MAX_LISTED = 1000
CITATION_OR_DATE = re.compile(r"\[\d+(?:, ?\d+)*\]|\d{4}-\d\d-\d\d")
NUMBER = re.compile(
    r"(?<![\w.,])(\d{1,3}(?:[ '’\u00a0\u202f]\d{3})+(?!\d)(?:[.,]\d+)?|\d+(?:[.,]\d+)*)"
    r"(?:\s?(k|thousand|m|mio|million)\b)?",
    re.IGNORECASE,
)
MULTIPLIERS = {"k": 10**3, "thousand": 10**3, "m": 10**6, "mio": 10**6, "million": 10**6}
NUMBER_WORDS = {"five": 5, "six": 6, "seven": 7, "eight": 8, "nine": 9, "ten": 10, "eleven": 11, "twelve": 12}


def build_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--split", choices=("development", "test"), default="development")
    parser.add_argument("--model", default=EMBEDDED_MODEL, help="openai:scripted checks the runner without a model")
    parser.add_argument("--limit", type=int, metavar="N", help="run only the first N selected cases")
    parser.add_argument("--only", nargs="+", default=[], metavar="INDEX", help="zero-based indexes, such as 0,3,7")
    return parser


def load_split(name: str, split: str) -> Row:
    return json.loads((CASES_DIRECTORY / f"{name}.{split}.json").read_text(encoding="utf-8"))


def select_cases(cases: Sequence[Row], options: argparse.Namespace) -> list[tuple[int, Row]]:
    """Apply --only and --limit. Each case keeps its index in the full set."""
    indexes = " ".join(options.only).replace(",", " ").split() or [str(index) for index in range(len(cases))]
    if invalid := [index for index in indexes if not index.isdecimal() or int(index) >= len(cases)]:
        raise SystemExit(f"--only takes indexes from 0 to {len(cases) - 1}, not {', '.join(invalid)}.")
    return [(int(index), cases[int(index)]) for index in indexes][: options.limit]


@contextmanager
def open_assistant(model: str) -> Iterator[tuple[Assistant, StandIn]]:
    """One installation, so `model` loads once. Every service is on loopback, and no other URL is fetched."""
    web, fetch = StandIn(), Fetcher.fetch
    web.replies = [answer("This is the scripted reply.")]

    async def fetch_loopback(fetcher: Fetcher, address: str) -> Any:
        if not str(address).startswith(f"{web.url}/"):
            raise ServiceError(f"{address} is not on the loopback web, so it was not fetched.")
        return await fetch(fetcher, address)

    try:
        with TemporaryDirectory() as directory, patch.object(Fetcher, "fetch", fetch_loopback):
            settings = Settings(**loopback_settings(web, Path(directory)) | {"research_model": model})
            client = {"client_id": "", "client_secret": "", "refresh_token": "", "token_uri": f"{web.url}/token"}
            Grant(**client, scopes=(READ, SEND)).store(Path(directory))
            with Installation(settings) as installation:
                yield Assistant(installation), web
    finally:
        web.shutdown()


def clear_state(assistant: Assistant) -> None:
    """Delete conversations, recalled exchanges, sources and cached searches, so that cases are independent."""
    for conversation in assistant.conversations.find("", MAX_LISTED):
        assistant.delete_conversation(conversation.id)
    assistant.memory.forget()
    assistant.knowledge.delete([source.id for source in assistant.sources.newest(MAX_LISTED)])


def run_question(assistant: Assistant, question: str, **options: Any) -> tuple[Result, list[ToolCall]]:
    events = list(assistant.ask(question, **options))
    result = next(event.result for event in events if isinstance(event, Finished))
    return result, [event for event in events if isinstance(event, ToolCall)]


def parse_numbers(text: str) -> Iterator[tuple[Decimal, int]]:
    """Yield (number, multiplier) for each reading with a decimal point or a decimal comma."""
    for digits, suffix in NUMBER.findall(CITATION_OR_DATE.sub(" ", text)):
        compact = re.sub(r"[^\d.,]", "", digits)
        for group, point in (",.", ".,"):
            if re.fullmatch(rf"(\d+|[1-9]\d{{0,2}}([{group}]\d{{3}})+)([{point}]\d+)?", compact):
                number = Decimal(compact.replace(group, "").replace(point, "."))
                yield number, 1
                if suffix:
                    yield number, MULTIPLIERS[suffix.lower()]
    for word in NUMBER_WORDS.keys() & set(re.findall(r"[\w-]+", text.lower())):
        yield Decimal(NUMBER_WORDS[word]), 1


def contains_number(text: str, expected: float, allow_rounding: bool = True) -> bool:
    """Ignores the sign. Rounding must keep 2 significant digits, or 3 where zeros replace digits (152,000)."""
    target = abs(Decimal(str(round(expected, 9))))
    for number, multiplier in parse_numbers(text):
        error = abs(number - target / multiplier)
        if error == 0:
            return True
        for form, min_digits in ((number, 2), (number.normalize(), 3)) if allow_rounding else ():
            _, digits, exponent = form.as_tuple()
            is_precise = len(digits) >= min_digits and (form is number or number >= 10_000)
            if is_precise and error <= Decimal(10) ** int(exponent) / 2:
                return True
    return False


def contains_value(text: str, expected: str | float, allow_rounding: bool = True) -> bool:
    if isinstance(expected, str):
        return holds(text, [expected])
    return contains_number(text, expected, allow_rounding)


def format_calls(calls: Sequence[ToolCall]) -> str:
    return "; ".join(f"{call.tool}({json.dumps(call.arguments, ensure_ascii=False)})" for call in calls) or "none"


def format_answer(result: Result) -> str:
    return result.answer if result.status == "answered" else f"({result.status}) {result.error or result.answer}"


def print_case(index: int, is_right: bool, seconds: float, *fields: str) -> None:
    line = " | ".join(" ".join(field.split()) for field in fields if field)
    print(f"{index:>2} {'right' if is_right else 'WRONG'} {seconds:5.1f} s | {line}", flush=True)
