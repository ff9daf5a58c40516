"""Measures how often a copied sentence is confirmed: `python -m benchmarks.copies CORPUS... [--half 0]`.

A corpus is a JSONL file of {title, text}. Each sentence is cited as an answer, against its own paragraph.
"""

import argparse
import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from datetime import UTC, datetime
from itertools import pairwise
from pathlib import Path

from research.citations.answer import cite
from research.results import Evidence, Passage

EACH = 50  # sentences of each kind, from each half of each corpus
_VERB = r"(?:is|was|are|were|has|had|have|[a-z]{3,}ed)"
_OPENING = r"(?:In|On|At|By|During|After|Before|Since|From) [^,]{3,50}"


def _without_parenthesis(sentence: str, title: str) -> str:
    return re.sub(r" \([^()]*\)", "", sentence)


def _without_appositive(sentence: str, title: str) -> str:
    return re.sub(rf", (?:an?|the|which|who|also known as) [^,()]{{5,90}},(?= {_VERB} )", "", sentence, count=1)


def _opening_moved(sentence: str, title: str) -> str:
    parts = re.fullmatch(rf"({_OPENING}), (?!\d|and )([^,;]*)\.", sentence)
    return f"{parts[2]} {parts[1][0].lower()}{parts[1][1:]}." if parts else sentence


def _opening_dropped(sentence: str, title: str) -> str:
    return re.sub(rf"^(?:{_OPENING}|However|Moreover|Furthermore|[A-Z][a-z]+ly), (?!\d|and )", "", sentence)


def _titled(sentence: str, title: str) -> str:
    name = re.sub(r" \(.*", "", title)
    return sentence if name.endswith(".") else re.sub(r"^(?:He|She|It)(?= )(?! \w+ \w+ that)", lambda _: name, sentence)


def _first_clause(sentence: str, title: str) -> str:
    parts = re.match(
        rf"([^,;(]* {_VERB} [^,;(]{{12,}})(?:;|, (?:and|but|which|while|whereas|where|although) )", sentence
    )
    return f"{parts[1]}." if parts else sentence


EDITS: dict[str, Callable[[str, str], str]] = {
    "parenthesis dropped": _without_parenthesis,
    "appositive dropped": _without_appositive,
    "opening phrase moved": _opening_moved,
    "opening phrase dropped": _opening_dropped,
    "pronoun replaced by the title": _titled,
    "first clause alone": _first_clause,
}


def copies(corpus: Path, half: int) -> Iterator[tuple[str, str, Passage]]:
    """(kind, claim, passage), from every second paragraph. Nothing here uses the checker's own parsing."""
    pairs, runs = [], []
    for line in corpus.read_bytes().splitlines()[half::2]:
        row = json.loads(line)
        passage = Passage(text=row["text"], title=row["title"], kind="web", fetched_at=datetime.now(UTC))
        pieces = re.split(r"(?<=[a-z\d)]{3}\.)\s+(?=[A-Z])", passage.text)
        pairs += [(piece, passage) for piece in pieces if re.fullmatch(r"[A-Z].{30,450}\.", piece)]
        runs += [
            (f"{first[:-1]} [1]. {second}", passage)
            for first, second in pairwise(pieces)
            if re.fullmatch(r"(?:He|She|It|They|His|Her|Its|Their) .*\.", second)
        ]
    random.Random(0).shuffle(pairs)
    random.Random(0).shuffle(runs)
    yield from [("two copied, with a pronoun", *run) for run in runs[:EACH]]
    yield from [("copied", sentence, passage) for sentence, passage in pairs[: 3 * EACH]]
    for kind, edit in EDITS.items():
        edited = [(new, passage) for old, passage in pairs if (new := edit(old, passage.title)) != old]
        yield from [(kind, new[0].upper() + new[1:], passage) for new, passage in edited[:EACH]]


def verdict(claim: str, passage: Passage) -> str:
    evidence = {1: Evidence(number=1, passage=passage, origin="web")}
    verdicts = [one.verdict for one in cite(f"{claim[:-1]} [1].", evidence, question="", known_urls=()).claims]
    return next((one for one in verdicts if one != "supported"), "supported") if verdicts else "not a claim"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora", type=Path, nargs="+")
    parser.add_argument("--half", type=int, choices=(0, 1), default=1, help="develop on 0, and report on 1")
    options = parser.parse_args()
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for corpus in options.corpora:
        for kind, claim, passage in copies(corpus, options.half):
            counts[kind][verdict(claim, passage)] += 1
    for kind, seen in counts.items():
        print(f"{kind:30} of {seen.total()}: {dict(seen.most_common())}")


if __name__ == "__main__":
    main()
