"""Rewrites a problem in words, such as "integrate x^2 from 0 to 1", as a formula for the parser."""

import re

_SUPERSCRIPTS = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-")
_SPELLINGS = [
    (re.compile(spelling, re.I), symbol)
    for spelling, symbol in (
        (r"[`$]|\\left|\\right|\\[,;! ()\[\]]|\b(?:sympy|sp|math|np)\.(?=[a-z])|[?.\s]+$", ""),
        (r"^(?:(?:please|can you|could you|what is|what's|what are|find|compute|calculate|evaluate|the)\b:? ?)+", ""),
        (r"\\[dt]?frac ?\{((?:[^{}]|\{[^{}]*\})*)\} ?\{((?:[^{}]|\{[^{}]*\})*)\}", r"((\1)/(\2))"),
        (r"\*\*|\bto the power of\b", "^"),
        (r"[×·⋅]|\\cdot|\\times|\btimes\b", "*"),
        (r"÷|\bdivided by\b", "/"),
        (r"[−–]|\bminus\b", "-"),
        (r"\bplus\b", "+"),
        (r" ?\bsquared\b", "^2"),
        (r" ?\bcubed\b", "^3"),
        (r"==|\bequals\b|\bis equal to\b", "="),
        (r"≤|\\leq?\b", "<="),
        (r"≥|\\geq?\b", ">="),
        (r"→|\\to\b|\b(?:approaches|tends to|goes to)\b", "->"),
        (r"∞|\\infty|\binf(?:inity)?\b", "oo"),
        (r"(?<=%) ?of\b", "*"),
        (r",? please$", ""),
        (r"(?<=[\d)]),? where (?=[a-z] ?[<>])", ", "),
        (r"( from .+ to .+?),?( with respect to \w+)$", r"\2\1"),
        (r"π", " pi "),
        (r"√|\b(?:the )?square root of\b", " sqrt "),
        (r"∫|\\int(?![a-z])", "integrate "),
        (r"\\(?=[a-z])", " "),
        (r"\bdir ?= ?|['\"](?=[-+]['\"])|(?<=['\"][-+])['\"]", ""),
    )
]
_ORDERS = {"first": 1, "second": 2, "third": 3, "fourth": 4, "2nd": 2, "3rd": 3, "4th": 4}
_BY = r"(?:,? (?:with respect to|wrt|w\.r\.t\.?) (?P<x>\w+))?"
_NAMED = r"(?:[a-z](?:\([a-z]\))? ?= ?)?"  # as in "the derivative of y = x^2"
_RANGE = r"(?:from|between|for) (?:(?P<k>[a-z]) ?(?:=|from) ?)?(?P<a>.+?) (?:to|and) (?P<b>.+?)"
_DX = r"(?:[ *]?d(?P<dx>[a-z]))?"
_POINT = r"(?P<x>[a-z]+) ?-> ?(?P<a>.+?)(?:\^?(?P<side>[-+])| from (?:the )?(?P<word>left|right|below|above))?"
_INTEGRAL = r"(?:integrate|(?:(?:in)?definite )?integral|antiderivative)"
_PHRASES = [
    (name, re.compile(pattern, re.I))
    for name, pattern in (
        (
            "diff",
            rf"(?:(?P<order>{'|'.join(_ORDERS)}) )?(?:(?:partial )?derivative(?: of)?|differentiate|diff):? "
            rf"{_NAMED}(?P<f>.+?){_BY}(?: (?:at|when) [a-z] ?= ?(?P<at>.+))?",
        ),
        ("diff", r"d/d(?P<x>[a-z]) ?(?:of )?(?P<f>.+?)(?: at [a-z] ?= ?(?P<at>.+))?"),
        ("integrate", rf"{_INTEGRAL} ?_(?P<a>\{{.+?\}}|\w+)\^(?P<b>\{{.+?\}}|\w+) (?P<f>.+?){_DX}"),
        ("integrate", rf"{_INTEGRAL} {_RANGE} of (?P<f>.+?){_DX}"),
        ("integrate", rf"{_INTEGRAL}(?: of)?:? {_NAMED}(?P<f>.+?){_DX}{_BY}(?:,? {_RANGE})?(?: d(?P<dy>[a-z]))?"),
        ("limit", rf"lim(?:it)?(?: of)?:? (?P<f>.+?),? (?:as|when|for) {_POINT}"),
        ("limit", rf"lim(?:it)?_? ?[({{] ?{_POINT} ?[)}}] ?(?:of )?(?P<f>.+)"),
        ("limit", rf"lim(?:it)? (?:as )?{_POINT},? (?:of )?(?!from )(?P<f>.+)"),
        ("summation", rf"sum(?: of)? (?P<f>.+?),? {_RANGE}"),
        (
            "series",
            r"(?:taylor |maclaurin )?series (?:of|for) (?P<f>.+?)(?: (?:at|around|about) (?:\w ?= ?)?(?P<a>.+))?",
        ),
        ("simplify", r"simplify(?::? |(?=\())(?P<f>.+)"),
        ("factor", r"(?:factor(?:i[sz]e)?|(?:prime )?factor(?:s|i[sz]ation) of)(?::? |(?=\())(?P<f>.+)"),
        ("expand", r"expand(?::? |(?=\())(?P<f>.+)"),
        (
            "solve",
            r"(?:solve for )?(?P<x>[a-z]\w*(?:(?:, ?| and )[a-z])*)(?::|,? (?:in|if|when|given|where)) (?P<f>.+)",
        ),
        ("solve", r"solve for (?P<x>[a-z]),? (?P<f>.+)"),
        (
            "solve",
            r"(?:solve|(?:solutions?|roots?|zeroe?s) (?:of|to))(?: (?:the|this))?(?: system(?: of equations)?"
            r"| (?:quadratic )?equations?| inequality)?:? (?P<f>.+?)(?:,? for (?P<x>\w+(?:(?:, ?| and )\w+)*))?",
        ),
        ("solve", r"(?P<f>.+?),? (?:solve )?for (?P<x>\w+(?:(?:, ?| and )\w+)*)"),
    )
]
_NOT_UNKNOWNS = ("solve", "equation", "equations", "system")


