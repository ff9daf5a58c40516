"""Small and large files to add. Each number gives different contents, so that nothing is already stored."""

import random
from pathlib import Path

from benchmarks.data import read_jsonl
from tests.samples import pdf

PDF_PAGES, PAGE_CHARS = 50, 2400
TABLE_ROWS = (100, 200_000)
REGIONS = ("north", "south", "east")
TOTALS = "SELECT region, SUM(amount) FROM {table} WHERE amount > {above} GROUP BY region"


class Files:
    def __init__(self, data: Path, folder: Path) -> None:
        self._texts = [row["text"] for row in read_jsonl(data / "scifact" / "corpus.jsonl")]
        self._folder = folder

    def abstract(self, number: int) -> Path:
        return self._saved(f"{number}.txt", self._texts[number].encode())

    def long_pdf(self, number: int) -> Path:
        prose = " ".join(random.Random(number).sample(self._texts, 3 * PDF_PAGES)).encode("ascii", "ignore").decode()
        pages = (prose[page * PAGE_CHARS : (page + 1) * PAGE_CHARS] for page in range(PDF_PAGES))
        return self._saved(f"{number}.pdf", pdf(*pages))

    def table(self, rows: int, number: int) -> Path:
        chance = random.Random(number)
        lines = (
            f"{n},2025-{n % 12 + 1:02}-{n % 28 + 1:02},{chance.choice(REGIONS)},{chance.random() * 900:.2f}"
            for n in range(rows)
        )
        return self._saved(f"sales_{number}.csv", "\n".join(["id,day,region,amount", *lines]).encode())

    def _saved(self, name: str, data: bytes) -> Path:
        (file := self._folder / name).write_bytes(data)
        return file
