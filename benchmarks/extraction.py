"""Scores main-text extraction: `python -m benchmarks.extraction DATA_DIR`.

DATA_DIR holds truth.jsonl, with rows {file, url, kind, text}, and the gzipped pages that it names. A page's score is
F1 over word 4-grams. Even rows are the half that extraction was developed on; odd rows are held out.
"""

import argparse
import gzip
import json
import re
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import lxml.html
import newspaper
import trafilatura

from research.errors import BadInputError
from research.web.extract import extract_page


@dataclass(frozen=True)
class Page:
    html: bytes
    url: str
    kind: str
    text: str


def load(folder: Path) -> list[Page]:
    with (folder / "truth.jsonl").open(encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines]
    return [Page(gzip.decompress((folder / r["file"]).read_bytes()), r["url"], r["kind"], r["text"]) for r in rows]


def f1(found: str, truth: str) -> float:
    ours, theirs = _grams(found), _grams(truth)
    return 2 * (ours & theirs).total() / (ours.total() + theirs.total())


def _grams(text: str) -> Counter[tuple[str, ...]]:
    words = re.findall(r"\w+", text)
    return Counter(tuple(words[start : start + 4]) for start in range(max(1, len(words) - 3)))


def paragraphs(page: Page) -> str:
    tree = lxml.html.fromstring(
        page.html.decode(errors="replace").encode(), parser=lxml.html.HTMLParser(encoding="utf-8")
    )
    return "\n".join(paragraph.text_content() for paragraph in tree.iter("p"))[:5000]


def with_newspaper(page: Page) -> str:
    article = newspaper.Article(page.url, fetch_images=False, language="en")
    return article.download(input_html=page.html.decode(errors="replace")).parse().text


def with_trafilatura(page: Page) -> str:
    return trafilatura.extract(page.html, include_comments=False) or ""


def with_extract_page(page: Page) -> str:
    try:
        return extract_page(page.html, page.url).text
    except BadInputError:
        return ""


EXTRACTORS: dict[str, Callable[[Page], str]] = {
    "<p> text": paragraphs,
    "newspaper4k": with_newspaper,
    "trafilatura": with_trafilatura,
    "extract_page": with_extract_page,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data_dir", type=Path)
    parser.add_argument("--only", nargs="+", choices=list(EXTRACTORS), default=list(EXTRACTORS))
    options = parser.parse_args()
    pages = load(options.data_dir)
    scores, milliseconds = [], []
    for name in options.only:
        start = time.process_time()
        texts = [EXTRACTORS[name](page) for page in pages]
        milliseconds.append(1000 * (time.process_time() - start) / len(pages))
        scores.append([f1(text, page.text) for text, page in zip(texts, pages, strict=True)])

    for half, rows in (("Held out", range(1, len(pages), 2)), ("Whole set", range(len(pages)))):
        print(f"\n| {half} | Pages | {' | '.join(options.only)} |\n|{'---|' * (len(scores) + 2)}")
        for kind in ["all", *sorted({pages[row].kind for row in rows})]:
            chosen = [row for row in rows if kind in ("all", pages[row].kind)]
            means = (f"{fmean(column[row] for row in chosen):.3f}" for column in scores)
            print(f"| {kind} | {len(chosen)} | {' | '.join(means)} |")
    print(f"| CPU ms a page | | {' | '.join(f'{value:.0f}' for value in milliseconds)} |")


if __name__ == "__main__":
    main()
