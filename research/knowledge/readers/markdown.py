"""Markdown, titled by its front matter or its opening heading."""

import re

import yaml

from research.documents import Document, Section
from research.knowledge.readers.file import File
from research.web.characters import clean, one_line
from research.web.markdown import plain_markdown
from research.web.page_facts import MAX_TITLE, whole_date

_FRONT_MATTER = re.compile(r"---[ \t]*+\n(.{0,10000}?)\n(?:---|\.\.\.)[ \t]*+(?:\n|\Z)", re.S)
_HEADING = re.compile(r"# ++(.+)|(.++)\n=++$", re.M)


def read_markdown(file: File) -> Document:
    fields, body = _split(clean(file.text()).lstrip("\n"))
    text, links = plain_markdown(body)
    heading = _HEADING.match(text)
    title = fields.get("title") or (heading and (heading[1] or heading[2])) or ""
    return Document(
        one_line(title)[:MAX_TITLE] or file.label,
        (Section(text),),
        published_at=whole_date(fields.get("date", "")),
        authors=(author,) if (author := one_line(fields.get("author", ""))) else (),
        links=links,
    )


def _split(text: str) -> tuple[dict[str, str], str]:
    """Whatever is not a YAML mapping between the rules stays in the text."""
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text
    try:
        fields = yaml.load(match[1], yaml.BaseLoader)  # builds only strings, lists and dicts
    except (yaml.YAMLError, RecursionError, ValueError, OverflowError):
        return {}, text
    if not isinstance(fields, dict):
        return {}, text
    return {key.lower(): value for key, value in fields.items() if isinstance(value, str)}, text[match.end() :]
