"""Measures the citation check: `python -m benchmarks.checker DATA_DIR [--fit]`.

DATA_DIR, or its `claims` folder, holds JSONL files of {claim, passage, label}. A label is supported, partial,
unsupported or contradicted.
"""

import argparse
import json
import time
import zlib
from collections import Counter, defaultdict
from datetime import UTC, datetime
from pathlib import Path
from statistics import mean, median
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.optimize import minimize

from benchmarks.perturbations import perturbations, restate, sentences
from research.citations.answer import cite
from research.citations.check import check
from research.citations.claims import plain
from research.citations.reading import Reading, Source
from research.citations.support import WEIGHTS, weigh
from research.results import Evidence, Passage

GROUPS = {"supported": "recognised", "unsupported": "wrongly passed", "contradicted": "wrongly passed"}
GROUPS |= {"partial": "partial passed"}
WRONGLY_PASSED = 0.095  # the fit moves the bias to this rate
FOLDS = 5

Array = NDArray[np.float64]


class Row(NamedTuple):
    file: str
    claim: str
    passage: str
    label: str


def load(folder: Path) -> list[Row]:
    files = sorted((folder / "claims" if (folder / "claims").is_dir() else folder).glob("*.jsonl"))
    rows = [(file.stem, json.loads(line)) for file in files for line in file.read_bytes().splitlines()]
    return [Row(name, row["claim"], row["passage"], row["label"]) for name, row in rows]


def rates(rows: list[Row], passed: list[bool]) -> dict[str, dict[str, float]]:
    """For each group of labels, the share that passed in each file."""
    cells: dict[str, dict[str, list[bool]]] = {group: defaultdict(list) for group in GROUPS.values()}
    for row, outcome in zip(rows, passed, strict=True):
        cells[GROUPS[row.label]][row.file].append(outcome)
    return {
        group: {file: sum(one) / len(one) for file, one in files.items()} for group, files in cells.items() if files
    }


def show(title: str, rows: list[Row], passed: list[bool]) -> None:
    print(f"\n{title}")
    for group, files in rates(rows, passed).items():
        detail = ", ".join(f"{file} {share:.1%}" for file, share in files.items())
        print(f"  {group:15} {mean(files.values()):6.1%}  ({detail})")


def score(rows: list[Row]) -> None:
    started = time.perf_counter()
    verdicts = [check(row.claim, row.passage).verdict for row in rows]
    show("With the shipped weights", rows, [verdict == "supported" for verdict in verdicts])
    warned = Counter(row.label for row, verdict in zip(rows, verdicts, strict=True) if verdict == "contradicted")
    for label, count in Counter(row.label for row in rows).items():
        print(f"  called contradicted: {warned[label]} of {count} {label} rows")
    print(f"  {1000 * (time.perf_counter() - started) / len(rows):.0f} ms a claim")


def fit(rows: list[Row], signals: Array) -> Array:
    """Rows that a rule refused hold NaN: they count towards the rates, and not towards the weights."""
    weighed = ~np.isnan(signals[:, 0])
    sign = np.array([1 if row.label == "supported" else -1 for row in rows])[weighed]
    cells = Counter((row.file, GROUPS[row.label]) for row in rows)
    share = np.array([cells[row.file, GROUPS[row.label]] ** -0.5 for row in rows])[weighed]  # no file dominates

    def loss(weights: Array) -> float:
        errors = np.logaddexp(0, -sign * (signals[weighed] @ weights))
        return float(np.average(errors, weights=share) + 1e-3 * weights[1:] @ weights[1:])

    weights = minimize(loss, np.zeros(signals.shape[1])).x
    weights[0] += 3
    while mean(rates(rows, list(signals @ weights > 0))["wrongly passed"].values()) > WRONGLY_PASSED:
        weights[0] -= 0.01
    return weights


def cross_validate(rows: list[Row]) -> None:
    values = [weigh(Reading(plain(row.claim), [Source(row.passage)])) for row in rows]
    signals = np.array([[one[name] if one else np.nan for name in WEIGHTS] for one in values], dtype=float)
    folds = np.array([zlib.crc32(row.claim.encode()) % FOLDS for row in rows])  # a claim's rows stay together
    passed = np.zeros(len(rows), dtype=bool)
    for fold in range(FOLDS):
        training = [row for row, own in zip(rows, folds, strict=True) if own != fold]
        passed[folds == fold] = signals[folds == fold] @ fit(training, signals[folds != fold]) > 0
    show(f"Weights and threshold cross-validated in {FOLDS} folds", rows, list(passed))
    print("WEIGHTS =", dict(zip(WEIGHTS, fit(rows, signals).round(3).tolist(), strict=True)))


def perturb(passages: list[str], seed: int) -> None:
    print("\nSentences of the passages, restated or changed")
    counts: dict[str, Counter[str]] = defaultdict(Counter)
    for kind, claim, passage in perturbations(passages, 200, seed):
        counts[kind][check(claim, passage).verdict] += 1
    for kind, seen in counts.items():
        print(f"  {kind:35} of {seen.total()}: {seen['supported']:3} supported, {seen['contradicted']:3} contradicted")


def time_answers(passages: list[str]) -> None:
    usable = [Passage(text=text, title="", kind="web", fetched_at=datetime.now(UTC)) for text in passages]
    usable = [passage for passage in usable if len(passage.text) < 1000 and sentences(passage.text)][:200]
    seconds = []
    for start in range(0, len(usable) - 9, 10):
        evidence = {n: Evidence(number=n, passage=usable[start + n - 1], origin="web") for n in range(1, 11)}
        answer = " ".join(f"{restate(sentences(evidence[n].passage.text)[0])}[{n}]" for n in range(1, 11, 2))
        started = time.perf_counter()
        cite(answer, evidence, question="", known_urls=())
        seconds.append(time.perf_counter() - started)
    if seconds:
        print(f"\nFive sentences against ten passages: median {median(seconds):.2f} s, slowest {max(seconds):.2f} s")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--fit", action="store_true", help="cross-validate, and print weights fitted to all rows")
    parser.add_argument("--seed", type=int, default=0, help="chooses the sentences that are restated and changed")
    options = parser.parse_args()
    if not (rows := load(options.data)):
        parser.error(f"{options.data} holds no JSONL files of claims")
    if options.fit:
        cross_validate(rows)
        return
    score(rows)
    passages = list(dict.fromkeys(row.passage for row in rows))
    perturb(passages, options.seed)
    time_answers(passages)


if __name__ == "__main__":
    main()
