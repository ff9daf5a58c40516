"""JSON and JSON Lines. Each value is named by its path, so that a passage makes sense alone."""

import json
import re
from collections.abc import Iterator
from typing import Any

from research.documents import Document, Section
from research.knowledge.readers.file import CHARACTERS, File, Limit
from research.knowledge.readers.tables import table_text
from research.web.characters import one_line

VALUES = Limit(5_000_000, "values")
MAX_DEPTH = 100
MAX_COLUMNS = 12
MAX_CELL_CHARACTERS = 200
_SPACE = re.compile(r"\s*+")
# Numbers stay as they were written, however long.
_DECODER = json.JSONDecoder(parse_float=str, parse_int=str, parse_constant=str, strict=False)


def read_json(file: File) -> Document:
    values = list(json_values(file))
    blocks = _blocks(values[0] if len(values) == 1 else values, "", 0, file)
    return Document(file.label, (Section(re.sub("\n{3,}", "\n\n", "\n".join(blocks)).strip()),))


def json_values(file: File, decoder: json.JSONDecoder = _DECODER) -> Iterator[Any]:
    text, at = file.text(), 0
    file.spend(VALUES, text.count(","))  # about one a value, and known before they take any memory
    while (space := _SPACE.match(text, at)) and space.end() < len(text):
        try:
            value, at = decoder.raw_decode(text, space.end())
        except json.JSONDecodeError as error:
            raise file.refusal(
                f"is not valid JSON at line {error.lineno}, column {error.colno}. Mend it, or rename it to .txt."
            ) from error
        file.spend(VALUES, 1)
        yield value


def _blocks(value: Any, path: str, depth: int, file: File) -> Iterator[str]:
    """Yield lines, with an empty one between records."""
    if depth > MAX_DEPTH:
        raise file.refusal(f"is over the limit of {MAX_DEPTH} levels of nesting. Flatten it, or rename it to .txt.")
    file.spend(CHARACTERS, len(path))
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _blocks(item, f"{path}.{one_line(key)}" if path else one_line(key), depth + 1, file)
    elif not isinstance(value, list) or all(map(_is_scalar, value)):
        if text := ", ".join(map(_scalar, value)) if isinstance(value, list) else _scalar(value):
            yield f"{path}: {text}" if path else text
    elif rows := _rows(value):
        yield from ["", path and f"{path}:", "", table_text(rows, file), ""]
    else:
        for item in value:
            yield from ["", *_blocks(item, path, depth + 1, file), ""]


def _rows(items: list[Any]) -> list[list[str]]:
    """Short, flat records with the same keys make a table."""
    keys = items[0].keys() if isinstance(items[0], dict) else {}.keys()
    if len(items) < 2 or not 2 <= len(keys) <= MAX_COLUMNS:
        return []
    if not all(isinstance(item, dict) and item.keys() == keys and all(map(_is_cell, item.values())) for item in items):
        return []
    return [list(keys), *([_scalar(item[key]) for key in keys] for item in items)]


def _is_scalar(value: Any) -> bool:
    return not isinstance(value, dict | list)


def _is_cell(value: Any) -> bool:
    return _is_scalar(value) and len(str(value)) <= MAX_CELL_CHARACTERS


def _scalar(value: Any) -> str:
    return one_line(value) if isinstance(value, str) else json.dumps(value)
