"""Solves equations, systems and inequalities, and says where solutions may be missing."""

from collections.abc import Sequence
from contextlib import suppress
from itertools import pairwise
from typing import Any

import sympy
from sympy import S

from research.errors import BadInputError
from research.tools.maths.writing import code, plain, with_decimals

NONE = "none"
MAYBE_MORE = "I can't rule out other solutions."
SEARCHED = 100
MOST_WITH_COMPLEX = 4


def solutions(relations: Sequence[Any], unknowns: Sequence[Any], divisors: Sequence[Any]) -> tuple[str, str]:
    """The solutions in words, and any caveat."""
    if not all(isinstance(relation, sympy.Eq) for relation in relations):
        if len(unknowns) > 1:
            raise BadInputError("Inequalities can be solved for only one unknown.")
        return _ranges(relations, unknowns[0]), ""
    differences = [relation.lhs - relation.rhs for relation in relations]
    if len(differences) == 1 and len(differences[0].free_symbols | {*unknowns}) == 1:
        return _single(differences[0], unknowns[0], divisors)
    if all(sympy.simplify(difference) == 0 for difference in differences):
        return "any values", ""
    found = [one for one in sympy.solve(differences, unknowns, dict=True) if _is_defined(one, divisors)]
    texts = (" and ".join(with_decimals(one[x], x) for x in unknowns if x in one) for one in found)
    is_algebraic = all(difference.is_rational_function(*unknowns) for difference in differences)
    return ", or ".join(texts) or NONE, "" if is_algebraic else MAYBE_MORE


def _is_defined(solution: dict[Any, Any], divisors: Sequence[Any]) -> bool:
    return not any(divisor.subs(solution).is_zero for divisor in divisors)


def _single(difference: Any, x: Any, divisors: Sequence[Any]) -> tuple[str, str]:
    is_algebraic = difference.is_rational_function(x)
    if sympy.simplify(difference) == 0:
        return f"any {x} for which both sides are defined", ""
    found = sympy.solveset(difference, x, S.Complexes if is_algebraic else S.Reals)
    if isinstance(found, sympy.FiniteSet):
        found = sympy.FiniteSet(*(root for root in found if _is_defined({x: root}, divisors)))
    if found is S.EmptySet:
        return NONE if is_algebraic else f"{NONE} among the real numbers", ""
    if isinstance(found, sympy.FiniteSet) and len(found) > MOST_WITH_COMPLEX:
        real = [root for root in found if root.evalf(chop=True).is_real]
        if 0 < len(real) < len(found):
            return _listed(real, x), "I left out the complex solutions."
    if isinstance(found, sympy.FiniteSet):
        return _listed([sympy.simplify(root) if not is_algebraic else root for root in found], x), ""
    parts = found.args if isinstance(found, sympy.Union) else [found]
    if all(isinstance(part, sympy.ImageSet) and part.base_sets == (S.Integers,) for part in parts):
        families = (f"`{x} = {plain(part.lamda.expr)}`" for part in parts)
        return f"{' or '.join(families)}, for any integer n", ""
    if all(isinstance(part, sympy.Interval | sympy.FiniteSet) for part in parts):
        return _intervals(found, x), ""
    roots = []
    with suppress(NotImplementedError):
        roots = [root for root in sympy.solve(difference, x) if root.evalf(chop=True).is_real]
    roots += [near for near in _crossings(difference, x) if all(abs(near - root.evalf()) > 1e-7 for root in roots)]
    if not roots:
        raise BadInputError(f"No solution was found, by algebra or by a search from -{SEARCHED} to {SEARCHED}.")
    return _listed(sorted(roots, key=lambda root: abs(root.evalf()))[:10], x), MAYBE_MORE


def _listed(roots: Sequence[Any], x: Any) -> str:
    def place(root: Any) -> tuple[bool, float, float]:
        value = complex(root.evalf(5, chop=True))
        return bool(value.imag), value.real, value.imag

    return " or ".join(with_decimals(root, x) for root in sorted(roots, key=place))


def _crossings(difference: Any, x: Any) -> list[Any]:
    """Where the sign changes, other than at a pole."""
    points = [sympy.Float(step / 4 + 0.01) for step in range(-4 * SEARCHED, 4 * SEARCHED)]
    values = [(point, difference.xreplace({x: point}).evalf()) for point in points]
    roots = []
    for (left, before), (right, after) in pairwise(values):
        if before.is_Float and after.is_Float and before * after < 0:
            with suppress(ValueError, ZeroDivisionError, TypeError):
                root = sympy.nsolve(difference, x, (left, right), solver="anderson")
                roots += [root] if left <= root <= right else []
    return roots


def _ranges(relations: Sequence[Any], x: Any) -> str:
    if any(sympy.periodicity(relation.lhs - relation.rhs, x) for relation in relations):
        raise BadInputError("Inequalities that repeat, such as sin(x) > 0, can't be solved here.")
    return _intervals(sympy.Intersection(*(sympy.solveset(relation, x, S.Reals) for relation in relations)), x)


def _intervals(found: Any, x: Any) -> str:
    if found is S.EmptySet or found is S.Reals:
        return NONE if found is S.EmptySet else f"any real {x}"
    texts = []
    for part in found.args if isinstance(found, sympy.Union) else [found]:
        if isinstance(part, sympy.FiniteSet):
            texts.append(_listed(list(part), x))
        elif not isinstance(part, sympy.Interval):
            raise NotImplementedError
        elif part.end is S.Infinity:
            texts.append(code((sympy.Gt if part.left_open else sympy.Ge)(x, part.start, evaluate=False)))
        else:
            lower = f"{plain(part.start)} {'<' if part.left_open else '<='} " * bool(part.start.is_finite)
            texts.append(f"`{lower}{x} {'<' if part.right_open else '<='} {plain(part.end)}`")
    return " or ".join(texts)
