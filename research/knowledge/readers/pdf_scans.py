"""Finds the PDF pages that are or hold pictures, and draws them for OCR. The caller holds pdfium's lock."""

from contextlib import closing
from itertools import islice
from math import prod

import pypdfium2 as pdfium
from pypdfium2 import raw

from research.knowledge.readers.notices import SMALLEST_PICTURE
from research.knowledge.readers.ocr import Picture
from research.knowledge.readers.pdf_lines import Line

MAX_STAMP_CHARACTERS = 200  # scanners and courts type a line or two over the picture
MAX_PIXELS = 150_000_000  # A3 at 600 dpi has 70 million
LONGEST_SIDE = 1_600
MAX_OBJECTS = 2_000
INCH = 72  # points


def length(lines: list[Line]) -> int:
    return sum(len(line.text) for line in lines)


def may_be_scan(page: pdfium.PdfPage, lines: list[Line]) -> bool:
    if not lines:  # letters can be drawn as outlines too
        return bool(raw.FPDFPage_CountObjects(page.raw) > 0)
    return length(lines) <= MAX_STAMP_CHARACTERS and sum(_areas(page)) > 0.5 * prod(page.get_size())


def has_picture(page: pdfium.PdfPage) -> bool:
    """One that fills a typed page is a backdrop, or a scan that has its text already."""
    return any(SMALLEST_PICTURE * INCH**2 <= area < 0.9 * prod(page.get_size()) for area in _areas(page))


def draw(page: pdfium.PdfPage) -> tuple[Picture, float] | None:
    """The picture and its pixels a point, or None for a page that would take too much memory or is a mere strip."""
    short, long = sorted(page.get_size())
    sizes = (image.get_px_size() for image in _images(page))
    if not short > long / 40 or sum(width * height for width, height in sizes) > MAX_PIXELS:
        return None
    with closing(page.render(scale=LONGEST_SIDE / long)) as bitmap:
        return bitmap.to_numpy()[:, :, :3].copy(), LONGEST_SIDE / long


def _areas(page: pdfium.PdfPage) -> list[float]:
    return [(right - left) * (top - bottom) for left, bottom, right, top in map(_bounds, _images(page))]


def _bounds(image: pdfium.PdfObject) -> tuple[float, float, float, float]:
    """On the page. pdfium gives them within the figure that holds the picture, which may be scaled."""
    bounds, holder = image.get_bounds(), image.container
    while holder:
        bounds, holder = holder.get_matrix().on_rect(*bounds), holder.container
    return bounds


def _images(page: pdfium.PdfPage) -> list[pdfium.PdfImage]:
    return [each for each in islice(page.get_objects(), MAX_OBJECTS) if isinstance(each, pdfium.PdfImage)]
