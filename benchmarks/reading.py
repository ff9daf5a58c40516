"""CPU time and peak memory of reading each format, at a usual size and at ten times that.

python -m benchmarks.reading [FORMAT ...]
"""

import json
import random
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from io import BytesIO
from pathlib import Path
from zipfile import ZIP_DEFLATED, ZipFile

from research.knowledge.readers import read_document

WORDS = "tide harbour gauge pilot ferry storm pier basin current channel record island pressure forecast".split()  # noqa: SIM905


def prose(seed: int, words: int = 70) -> str:
    return " ".join(random.Random(seed).choices(WORDS, k=words)).capitalize() + "."


def rows(count: int) -> list[list[object]]:
    header: list[object] = ["Port", "Note", *(f"Gauge {name}" for name in "ABCDEF")]
    return [header, *([f"Pier {n}", prose(n, 4), *(n + k / 8 for k in range(6))] for n in range(count))]


def saved(save: Callable[[BytesIO], object]) -> bytes:
    save(target := BytesIO())
    return target.getvalue()


def pdf(pages: int) -> bytes:
    from fpdf import FPDF

    document = FPDF()
    document.set_font("helvetica", size=11)
    for page in range(pages):
        document.add_page()
        for line in range(40):
            document.text(20, 25 + 6 * line, prose(page * 40 + line, 12))
    return bytes(document.output())


def scan(pages: int) -> bytes:
    import pypdfium2

    first, *rest = (page.render(scale=2).to_pil() for page in pypdfium2.PdfDocument(pdf(pages)))
    return saved(lambda target: first.save(target, "PDF", resolution=144, save_all=True, append_images=rest))


def docx(paragraphs: int) -> bytes:
    from docx import Document

    document = Document()
    last = document.add_paragraph()
    for number in range(paragraphs):
        last.insert_paragraph_before(prose(number), None if number % 20 else "Heading 1")
    return saved(document.save)


def pptx(slides: int) -> bytes:
    from pptx import Presentation

    deck = Presentation()
    for number in range(slides):
        title, body = deck.slides.add_slide(deck.slide_layouts[1]).placeholders
        title.text, body.text = prose(number, 4), "\n".join(prose(number + line, 10) for line in range(6))
    return saved(deck.save)


def xlsx(count: int) -> bytes:
    from openpyxl import Workbook

    book = Workbook()
    for row in rows(count):
        book.active.append(row)
    return saved(book.save)


def xls(count: int) -> bytes:
    from xlwt import Workbook

    sheet = (book := Workbook()).add_sheet("Tides")
    for number, row in enumerate(rows(count)):
        for column, value in enumerate(row):
            sheet.write(number, column, value)
    return saved(book.save)


def html(paragraphs: int) -> bytes:
    return (
        f"<html><body><h1>Tides</h1>{''.join(f'<p>{prose(n)}</p>' for n in range(paragraphs))}</body></html>".encode()
    )


def epub(chapters: int) -> bytes:
    items = "".join(f'<item id="c{n}" href="{n}.xhtml"/>' for n in range(chapters))
    spine = "".join(f'<itemref idref="c{n}"/>' for n in range(chapters))
    with ZipFile(target := BytesIO(), "w", ZIP_DEFLATED) as book:
        book.writestr("META-INF/container.xml", '<container><rootfile full-path="book.opf"/></container>')
        book.writestr("book.opf", f"<package><manifest>{items}</manifest><spine>{spine}</spine></package>")
        for number in range(chapters):
            book.writestr(f"{number}.xhtml", html(60))
    return target.getvalue()


def csv(count: int) -> bytes:
    return "\n".join(",".join(map(str, row)) for row in rows(count)).encode()


def jsonl(count: int) -> bytes:
    return "\n".join(json.dumps({"id": n, "note": {"text": prose(n, 12)}}) for n in range(count)).encode()


def text(paragraphs: int) -> bytes:
    return "\n\n".join(map(prose, range(paragraphs))).encode()


# Each format's suffix, maker, usual size and its unit.
CASES: dict[str, tuple[str, Callable[[int], bytes], int, str]] = {
    "pdf": ("pdf", pdf, 30, "pages"),
    "scan": ("pdf", scan, 1, "pages"),
    "docx": ("docx", docx, 500, "paragraphs"),
    "pptx": ("pptx", pptx, 40, "slides"),
    "xlsx": ("xlsx", xlsx, 3_000, "rows"),
    "xls": ("xls", xls, 3_000, "rows"),
    "csv": ("csv", csv, 10_000, "rows"),
    "epub": ("epub", epub, 25, "chapters"),
    "jsonl": ("jsonl", jsonl, 5_000, "records"),
    "html": ("html", html, 200, "paragraphs"),
    "md": ("md", text, 1_000, "paragraphs"),
    "txt": ("txt", text, 1_000, "paragraphs"),
}


def peak_megabytes() -> float:
    """Linux only. ru_maxrss would not do, as a child inherits its parent's."""
    line = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return int(line.split()[1]) / 1024


def measure(tiny: Path, path: Path) -> None:
    """Runs in a process of its own. The tiny file pays for the imports and the models."""
    read_document(tiny.read_bytes(), tiny.name)
    memory, start = peak_megabytes(), time.process_time()
    read_document(path.read_bytes(), path.name)
    print(f"{time.process_time() - start:.2f} | {peak_megabytes():.0f} (+{peak_megabytes() - memory:.0f})")


def main(names: list[str]) -> None:
    print("| Format | Usual size | CPU s | Peak MB (added) | Ten times: CPU s | Peak MB (added) |\n" + "|---" * 6 + "|")
    for name in names or CASES:
        suffix, make, usual, unit = CASES[name]
        with tempfile.TemporaryDirectory() as folder:
            tiny, *paths = (Path(folder, f"{label}.{suffix}") for label in ("tiny", "usual", "large"))
            for path, size in zip([tiny, *paths], (1, usual, 10 * usual), strict=True):
                path.write_bytes(make(size))
            command = [sys.executable, "-W", "ignore", "-m", "benchmarks.reading", "--measure", str(tiny)]
            results = [subprocess.check_output([*command, str(path)], text=True).strip() for path in paths]
        print(f"| {name} | {usual:,} {unit} | {' | '.join(results)} |", flush=True)


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        measure(*map(Path, sys.argv[2:]))
    else:
        main(sys.argv[1:])
