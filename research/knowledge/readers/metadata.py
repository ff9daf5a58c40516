"""Tells a file's real title and authors from what programs write when nobody gave any."""

import re

from research.web.characters import one_line
from research.web.page_facts import MAX_TITLE

MAX_AUTHORS = 30
_NO_TITLE = re.compile(
    r"^\W*+(?:untitled|anonymous|unknown|no title|title|none|document|presentation|slide|book|layout|print)"
    r"(?: document| presentation)?[\W\d]*+$|^microsoft \w++ - |^powerpoint presentation$|^word document$|^about:blank$"
    r"|^\w:\\|^/|\.(?:pdf|docx?|pptx?|xlsx?|od[tps]|rtf|txt|tex|dvi|e?ps|indd|qx[dp]|html?|tmp)$|^[\W\d_]*+$",
    re.I,
)
_NO_PERSON = re.compile(
    r"\b(?:user|admin\w*|owner|author|unknown|anonymous|microsoft|office|adobe|scanner|apache|your name)\b|[\d@\\_]",
    re.I,
)


def real_title(stated: str | None) -> str:
    title = one_line(stated or "")[:MAX_TITLE]
    return "" if _NO_TITLE.search(title) else title


def real_authors(stated: str | None) -> tuple[str, ...]:
    """Only full names count: a single word is nearly always a login or a program."""
    names: list[str] = []
    for part in re.split(r";| and | & ", one_line(stated or "")[:2000]):
        listed = [name.strip() for name in part.split(",") if name.strip()]
        names += listed if all(" " in name for name in listed) else [part.strip()]  # or it is "Quill, Ada"
    return tuple(name for name in names if " " in name and not _NO_PERSON.search(name))[:MAX_AUTHORS]
