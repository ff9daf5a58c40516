"""Times the knowledge page and search at 100,000 passages, and measures the vector index's recall.

python -m benchmarks.large_store DATA_DIR [--keep FOLDER] [--distinct]

By default the corpus is stored several times over, and copies take the original's vectors plus noise, so recall means
little. With --distinct, each passage is a different window of real sentences, and is really embedded.
"""

import argparse
import statistics
from collections.abc import Iterator
from contextlib import closing
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sqlalchemy import bindparam, func, insert, select, update

from benchmarks.browser import chromium, load_seconds, new_page
from benchmarks.data import Row, read_jsonl
from benchmarks.scripted import SENTENCE_END
from benchmarks.timing import show, timed
from research.documents import Document, Section
from research.knowledge.chroma import Chroma
from research.knowledge.index import as_matrix, as_stored
from research.knowledge.writer import Incoming, Writer
from research.models.embedding import embedder
from research.runs.erasure import erase_source
from research.settings import DEFAULT_EMBEDDING_MODEL, Settings
from research.storage.database import Database
from research.storage.folder import DataFolder
from research.storage.owners import Owner
from research.storage.tables import LOCAL_USER, facts, passages
from tests.interfaces.conftest import environment, serving
from tests.stand_in import StandIn

ABSTRACTS_A_SOURCE = 4
SETS = ("hotpotqa", "musique", "scifact", "squad")
NEAREST = 10
LISTED = ".st-key-listing button"


def copies(data: Path) -> Iterator[Document]:
    rows = read_jsonl(data / "scifact" / "corpus.jsonl")
    for number in count():
        group = [rows[(number * ABSTRACTS_A_SOURCE + n) % len(rows)] for n in range(ABSTRACTS_A_SOURCE)]
        yield Document(f"{group[0]['title']} {number}", tuple(Section(row["text"]) for row in group))


def windows(data: Path) -> Iterator[Document]:
    """Every run of two sentences in every corpus, and then of one and of three."""
    rows = [row for name in SETS for row in read_jsonl(data / name / "corpus.jsonl")]
    seen: set[str] = set()
    for width in (2, 1, 3):
        for row in rows:
            sentences = SENTENCE_END.split(" ".join(row["text"].split()))
            runs = (" ".join(sentences[start : start + width]) for start in range(len(sentences) - width + 1))
            if new := [text for text in dict.fromkeys(runs) if text not in seen]:
                seen.update(new)
                yield Document(row["title"], tuple(map(Section, new)))


def open_database(folder: Path) -> closing[Database]:
    return closing(Database(DataFolder(Settings(research_data_dir=folder)).database))


def store(database: Database, documents: Iterator[Document], passage_count: int) -> None:
    with database.writing() as connection:
        connection.execute(insert(facts).values(name="embedding_model", value=DEFAULT_EMBEDDING_MODEL))
    writer = Writer(database, Owner(), erase_source)
    for number, document in enumerate(documents):
        writer.save(Incoming(document, "web", f"https://site{number % 50}.test/{number}", tags=[f"t{number % 9}"]))
        if database.rows(select(passages.c.id).where(passages.c.id == passage_count)):
            return


def embed_with_noise(database: Database) -> None:
    stored = database.rows(select(passages.c.id, passages.c.text))
    texts = list(dict.fromkeys(row.text for row in stored))
    vectors = dict(zip(texts, embedder(DEFAULT_EMBEDDING_MODEL).get().passages(texts), strict=True))
    noise = np.random.default_rng(0)
    values = [{"row": r.id, "vector": as_stored(vectors[r.text] + noise.normal(0, 0.01, 384))} for r in stored]
    with database.writing() as connection:
        connection.execute(update(passages).where(passages.c.id == bindparam("row")).values(embedded=True), values)


def show_recall(folder: Path, questions: list[Row]) -> None:
    """Of the nearest passages by exact search, the share that Chroma finds."""
    with open_database(folder) as database:
        rows = database.rows(select(passages.c.id, passages.c.vector))
        distinct = database.values(select(func.count(passages.c.text.distinct())))[0]
    ids, vectors = np.array([row.id for row in rows]), as_matrix([row.vector for row in rows])
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    model, shares = embedder(DEFAULT_EMBEDDING_MODEL).get(), []
    with closing(Chroma(folder / "chroma")) as chroma:
        shelf, _ = chroma.shelf(LOCAL_USER)
        for query in (model.query(row["question"]) for row in questions):
            exact = set(ids[np.argsort(-(vectors @ query))[:NEAREST]].tolist())
            shares.append(len(exact & {id_ for _, id_ in shelf.nearest(query, NEAREST)}) / NEAREST)
    print(
        f"vector recall@{NEAREST}: {statistics.mean(shares):.3f} over {len(shares)} questions, "
        f"at {len(rows):,} passages of which {distinct:,} are distinct"
    )


def time_page(url: str) -> None:
    with chromium() as browser:
        page = new_page(browser)
        first, *later = (load_seconds(page, f"{url}/knowledge", LISTED, 20) for _ in range(6))
        show("the knowledge page, its first load, with an empty browser cache", [first])
        show("the same, reloaded", later)
        rows = page.locator(LISTED)

        def turn() -> None:
            before = rows.last.inner_text()
            page.get_by_role("button", name="Next page").click()
            page.wait_for_function(
                "text => [...document.querySelectorAll('.st-key-listing button')].at(-1).innerText != text", arg=before
            )

        timed("next page, in the browser", [turn] * 10)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--keep", type=Path, help="keep the store here, and use it again")
    parser.add_argument("--distinct", action="store_true", help="build a new store from distinct passages")
    parser.add_argument("--passages", type=int, default=100_000)
    options = parser.parse_args()
    questions = [row["question"] for row in read_jsonl(options.data / "scifact" / "questions.jsonl")[::10]]
    with TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch) / "data"
        if not folder.exists():
            with open_database(folder) as database:
                store(database, (windows if options.distinct else copies)(options.data), options.passages)
                if not options.distinct:
                    embed_with_noise(database)
        with serving(environment(StandIn(), folder)) as server:
            server.api.post("/knowledge/index", timeout=None).raise_for_status()
            get = server.api.get
            print(f"{get('/knowledge?limit=1').json()['total']:,} sources")
            timed("a page of the list", [lambda n=n: get(f"/knowledge?limit=20&offset={n * 400}") for n in range(20)])
            timed("the same, by tag and site", [lambda: get("/knowledge?limit=20&tags=t1&sites=site7.test")] * 20)
            timed("search", [lambda q=q: get("/knowledge/search", params={"q": q}) for q in questions])
            newest = get("/knowledge?limit=3").json()["sources"]
            timed("delete", [lambda s=s: server.api.delete(f"/knowledge/{s['id']}") for s in newest])
            time_page(server.url)
        show_recall(folder, [row for name in SETS for row in read_jsonl(options.data / name / "questions.jsonl")[::4]])


if __name__ == "__main__":
    main()
