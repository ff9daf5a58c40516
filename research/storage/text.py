"""PostgreSQL can't hold a NUL, and neither database a lone surrogate. Each becomes U+FFFD, so offsets stay true."""

import json
import re
from typing import Any

UNSTORABLE = re.compile("[\x00\ud800-\udfff]")
ESCAPE = re.compile(r"\\(?:u0000|.)")


def storable(value: Any) -> Any:
    """A statement's parameters, in any of the shapes that a driver takes."""
    if isinstance(value, str):
        return UNSTORABLE.sub("\ufffd", value)
    if isinstance(value, dict):
        return {name: storable(item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        return type(value)(map(storable, value))
    return value


def as_json(value: Any) -> str:
    text = json.dumps(value, ensure_ascii=False)  # so that text in JSON can be searched
    if "\\u0000" in text:
        text = ESCAPE.sub(lambda escape: "\ufffd" if escape[0] == "\\u0000" else escape[0], text)
    return storable(text)
