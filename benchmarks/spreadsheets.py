"""Accuracy on model-labelled questions about an attached sheet. A reference SQL query gives each gold value."""

import csv
import io
import math
import random
import sqlite3
import time
from contextlib import closing
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from benchmarks import harness
from benchmarks.data import Row, read_jsonl
from research.cli.evaluation import holds


def generate_cell(column: Row, row: Row, index: int, generator: random.Random) -> Any:
    match column:
        case {"sequence": start}:
            return start + index
        case {"choice": values}:
            return generator.choices(values, column.get("weights"))[0]
        case {"dates": [first, last]}:
            start = date.fromisoformat(first)
            return str(start + timedelta(generator.randint(0, (date.fromisoformat(last) - start).days)))
        case {"integers": [low, high]}:
            return generator.randint(low, high)
        case {"decimals": [low, high]}:
            return round(generator.uniform(low, high), 2)
        case {"lookup": key, "values": values}:
            return values[row[key]]
        case {"product": factors}:
            return round(math.prod(row[factor] for factor in factors), 2)
    raise ValueError(f"Unknown column specification: {column}")


def generate_rows(sheet: Row) -> list[Row]:
    generator = random.Random(sheet["seed"])
    rows: list[Row] = [{} for _ in range(sheet["row_count"])]
    for index, row in enumerate(rows):
        for name, column in sheet["columns"].items():
            row[name] = generate_cell(column, row, index, generator)
    return rows


def encode_csv(rows: list[Row]) -> bytes:
    output = io.StringIO()
    csv.writer(output).writerows([rows[0].keys(), *(row.values() for row in rows)])
    return output.getvalue().encode()


def query_gold(rows: list[Row], sql: str) -> str | float:
    """Run `sql` on `rows` as the table `sheet`. It must return exactly one value."""
    with closing(sqlite3.connect(":memory:")) as connection:
        columns = ", ".join(f'"{name}"' for name in rows[0])
        connection.execute(f"CREATE TABLE sheet ({columns})")
        placeholders = ", ".join("?" * len(rows[0]))
        connection.executemany(f"INSERT INTO sheet VALUES ({placeholders})", [tuple(row.values()) for row in rows])
        [(gold,)] = connection.execute(sql).fetchall()
    return round(gold, 6) if isinstance(gold, float) else gold


def load_generated_cases(split: str) -> list[Row]:
    data = harness.load_split("spreadsheets", split)
    sheets = {name: generate_rows(sheet) for name, sheet in data["sheets"].items()}
    return [
        case | {"content": encode_csv(sheets[case["file"]]), "gold": query_gold(sheets[case["file"]], case["sql"])}
        for case in data["cases"]
    ]


def load_wikitables_cases(directory: Path, count: int) -> list[Row]:
    cases = read_jsonl(directory / "questions.jsonl")
    count = min(count, len(cases))
    spaced = [cases[index * len(cases) // count] for index in range(count)]
    return [case | {"content": (directory / case["file"]).read_bytes(), "gold": case["answers"]} for case in spaced]


def is_answer_right(case: Row, answer: str) -> bool:
    gold = case["gold"]
    if isinstance(gold, list):
        return holds(answer, gold)
    is_fraction = case.get("is_percentage", False) and harness.contains_number(answer, gold / 100)
    return is_fraction or harness.contains_value(answer, gold)


def main() -> None:
    parser = harness.build_parser(__doc__)
    parser.add_argument("--wikitables", type=Path, metavar="DIR", help="run DIR/questions.jsonl instead of a split")
    parser.add_argument("--count", type=int, default=20, metavar="N", help="evenly spaced --wikitables questions")
    options = parser.parse_args()
    if options.wikitables:
        cases = load_wikitables_cases(options.wikitables, options.count)
    else:
        cases = load_generated_cases(options.split)
    selected, right_count, computed_count = harness.select_cases(cases, options), 0, 0
    with harness.open_assistant(options.model) as (assistant, _):
        for index, case in selected:
            source = assistant.add_file(case["file"], case["content"])
            started = time.monotonic()
            result, calls = harness.run_question(assistant, case["question"], attachments=[source.id])
            seconds, is_right = time.monotonic() - started, is_answer_right(case, result.answer)
            verdicts = sorted({claim.verdict for claim in result.claims})
            right_count += is_right
            computed_count += not is_right and "computed" in verdicts
            fields = (harness.format_calls(calls), harness.format_answer(result), ", ".join(verdicts))
            harness.print_case(index, is_right, seconds, case["question"], f"expected {case['gold']}", *fields)
            harness.clear_state(assistant)
    print(f"{right_count} of {len(selected)} right; {computed_count} wrong with a claim marked computed", flush=True)


if __name__ == "__main__":
    main()
