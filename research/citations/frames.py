"""Finds the parts of a sentence that it only supposes, reports or denies.

A claim cut out of such a part shares every word with it, and the entailment model often misses the few around them.
"""

import re
from collections.abc import Iterator

_UNTRUE = r"(?:false|untrue|(?:not|n['’]t) (?:true|the case|correct)|myth|misconception|hoax)"
_DOUBT = re.compile(
    rf"(?:\b|(?=n['’]t))(?:{_UNTRUE}|unlikely|doubtful|rumou?r(?:s|ed)?|alleg(?:e[sd]?|ations?)|den(?:y|ie[sd])"
    r"|claim(?:s|ed)?|some(?: \w+)? (?:say|believe|think|argue)|(?:once|formerly) (?:thought|believed)"
    r"|(?:false|wrong|mistaken|incorrect|erroneous)(?:ly)? \w+|no (?:\w+ )?(?:evidence|proof)"
    r"|(?:not|never|nobody|no one)(?: \w+){0,2} (?:shown|proved|proven|established|mean)) that\b"
    r"|\b(?:supposedly|allegedly|purportedly|whether|according to (?:\w+ ){0,2}(?:legend|myth|rumou?r)s?,)(?= |,)",
    re.IGNORECASE,
)
_DOUBT_ENDS = re.compile(r";|, (?:but|yet|when|while|whereas)\b")
_RETRACTION = re.compile(rf"[,;(] ?(?:but )?(?:this|that|which|a claim that) (?:claim )?(?:is|was) ?(?:a )?{_UNTRUE}\b")
_CONDITION = re.compile(r"(?:^If,?|\b[Uu]nless|(?<!ven )(?<!as )\bif) (?!not\b|any\b)(?P<first>(?:[^,;()]|, ?(?=\d))*)")
_HEDGE = re.compile(
    r"\b(?:if|unless|whether|when(?:ever)?|provided|would|may|might|could|not|no|never|false(?:ly)?|untrue|myth|legend"
    r"|misconception|hoax|unlikely|doubt\w*|rumou?r\w*|alleg\w+|den(?:y|ie[sd])|suppos\w+|purported\w*|claim\w*"
    r"|sa(?:ys?|id)|believ\w+|thought|argue\w*|reported\w*|according)\b|n['’]t\b",
    re.IGNORECASE,
)


def unasserted(sentence: str, claim: str) -> list[str]:
    """The parts that can't support the claim. One that adds a hedge of its own may be reporting them fairly."""
    return [part for part in _parts(sentence) if _hedges(claim) <= _hedges(part)]


def _hedges(text: str) -> set[str]:
    return {hedge.lower() for hedge in _HEDGE.findall(text)}


def _parts(sentence: str) -> Iterator[str]:
    for doubt in _DOUBT.finditer(sentence):
        yield _DOUBT_ENDS.split(sentence[doubt.end() :], maxsplit=1)[0]
    if retraction := _RETRACTION.search(sentence):
        yield sentence[: retraction.start()]
    for condition in _CONDITION.finditer(sentence):
        yield condition["first"]
        if before := sentence[: condition.start()]:
            yield re.split(r";|, (?:and|but|which) ", before)[-1]  # what depends on it
        if not before or before.endswith((", ", "; ")):
            clause = sentence[condition.start("first") :].partition(";")[0]
            yield clause.rpartition(", ")[0]  # the condition may have commas of its own
            yield clause.removeprefix(condition["first"])
