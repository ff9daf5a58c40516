"""What a Word paragraph's style makes of it: a heading, or an item with the number that Word would show."""

import re
from string import ascii_lowercase

from lxml.etree import _Element as Element

from research.knowledge.readers.archive import attribute, setting

MAX_INHERITANCE = 10
_HEADING = re.compile(r"heading ([1-9])", re.I)
_TENS = ("", "x", "xx", "xxx", "xl", "l", "lx", "lxx", "lxxx", "xc")
_UNITS = ("", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix")


class Styles:
    def __init__(self, styles: Element | None, numbering: Element | None) -> None:
        self._styles = _by_id(styles, "style", "styleId")
        self._lists = _by_id(numbering, "num", "numId")
        shapes = _by_id(numbering, "abstractNum", "abstractNumId")
        self._levels = {key: _by_id(shape, "lvl", "ilvl") for key, shape in shapes.items()}
        self._counts: dict[str, dict[int, int]] = {}
        self._begun: set[tuple[str, int]] = set()
        self._known: dict[tuple[str, str], str] = {}

    def name(self, paragraph: Element) -> str:
        return self._inherited(paragraph, "name").lower()

    def heading_level(self, paragraph: Element) -> int:
        """0 for body text."""
        name = self.name(paragraph)
        if named := _HEADING.fullmatch(name):
            return min(int(named[1]), 6)
        outline = self._inherited(paragraph, "pPr/outlineLvl")
        return min(int(outline) + 1, 6) if outline in tuple("012345678") else int(name == "title")

    def marker(self, paragraph: Element) -> str:
        """Such as "- " or "  2.1 ". Each call counts the paragraph."""
        key, depth = self._inherited(paragraph, "pPr/numPr/numId"), self._inherited(paragraph, "pPr/numPr/ilvl") or "0"
        shape = setting(self._lists.get(key), "abstractNumId") or ""
        levels = self._levels.get(shape, {})
        if depth not in levels or depth not in tuple("012345678"):
            return ""
        at = int(depth)
        counts = self._counts[shape] = {level: n for level, n in self._counts.get(shape, {}).items() if level <= at}
        counts[at] = counts[at] + 1 if at in counts else _start(levels[depth])
        if (key, at) not in self._begun:  # lists of one shape count on together, unless one says to restart
            self._begun.add((key, at))
            if restart := setting(_by_id(self._lists[key], "lvlOverride", "ilvl").get(depth), "startOverride"):
                counts[at] = int(restart)
        if setting(levels[depth], "numFmt") == "bullet":
            return f"{'  ' * at}- "

        def number(match: re.Match[str]) -> str:
            level = levels.get(str(int(match[1]) - 1))
            return _numeral(counts.get(int(match[1]) - 1, _start(level)), setting(level, "numFmt") or "")

        label = re.sub(r"%([1-9])", number, (setting(levels[depth], "lvlText") or "")[:50]).strip()
        return label and f"{'  ' * at}{label} "

    def _inherited(self, paragraph: Element, path: str) -> str:
        if (own := setting(paragraph, path)) is not None:
            return own
        key = (setting(paragraph, "pPr/pStyle") or "", path)
        if key not in self._known:
            style, value = self._styles.get(key[0]), None
            for _ in range(MAX_INHERITANCE):
                value = value or setting(style, path)
                style = self._styles.get(setting(style, "basedOn") or "")
            self._known[key] = value or ""
        return self._known[key]


def _by_id(parent: Element | None, tag: str, key: str) -> dict[str, Element]:
    return {} if parent is None else {attribute(child, key): child for child in parent.iterfind(f"{{*}}{tag}")}


def _start(level: Element | None) -> int:
    return int(setting(level, "start") or 1)


def _numeral(number: int, kind: str) -> str:
    text = str(number)
    if kind.endswith("Letter") and 0 < number < 100:
        text = ascii_lowercase[(number - 1) % 26] * ((number + 25) // 26)
    elif kind.endswith("Roman") and 0 < number < 100:
        text = _TENS[number // 10] + _UNITS[number % 10]
    return text.upper() if kind.startswith("upper") else text
