"""Stores each set's corpus, searches it with each question, and ranks distinct titles.

python -m benchmarks.retrieval DATA_DIR [--keep FOLDER]
"""

import argparse
import math
import statistics
import time
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import read_jsonl
from research.knowledge.base import KnowledgeBase
from research.knowledge.library import Library
from research.knowledge.scope import Scope
from research.runs.erasure import erase_source
from research.settings import DEFAULT_EMBEDDING_MODEL
from research.storage.database import Database
from research.storage.owners import Owner

PASSAGES = 16


def all_in_top_five(ranked: list[str], gold: set[str]) -> float:
    return float(gold <= set(ranked[:5]))


def ndcg_at_ten(ranked: list[str], gold: set[str]) -> float:
    gains = [1 / math.log2(place + 2) for place in range(10)]
    return sum(gain for gain, title in zip(gains, ranked, strict=False) if title in gold) / sum(gains[: len(gold)])


# The second set's questions have nothing to do with the first one's corpus.
SETS = {
    "hotpotqa": (all_in_top_five, None),
    "musique": (all_in_top_five, "scifact"),
    "scifact": (ndcg_at_ten, "hotpotqa"),
}


def measure(data: Path, name: str, folder: Path) -> None:
    folder.mkdir(parents=True, exist_ok=True)
    library = Library(Database(folder / "db"), folder / "chroma", DEFAULT_EMBEDDING_MODEL, erase_source)
    knowledge = KnowledgeBase(library, Owner())
    if not knowledge.sources.count():
        for row in read_jsonl(data / name / "corpus.jsonl"):
            knowledge.add_text(row["title"], row["text"])
    knowledge.search("warm up", 1, Scope())
    knowledge.chores.finish(None)

    metric, unrelated = SETS[name]
    scores, seconds = [], []
    for row in read_jsonl(data / name / "questions.jsonl"):
        started = time.perf_counter()
        found = knowledge.search(row["question"], PASSAGES, Scope())
        seconds.append(time.perf_counter() - started)
        gold = {" ".join(title.split()) for title in row["titles"]}
        scores.append(metric(list(dict.fromkeys(passage.title for passage in found)), gold))
    print(
        f"{name}: {metric.__name__} {statistics.fmean(scores):.3f} on {len(scores)} questions "
        f"(odd rows {statistics.fmean(scores[1::2]):.3f}); "
        f"median {statistics.median(seconds) * 1000:.0f} ms, "
        f"p95 {statistics.quantiles(seconds, n=20)[-1] * 1000:.0f} ms"
    )
    if unrelated:
        others = read_jsonl(data / unrelated / "questions.jsonl")[:100]
        empty = sum(not knowledge.search(row["question"], PASSAGES, Scope()) for row in others)
        print(f"  nothing returned for {empty} of {len(others)} {unrelated} questions")
    library.close()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="keep the stores here, and use them again")
    parser.add_argument("--sets", nargs="+", choices=SETS, default=SETS)
    options = parser.parse_args()
    with TemporaryDirectory() as scratch:
        for name in options.sets:
            measure(options.data, name, (options.keep or Path(scratch)) / name)


if __name__ == "__main__":
    main()
