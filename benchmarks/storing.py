"""Times imports through the command line and the API, and questions asked during one.

python -m benchmarks.storing DATA_DIR
"""

import argparse
import re
import statistics
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.data import read_jsonl
from tests.interfaces.conftest import Server, environment, research, serving
from tests.samples import ARTICLES, BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION, pdf
from tests.stand_in import StandIn, answer

PAGE_CHARS = 2400


def write_folder(folder: Path, texts: list[str]) -> Path:
    folder.mkdir()
    for number, text in enumerate(texts):
        (folder / f"{number}.txt").write_text(text, encoding="utf-8")
    return folder


def time_add(label: str, env: dict[str, str], folder: Path) -> None:
    started = time.perf_counter()
    printed = research(env, "add", folder).stdout
    seconds = time.perf_counter() - started
    count = sum(int(number.replace(",", "")) for number in re.findall(r"\(([\d,]+) passage", printed))
    print(f"{label}: {count:,} passages in {seconds:.1f} s, {count / seconds:.0f} a second")


def time_question(server: Server) -> float:
    started = time.perf_counter()
    assert server.api.post("/research", json={"question": BRIDGE_QUESTION}).json()["status"] == "answered"
    return time.perf_counter() - started


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    texts = [row["text"] for row in read_jsonl(parser.parse_args().data / "scifact" / "corpus.jsonl")]
    articles = ["\n\n".join(texts[start : start + 10]) for start in range(0, 3000, 10)]
    prose = " ".join(texts[3000:4000]).encode("latin-1", "ignore").decode("latin-1")
    book = pdf(*(prose[page * PAGE_CHARS : (page + 1) * PAGE_CHARS] for page in range(300)))
    web = StandIn()
    web.replies = [answer(f"{BRIDGE_FACT} [1].")]
    with TemporaryDirectory() as scratch:
        root = Path(scratch)
        env = environment(web, root / "data")
        time_add("150 articles, no server", env, write_folder(root / "a", articles[:150]))
        time_add("the same again", env, root / "a")
        with serving(env) as server:
            time_add("1,000 abstracts, through a server", env, write_folder(root / "b", texts[4000:5000]))
            started = time.perf_counter()
            stored = server.api.post("/knowledge/files", files={"file": ("book.pdf", book)}).json()
            print(f"a 300-page PDF by the API: {stored['passages']} passages in {time.perf_counter() - started:.1f} s")

            server.api.post("/knowledge", json={"title": BRIDGE, "text": ARTICLES[BRIDGE]})
            idle, busy = [time_question(server) for _ in range(10)], []
            with ThreadPoolExecutor() as pool:
                importing = pool.submit(research, env, "add", write_folder(root / "c", articles[150:]))
                while not importing.done():
                    busy.append(time_question(server))
                    time.sleep(1)
            print(
                f"a question from memory, with an instant model: median {statistics.median(idle):.2f} s; "
                f"during an import {statistics.median(busy):.2f} s, at worst {max(busy):.2f} s"
            )


if __name__ == "__main__":
    main()
