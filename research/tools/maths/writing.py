"""Writes SymPy's objects as people type them, in backticks, so that Markdown leaves them alone."""

import re
from typing import Any

import sympy

from research.errors import BadInputError

DIGITS = 10
SPELLINGS = {r"\*\*": "^", r"\boo\b": "infinity", r"\bE\b": "e", r"\bAbs\b": "abs", r"\b_n\b": "n"}


def plain(value: Any) -> str:
    if isinstance(value, sympy.Rel):
        return f"{plain(value.lhs)} {value.rel_op.replace('==', '=')} {plain(value.rhs)}"
    text = sympy.sstr(value, full_prec=False)
    for spelling, usual in SPELLINGS.items():
        text = re.sub(spelling, usual, text)
    return text


def code(value: Any) -> str:
    return f"`{plain(value)}`"


def with_decimals(value: Any, name: Any = None) -> str:
    """Such as `x = sqrt(2)` (about `1.414213562`)."""
    prefix = f"{name} = " if name is not None else ""
    if not isinstance(value, sympy.Expr):
        return code(value)
    if value.has(sympy.nan, sympy.zoo):
        raise BadInputError("That has no value: it divides by zero, or is otherwise undefined.")
    if not value.is_number or value.is_Integer or value.has(sympy.oo, -sympy.oo):
        return f"`{prefix}{plain(value)}`"
    near = value.evalf(DIGITS, chop=not value.is_real)
    if value.has(sympy.CRootOf, sympy.Float, sympy.Integral, sympy.Sum) or len(plain(value)) > 80:
        return f"about `{prefix}{plain(near)}`"
    if plain(near).replace(".0", "").replace("1*", "") == plain(value):
        return f"`{prefix}{plain(value)}`"
    is_exact = value.is_Rational and sympy.Rational(str(near)) == value
    return f"`{prefix}{plain(value)}` ({'' if is_exact else 'about '}`{plain(near)}`)"
