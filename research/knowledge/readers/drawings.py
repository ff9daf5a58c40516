"""The charts, SmartArt and pictures that Office keeps in parts of their own."""

from collections.abc import Iterator
from typing import Any

from lxml.etree import _Element as Element

from research.knowledge.readers.archive import attribute, parse_xml
from research.knowledge.readers.cell_values import shown
from research.knowledge.readers.file import CHARACTERS, File
from research.knowledge.readers.notices import SMALLEST_PICTURE
from research.knowledge.readers.tables import table_text
from research.models.loading import importing
from research.web.characters import one_line

INCH = 914_400  # in Office's own unit


def has_picture(root: Element) -> bool:
    """One that is large enough to hold a chart or a table, or whose size is given elsewhere."""
    sizes = (picture.find("{*}spPr/{*}xfrm/{*}ext") for picture in root.iter("{*}pic", "{*}imagedata"))
    return any(
        size is None or float(size.get("cx", 0)) * float(size.get("cy", 0)) >= SMALLEST_PICTURE * INCH**2
        for size in sizes
    )


def drawing_blocks(reference: Element, owner: Any, file: File) -> Iterator[str]:
    """`reference` is a `chart` or a diagram's `relIds`, in the library's part `owner`."""
    link = owner.rels.get(attribute(reference, "dm") or attribute(reference, "id"))
    if link is None or link.is_external or not (data := link.target_part.blob):
        return
    file.spend(CHARACTERS, len(data))
    root = parse_xml(data)
    if attribute(reference, "dm"):
        yield "\n".join(f"- {text}" for point in root.iter("{*}pt") if (text := _words(point)))
        return
    title = _words(root.find("{*}chart/{*}title"))
    yield f"Chart: {title}" if title else "Chart:"
    yield table_text(_chart_rows(root), file)


def _chart_rows(root: Element) -> Iterator[list[str]]:
    """The values cached in the chart, which are there even when its workbook is not."""
    names: list[str] = []
    rows: dict[tuple[str, str], dict[int, str]] = {}
    for column, series in enumerate(root.iter("{*}ser")):
        names.append(_words(series.find("{*}tx")) or f"Series {column + 1}")
        labels = _points(series, "cat") or _points(series, "xVal")
        for index, value in (_points(series, "val") or _points(series, "yVal")).items():
            rows.setdefault((index, labels.get(index, "")), {})[column] = value
    yield [_words(root.find(".//{*}catAx/{*}title")), *names]
    for (_, label), values in sorted(rows.items(), key=lambda row: row[0][0].zfill(9)):
        yield [label, *(values.get(column, "") for column in range(max(values) + 1))]


def _points(series: Element, name: str) -> dict[str, str]:
    codes = series.findtext(f"{{*}}{name}//{{*}}formatCode")
    points: dict[str, str] = {}
    for point in series.iterfind(f"{{*}}{name}//{{*}}pt"):
        index, text = point.get("idx", ""), point.findtext("{*}v") or ""
        # Categories in several levels share an index, the innermost first.
        points[index] = f"{_formatted(text, codes) if codes else text} {points.get(index, '')[:200]}".strip()
    return points


def _formatted(text: str, codes: str) -> str:
    with importing:
        from openpyxl.styles.numbers import is_date_format
        from openpyxl.utils.datetime import from_excel

    try:
        return shown(from_excel(float(text)) if is_date_format(codes[:255]) else float(text), codes)
    except (ValueError, OverflowError):
        return text


def _words(element: Element | None) -> str:
    if element is None:
        return ""
    paragraphs = ("".join(run.text or "" for run in each.iter("{*}t")) for each in element.iter("{*}p"))
    return one_line(" ".join(paragraphs) or element.findtext(".//{*}v") or "")
