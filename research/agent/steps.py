"""Reads a ReAct step out of a model's reply, whole or still arriving, forgiving the usual slips."""

import ast
import json
import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import dirtyjson

from research.models.replies import strip_thinking

_START = r"^[ \t>#*_`-]{0,6}"
_COLON = r"[*_]{0,2}:(?:\*\*|__)?[ \t]*"
THOUGHT = re.compile(rf"\s*[#*_]{{0,4}} ?Thought{_COLON}", re.I)
ANSWER = rf"(?:Final )?Answer{_COLON}"
# "Action:" in prose is no call: a tool's name must follow, and then its arguments.
ACTION = (
    rf"Action{_COLON}\s?[`*\"']{{0,2}}(?P<tool>[\w.]{{1,60}})[`*\"']{{0,2}}"
    rf"(?:(?:\(\))?\s{{0,9}}[*_]{{0,2}}Action Input{_COLON}|(?=\(| ?\{{)|(?<=\w)\s{{0,9}}\Z)"
)
OWN_LINE = re.compile(rf"{_START}(?:{ANSWER}|{ACTION})", re.I | re.M)
OWN_SENTENCE = re.compile(rf"(?:{_START}|(?<=[.!?] ))(?:{ANSWER}|{ACTION})", re.M)
IN_LINE = re.compile(rf"\b(?:{ANSWER}|{ACTION})")
ANY_ACTION_LINE = re.compile(rf"{_START}(?:Action|Observation)\b", re.M)
OBSERVATION = re.compile(rf"{_START}Observation{_COLON}", re.M)
FENCE = re.compile(r"\A\s*```\w*\s*\n(?=\W{0,2}(?:Thought|Action|Answer))")
ACTION_LINE = re.compile(rf"{_START}{ACTION}", re.I | re.M)
PLANNED_TOOL = re.compile(r"^Then: (\w+)\s*\Z", re.M)  # the embedded model names its next tool in advance
NO_ACTION = "Action: none"  # precedes an answer that needs no source


class Action(NamedTuple):
    tool: str
    argument_text: str


@dataclass(frozen=True)
class Step:
    thought: str = ""
    actions: tuple[Action, ...] = ()
    answer: str | None = None
    overran: bool = False  # it went on to make up a tool's result


def read_step(reply: str) -> Step:
    text = strip_thinking(reply)
    if FENCE.match(text):
        text = FENCE.sub("", text).rstrip().removesuffix("```")
    opening = THOUGHT.match(text)
    text = text[opening.end() :] if opening else text.lstrip()
    keyword = _keyword(text, bool(opening))
    if keyword is None:
        return (
            Step(thought=_thought(text))
            if opening or re.match(r"Action( Input)?\W{0,2}:", text)
            else Step(answer=text.strip())
        )
    thought, rest = _thought(text[: keyword.start()]), text[keyword.end() :]
    if keyword["tool"] is None:
        return Step(thought, answer=rest.strip())
    rest, *made_up = OBSERVATION.split(rest, maxsplit=1)
    later = [match for match in ACTION_LINE.finditer(rest) if match["tool"].lower() != "none"]
    tools = [match["tool"].rpartition(".")[2] for match in (keyword, *later)]
    spans = zip([0, *(match.end() for match in later)], [*(match.start() for match in later), len(rest)], strict=True)
    actions = (Action(tool, rest[start:end].strip()) for tool, (start, end) in zip(tools, spans, strict=True))
    return Step(thought, tuple(actions), overran=bool(made_up))


def _keyword(text: str, after_thought: bool) -> re.Match[str] | None:
    for pattern in (OWN_SENTENCE, OWN_LINE, IN_LINE) if after_thought else (OWN_LINE,):
        for match in pattern.finditer(text):
            if (match["tool"] or "").lower() == "none":
                continue
            # A reply that opens with cited prose is an answer, whatever its later lines start with.
            before = text[: match.start()]
            is_prose = not after_thought and not match["tool"] and ("\n\n" in before.strip() or "[" in before)
            return None if is_prose else match
    return None


def _thought(text: str) -> str:
    return ANY_ACTION_LINE.split(text, maxsplit=1)[0].strip()


def read_arguments(text: str) -> dict[str, Any]:
    """JSON, its sloppy forms, a Python call's arguments, or a bare value. Raises ValueError for anything else."""
    text = re.sub(r"\A```\w*", "", text).strip().strip("`").strip()
    try:
        if text.lstrip("( ").startswith("{"):
            return _object(text.lstrip("( "))
        if text.startswith("("):
            match ast.parse("call" + text[: text.rfind(")") + 1], mode="eval").body:
                case ast.Call(args=[value], keywords=[]):
                    return {"input": ast.literal_eval(value)}
                case ast.Call(args=[], keywords=[_, *_] as keywords):
                    return {str(keyword.arg): ast.literal_eval(keyword.value) for keyword in keywords}
    except (SyntaxError, ValueError, TypeError, IndexError, RecursionError, MemoryError) as error:
        if "{" in text:
            raise ValueError("The Action Input is not a JSON object.") from error
    return {"input": text.partition("\n")[0].strip().strip("\"'")} if text else {}


def _object(text: str) -> dict[str, Any]:
    try:
        return json.JSONDecoder(strict=False).raw_decode(text)[0]
    except ValueError:
        return json.loads(json.dumps(dirtyjson.loads(text)))
