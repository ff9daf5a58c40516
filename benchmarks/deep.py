"""Measures deep research on a small web on loopback, which WEB.py serves from the corpora.

python -m benchmarks.deep speed WEB.py CORPUS.jsonl... [--repeats 5]
python -m benchmarks.deep write WEB.py CORPUS.jsonl... --out FOLDER [--topics TOPIC...]
python -m benchmarks.deep score FOLDER QUESTIONS.jsonl [--sample 50]
"""

import argparse
import random
import re
import runpy
import statistics
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from benchmarks.data import Row, read_jsonl
from research.agent.deep.editing import copied_span
from research.assistant import Assistant
from research.citations.marks import without_marks
from research.cli.evaluation import holds
from research.events import Finished
from research.installation import Installation
from research.results import Claim, Result
from research.settings import EMBEDDED_MODEL, Settings

TOPICS = [
    *("Normans", "Huguenot", "1973 oil crisis", "Packet switching", "Yuan dynasty", "Scottish Parliament"),
    *("Imperialism", "French and Indian War", "Kublai Khan", "Edict of Nantes"),
]
PLAN = [
    "Who were the Normans?",
    "Where did the Normans come from?",
    "How did the Normans conquer England?",
    "What did the Normans do in Italy?",
    "What was Norman architecture like?",
    "What part did the Normans play in the Crusades?",
]
RUN_OF_WORDS = 8


@contextmanager
def fresh_assistant(web: Any, model: str) -> Iterator[Assistant]:
    """With an empty knowledge base, its models loaded, and no way out of loopback."""
    with tempfile.TemporaryDirectory() as folder:
        changes: dict[str, Any] = {
            "research_data_dir": folder,
            "research_model": model,
            "research_search": "tavily",
            "research_tools": "search_web,read_page,search_knowledge",
            "research_allow_hosts": web.url.removeprefix("http://"),
            "tavily_base_url": web.url,
            "openai_base_url": f"{web.url}/v1",
        }
        installation = Installation(Settings(_env_file=None, **changes))
        try:
            for loader in (*installation.loaders, installation.models.default.loader):
                installation.on_loop(loader.wait(lambda _: None))
            yield Assistant(installation)
        finally:
            installation.close()


def report_on(assistant: Assistant, request: str) -> Result:
    return next(event.result for event in assistant.ask(request, mode="deep") if isinstance(event, Finished))


def scripted(plan: list[str], request: Row) -> str:
    """A minimal reply to each kind of prompt. A section is six sentences taken from its passages."""
    prompt = "\n".join(message["content"] for message in request["messages"])
    if "Break this request" in prompt:
        return "\n".join(plan)
    if "What important gap" in prompt:
        return "NONE"
    if "Write the report's summary" in prompt:
        return " ".join(prompt.partition("Findings:\n")[2].partition("\n\n")[0].splitlines()[:2])
    if "A check could not find" in prompt:
        return "1. DROP"
    passages = re.findall(r"^\[(\d+)\] .*?\((?:fetched|published) [\d-]+\): (.*)", prompt, re.MULTILINE)
    said = [
        (place, f"{sentence} [{number}].")
        for number, text in passages
        for place, sentence in enumerate(re.findall(r"(?:^|(?<=\. ))([A-Z][^.]{50,160})\.(?= [A-Z]|$)", text))
    ]
    sentences = [sentence for _, sentence in sorted(said, key=lambda pair: pair[0])]
    if "Write the section" in prompt:
        return "# A heading\n\n" + " ".join(sentences[:6])
    return "Thought: That is enough.\nAnswer: " + " ".join(sentences[:2])


