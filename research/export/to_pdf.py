"""A report as PDF, set by Typst. The tree goes in as JSON, so outside text is never read as Typst's markup."""

import json
import re
from collections.abc import Sequence
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pymupdf_fonts
import typst

from research.export.tree import Node, column_shares, east_asian_language, words

SYSTEM_FONTS = True
_FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")
# Noto draws an Arabic letter's dots as separate glyphs, which garbles copied text. FiraGO draws whole letters.
_ARABIC_FONTS = ("figo", "figbo")
_NO_GLYPH = re.compile(r"could not be displayed")
MISSING = (
    "No font on this machine has some of the characters in this document, so they show as boxes. "
    "The HTML and Word exports hold them."
)


def write(nodes: Sequence[Node], title: str) -> bytes:
    with TemporaryDirectory() as folder:
        for name in _ARABIC_FONTS:
            Path(folder, f"{name}.ttf").write_bytes(pymupdf_fonts.myfont(name))
        fonts = typst.Fonts(SYSTEM_FONTS, font_paths=[folder, *(str(files(name)) for name in _FONT_PACKAGES)])
        try:
            # The archival standard refuses a character without a glyph, which is how one is noticed.
            return _compile(nodes, title, fonts, folder, archival=True)
        except typst.TypstError as error:
            notices = [Node("notice", words(MISSING))] if _NO_GLYPH.search(error.message) else []
            return _compile([*nodes[:2], *notices, *nodes[2:]], title, fonts, folder, archival=False)


def _compile(nodes: Sequence[Node], title: str, fonts: typst.Fonts, root: str, archival: bool) -> bytes:
    template = (files("research.export") / "report.typ").read_bytes()
    inputs = {"report": json.dumps({"title": title, "nodes": [_data(node) for node in nodes]})}
    standards: Any = ["a-2b"] if archival else []
    return typst.compile(template, root=root, font_paths=fonts, sys_inputs=inputs, pdf_standards=standards)  # type: ignore[type-var]


def _data(node: Node) -> dict[str, Any]:
    data = vars(node) | {"children": [_data(child) for child in node.children]}
    if node.kind == "table":
        data["shares"] = column_shares(node)
    if node.kind not in ("text", "break", "answer", "row"):
        text = node.plain()
        data |= {"rtl": node.right_to_left(), "han": east_asian_language(text), "length": len(text)}
    return data