def as_formula(problem: str) -> str:
    text = " ".join(re.sub(r"(?<=[^\s:,;])\s*\n\s*(?=\S)", "; ", problem.strip()).split())
    text = re.sub("[⁰¹²³⁴⁵⁶⁷⁸⁹⁻]+", lambda power: f"^({power[0].translate(_SUPERSCRIPTS)})", text)
    for spelling, symbol in _SPELLINGS:
        text = " ".join(spelling.sub(symbol, text).split())
    for name, phrase in _PHRASES:
        if (match := phrase.fullmatch(text)) and (match.groupdict().get("x") or "").lower() not in _NOT_UNKNOWNS:
            return _call(name, {key: value for key, value in match.groupdict().items() if value})
    return _listed(text)


def _listed(text: str) -> str:
    return re.sub(r"(?:[,;] ?)?\band\b|;", ",", text)


def _call(name: str, parts: dict[str, str]) -> str:
    """In a formula, _ stands for the variable that is meant."""
    body, variable = parts["f"], next((parts[key] for key in ("x", "dx", "dy", "k") if key in parts), "_")
    match name:
        case "solve":
            return f"solve([{_listed(body)}], [{_listed(parts.get('x', ''))}])"
        case "diff":
            derivative = f"diff({body}, {variable}, {_ORDERS[parts.get('order', 'first').lower()]})"
            return f"subs({derivative}, {variable}, {parts['at']})" if "at" in parts else derivative
        case "integrate" | "summation" if "b" in parts:
            return f"{name}({body}, ({variable}, {parts['a']}, {parts['b']}))"
        case "limit":
            word = parts.get("word", "").lower()
            side = parts.get("side") or (word and ("-" if word in ("left", "below") else "+"))
            return f"limit({body}, {variable}, {parts['a']}{f', {side}' * bool(side)})"
        case "series":
            return f"series({body}, _, {parts.get('a', 0)})"
    return f"{name}({body})" if variable == "_" else f"{name}({body}, {variable})"
