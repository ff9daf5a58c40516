"""The cited sources as BibTeX, one entry a source."""

import hashlib
import re
import unicodedata
from collections.abc import Sequence

from research.export.files import web_address
from research.export.report import Authors
from research.results import CitedSource, Result
from research.web.characters import one_line

# BibTeX counts braces even after a backslash, so they are spelled out.
_ESCAPES = str.maketrans(
    {char: f"\\{char}" for char in "&%$#_"}
    | {
        "\\": r"\textbackslash{}",
        "{": r"\textbraceleft{}",
        "}": r"\textbraceright{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_ORGANISATION = re.compile(r"\b(and|of|for|the|inc|ltd|team|staff|agency|institute|university|organi[sz]ation)\b", re.I)


def write(results: Sequence[Result], authors: Authors) -> str:
    cited: dict[str, list[CitedSource]] = {}
    for source in (source for result in results for source in result.sources if source.kind != "computed"):
        cited.setdefault(source.url or source.source_id or source.title, []).append(source)
    entries = [_entry(identity, passages, authors) for identity, passages in cited.items()]
    return "\n".join(entries) or "% No sources were cited.\n"


def _entry(identity: str, passages: Sequence[CitedSource], authors: Authors) -> str:
    source = max(passages, key=lambda passage: passage.fetched_at)
    names = next((authors[p.source_id] for p in passages if p.source_id and p.source_id in authors), ())
    published, address = source.published_at, web_address(source.url)
    places = "; ".join(dict.fromkeys(passage.location for passage in passages if passage.location))
    notes = [places and f"Cited: {places}", source.kind == "note" and "A note written by the model"]
    fields = {
        # The inner braces keep a style from changing the capitals.
        "title": f"{{{_escaped(source.title) or 'Untitled'}}}",
        "author": " and ".join(_name(name) for name in names if one_line(name).strip(", ")),
        "year": str(published.year) if published else "",
        "date": str(published or ""),
        "url": address,
        "urldate": str(source.fetched_at.date()) if address else "",
        "note": _escaped(". ".join(note for note in notes if note)),
    }
    lines = [f"  {name} = {{{value}}},\n" for name, value in fields.items() if value]
    month = f"  month = {_MONTHS[published.month - 1]},\n" if published else ""
    return f"@misc{{{_key(identity, source)},\n{''.join(lines)}{month}}}\n"


def _key(identity: str, source: CitedSource) -> str:
    """It depends on the source alone, so files from different answers can be merged."""
    ascii_title = unicodedata.normalize("NFKD", source.title).encode("ascii", "ignore").decode().lower()
    word = next(iter(re.findall(r"[a-z]{4,20}", ascii_title)), "source")
    digest = hashlib.sha256(identity.encode(errors="replace")).hexdigest()[:8]
    return f"{word}{source.published_at.year if source.published_at else ''}-{digest}"


def _name(name: str) -> str:
    """Braces keep whole what BibTeX would split wrongly."""
    text = _escaped(name)
    return f"{{{text}}}" if _ORGANISATION.search(text) or text.count(",") > 1 or text.endswith(",") else text


def _escaped(text: str) -> str:
    return one_line(text).translate(_ESCAPES)
