"""Takes images and link syntax out of Markdown, and leaves code as it is.

A full parser takes ten times as long on link-heavy pages, and this is on the answer's path. Every repeat below is
possessive and stops at its own opening character, so hostile text costs linear time.
"""

import re
from collections.abc import Iterator
from itertools import groupby

from research.web.characters import clean
from research.web.links import web_addresses

_FENCE = re.compile(r"[ \t]*+(`{3,}+(?!.*`)|~{3,}+)")
_DEFINITION = re.compile(r"""^ {0,3}\[([^\[\]^\n][^\[\]\n]*+)\]: *+<?([^\s<>]++)>?(?: ++["'(].*+)? *+$\n?""", re.M)
_LABEL = r"(?>(?:\\.|[^\[\]\\]|\[(?>(?:\\.|[^\[\]\\])*)\])*)"
_TARGET = (
    r"""\( *+(?P<address><[^<>\n]*+>|(?>(?:\\.|[^\s()\\]|\([^\s()]*+\))*))(?:\s++(?:"[^"\n]*+"|'[^'\n]*+'))? *+\)"""
)
_CODE = r"(?<!`)``(?!`)(?>(?:[^`\n]|`(?!`))+)``|(?<!`)`[^`\n]++`"
_REFERENCE = r"\[(?P<name>[^\[\]\n]*+)\]"
_IMAGE = re.compile(rf"(?P<kept>{_CODE}|\\.)|!\[(?P<label>{_LABEL})\](?:{_TARGET}|{_REFERENCE})|<img\b[^<>]*+>")
_LINK = re.compile(
    rf"(?P<kept>{_CODE}|\\.)|\[(?P<label>{_LABEL})\](?:{_TARGET}|{_REFERENCE})?|<(?P<bare>https?://[^\s<>]++)>"
)
_NOTE_MARK = re.compile(r"\\?\[\d{1,3}\\?\]")  # would read like one of the answer's citations
_BLANK_LINES = re.compile(r"\n{3,}")


def plain_markdown(text: str) -> tuple[str, tuple[str, ...]]:
    """Return the text with images dropped and links reduced to their words, and the links' http(s) addresses."""
    runs = [(code, "\n".join(line for _, line in run)) for code, run in groupby(_lines(clean(text)), lambda x: x[0])]
    defined = {name.lower(): target for code, run in runs if not code for name, target in _DEFINITION.findall(run)}
    addresses: list[str] = []

    def unlink(match: re.Match[str]) -> str:
        if match["kept"]:
            return match[0]
        address = match["bare"] or match["address"]
        if address is None:
            address = defined.get((match["name"] or match["label"]).lower())
        if address is None:  # mere brackets, as in x[0][1]
            return match[0]
        addresses.append(address.strip("<>").replace("\\", ""))
        label = match["bare"] or match["label"]
        return "" if _NOTE_MARK.fullmatch(label) else label

    def prose(run: str) -> str:
        run = _IMAGE.sub(lambda match: match["kept"] or "", _DEFINITION.sub("", run))
        lines = _LINK.sub(unlink, run).split("\n")
        return _BLANK_LINES.sub("\n\n", "\n".join(line.rstrip() for line in lines))

    plain = "\n".join(run if code else prose(run) for code, run in runs)
    return plain.strip("\n"), web_addresses(addresses)


def _lines(text: str) -> Iterator[tuple[bool, str]]:
    """Yield each line, and whether it belongs to fenced code."""
    fence = ""
    for line in text.split("\n"):
        if fence:
            yield True, line
            if line.strip().startswith(fence) and not line.strip().strip(fence[0]):
                fence = ""
        else:
            fence = opening[1] if (opening := _FENCE.match(line)) else ""
            yield bool(fence), line


def fence_for(code: str, least: int = 3) -> str:
    """Longer than any run of backticks in the code, so that none can close it."""
    return "`" * max([least, *(len(run) + 1 for run in re.findall("`+", code))])


def unfenced(code: str) -> str:
    """Models often give code as they would show it."""
    return re.sub(r"\A\s*```\w*\n|```\s*\Z", "", code)


def escape_markdown(text: str) -> str:
    """Outside text, in which nothing is formatting or a citation mark."""
    return re.sub(r"[\\`*\[\]<>#|$~]|(?<!\w)_|_(?!\w)", r"\\\g<0>", text)