def speed(web: Any, repeats: int) -> None:
    seconds: dict[int, list[float]] = {1: [], len(PLAN): []}
    for repeat in range(repeats + 1):  # the first warms up
        for count, times in seconds.items():
            web.complete = lambda request, count=count: scripted(PLAN[:count], request)
            with fresh_assistant(web, "openai:scripted") as assistant:
                started = time.monotonic()
                result = report_on(assistant, "Write a report on the Normans")
                took = time.monotonic() - started
            assert result.status == "answered", (result.error, result.notices)
            times += [took] if repeat else []
            print(f"{count} sub-questions: {took:.2f} s, {result.usage.model_calls} calls, {len(result.claims)} claims")
    one, six = (statistics.median(times) for times in seconds.values())
    print(f"Medians: one {one:.2f} s, six {six:.2f} s, ratio {six / one:.2f}")


def write(web: Any, topics: list[str], folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    for topic in topics:
        with fresh_assistant(web, EMBEDDED_MODEL) as assistant:
            result = report_on(assistant, f"Write a report on {topic}")
        (folder / f"{topic}.json").write_text(result.model_dump_json(), encoding="utf-8")
        print(topic, result.status, result.error or "", result.usage, flush=True)


def _passages(result: Result, claim: Claim) -> list[str]:
    return [source.passage for source in result.sources if source.number in claim.sources]


def _words_in_runs(text: str, passages: list[str]) -> tuple[int, int]:
    """How many words lie in a run that a passage has too, and how many there are."""
    mine, theirs = (re.findall(r"\w+", one.casefold()) for one in (text, " ".join(passages)))
    runs = {tuple(theirs[at : at + RUN_OF_WORDS]) for at in range(len(theirs) - RUN_OF_WORDS + 1)}
    starts = [at for at in range(len(mine)) if tuple(mine[at : at + RUN_OF_WORDS]) in runs]
    return len({at + step for at in starts for step in range(RUN_OF_WORDS)}), len(mine)


def score(folder: Path, questions: list[Row], sample: int) -> None:
    results = {path.stem: Result.model_validate_json(path.read_bytes()) for path in sorted(folder.glob("*.json"))}
    for topic, result in results.items():
        answers = [row["answers"] for row in questions if row["answers"] and topic in row["titles"]]
        held = sum(holds(without_marks(result.answer), each) for each in answers)
        print(f"{topic}: {result.status}, {len(result.claims)} sentences, {held} of {len(answers)} answers")
    cited = [(claim, _passages(result, claim)) for result in results.values() for claim in result.claims]
    copies = [claim for claim, passages in cited if any(copied_span(claim.text, text) for text in passages)]
    in_runs, words = map(sum, zip(*(_words_in_runs(claim.text, passages) for claim, passages in cited), strict=True))
    print(f"Found by the checker: {sum(claim.verdict == 'supported' for claim, _ in cited)} of {len(cited)}")
    print(f"Copied: {len(copies)}, of which in quotation marks: {sum('“' in claim.text for claim in copies)}")
    print(f"In quotation marks: {sum('“' in claim.text for claim, _ in cited)}")
    print(f"Words in runs of {RUN_OF_WORDS} or more from the source: {in_runs} of {words}")
    for place, (claim, passages) in enumerate(random.Random(0).sample(cited, min(sample, len(cited))), 1):
        print(f"\n{place}. {claim.text}", *(f"   > {' '.join(text.split())}" for text in passages), sep="\n")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("command", choices=["speed", "write", "score"])
    parser.add_argument("paths", type=Path, nargs="+")
    parser.add_argument("--repeats", type=int, default=5)
    parser.add_argument("--topics", nargs="+", default=TOPICS)
    parser.add_argument("--out", type=Path, default=Path("reports"))
    parser.add_argument("--sample", type=int, default=50)
    options = parser.parse_args()
    first, *data = options.paths
    rows = [row for path in data for row in read_jsonl(path)]
    if options.command == "score":
        return score(first, rows, options.sample)
    web = runpy.run_path(str(first))["OfflineWeb"](rows, paced=options.command == "speed").start()
    return speed(web, options.repeats) if options.command == "speed" else write(web, options.topics, options.out)


if __name__ == "__main__":
    main()
