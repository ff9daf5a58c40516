"""Answer quality, time and memory of a real model on the offline web, with a knowledge base that starts empty.

With --unanswerable, SQuAD questions are asked of a web that holds only HotpotQA.
"""

import json
import re
import runpy
from itertools import chain
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import read_jsonl
from benchmarks.scripted import SETS, arguments
from research.assistant import Assistant
from research.cli.evaluation import Case, holds, score, summarise
from research.installation import Installation
from research.settings import Settings


def select_cases(path: Path, count: int, phase: float) -> list[Case]:
    """Evenly spaced questions, without those that can be answered with no evidence."""
    rows = [row for row in read_jsonl(path) if row["answers"] and row["answers"][0].lower() not in ("yes", "no")]
    rows = [row for row in rows if not holds(row["question"], row["answers"])]
    return [Case(**rows[int((index + phase) * len(rows) / count)]) for index in range(count)]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--count", type=int, default=30, help="questions from each set")
    parser.add_argument("--phase", type=float, default=0, help="0.5 gives the questions halfway between the default's")
    parser.add_argument("--model", default="local")
    parser.add_argument("--unanswerable", action="store_true")
    options = parser.parse_args()
    web_sets, asked_sets = (SETS[:1], SETS[1:]) if options.unanswerable else (SETS, SETS)
    corpus = [row for name in web_sets for row in read_jsonl(options.data / name / "corpus.jsonl")]
    web = runpy.run_path(str(options.offline_web))["OfflineWeb"](corpus).start()
    by_set = [
        select_cases(options.data / name / "questions.jsonl", options.count, options.phase) for name in asked_sets
    ]
    with TemporaryDirectory() as directory:
        settings = Settings(
            research_data_dir=directory,
            research_model=options.model,
            research_search="tavily",
            tavily_base_url=web.url,
            research_allow_hosts=web.url.removeprefix("http://"),
            wikipedia_base_url=f"{web.url}/{{language}}",
            arxiv_base_url=web.url,
            open_meteo_base_url=web.url,
        )
        with Installation(settings) as installation:
            scored = []
            for case in chain.from_iterable(zip(*by_set, strict=True)):
                asked = Case(question=case.question, answers=[]) if options.unanswerable else case
                scored.append(row := score(asked, Assistant(installation).ask(case.question)))
                result = row.result
                calls = [(step.tool, *step.arguments.values()) for step in result.trace if step.type == "tool_call"]
                print(
                    "✓" if (row.flagged if options.unanswerable else row.right_in_own_words) else "✗",
                    f"{result.usage.seconds:.1f} s, {result.status}, in evidence: {row.in_evidence} | {case.question}",
                    f"{case.answers[:1]} | {[call for call in calls if call != ('search_knowledge', case.question)]}",
                    f"| {result.answer or result.error!r} {[claim.verdict for claim in result.claims]}",
                    flush=True,
                )
            memory = re.findall(r"(VmRSS|VmHWM):\s+(\d+)", Path("/proc/self/status").read_text())
    for index, name in enumerate(asked_sets):
        print(name, json.dumps(summarise(scored[index :: len(asked_sets)])))
    print("all", json.dumps(summarise(scored)), {name: f"{int(size) // 1024} MiB" for name, size in memory})


if __name__ == "__main__":
    main()
