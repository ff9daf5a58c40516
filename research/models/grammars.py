"""Pieces of Lark grammars, in llguidance's dialect, that constrain the embedded model. Other providers ignore them."""

import json
from collections.abc import Iterable
from typing import Any

ANY_TEXT = "start: /(?s:.*)/"
JSON_OPTIONS = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": ", "lenient": True}


def build_json_rule(schema: dict[str, Any]) -> str:
    return f"%json {json.dumps(schema | {'x-guidance': JSON_OPTIONS})}"


def build_mark_pattern(numbers: Iterable[int]) -> str:
    """A regular expression for one citation mark that names one of `numbers`."""
    return rf"\[({'|'.join(map(str, numbers))})\]"


def build_cited_text_grammar(numbers: Iterable[int], max_sentences: int) -> str:
    """One paragraph in which each sentence ends with a mark that names one of `numbers`."""
    sentence = rf"[^\s\[<#*]([^\[\n.]|\.[^\s\[])+({build_mark_pattern(numbers)}){{1,3}}\.?"
    return f"start: /{sentence}( {sentence}){{0,{max_sentences - 1}}}/"
