import pytest
import sympy
from hypothesis import given, settings
from hypothesis import strategies as st

from research.errors import BadInputError
from research.tools.maths.answers import answer
from research.tools.maths.parser import Parser
from research.tools.maths.phrases import as_formula
from research.tools.maths.writing import plain


def result(problem):
    return answer(as_formula(problem))["result"].replace("`", "")


@pytest.mark.parametrize(
    ("problem", "expected"),
    [
        ("x^2 - 4 = 0", "x = -2 or x = 2"),
        ("Solve x² − 4 = 0.", "x = -2 or x = 2"),
        ("solve(x**2 - 4, x)", "x = -2 or x = 2"),
        ("solve(Eq(x**2, 4), x)", "x = -2 or x = 2"),
        ("What are the roots of x^2 - 5x + 6?", "x = 2 or x = 3"),
        ("2x + 3 = 7", "x = 2"),
        ("Solve for x: 2(x + 1) = 1,000", "x = 499"),
        ("What is x if 0.1x = 0.3?", "x = 3"),
        ("1.2 * price = 60", "price = 50"),
        ("solve ax + b = 0 for x", "x = -b/a"),
        ("x^2 = 2", "x = -sqrt(2) (about -1.414213562) or x = sqrt(2) (about 1.414213562)"),
        ("x^2 + 1 = 0", "x = -I or x = I"),
        ("x + 1 = x", "none"),
        ("x^2/x = 0", "none"),
        ("2^x = 8", "x = 3"),
        ("|x - 1| = 2", "x = -1 or x = 3"),
        ("sin x = 0", "x = 2*n*pi or x = 2*n*pi + pi, for any integer n"),
        ("cos(x) = x", "about x = 0.7390851332"),
        ("x + y = 3 and x - y = 1", "x = 2 and y = 1"),
        ("Solve the system:\nx + y = 3\nx - y = 1", "x = 2 and y = 1"),
        ("solve([x + y - 3, x - y - 1], [x, y])", "x = 2 and y = 1"),
        ("x^2 < 4", "-2 < x < 2"),
        ("1 < 2x + 1 <= 5", "0 < x <= 2"),
        ("2 + 2 = 5", "false"),
        ("What is the derivative of sin(x)*x?", "x*cos(x) + sin(x)"),
        ("diff(x**2, x)", "2*x"),
        ("d/dx e^(2x)", "2*exp(2*x)"),
        ("second derivative of f(t) = t^3", "6*t"),
        ("derivative of x^2 y with respect to y", "x^2"),
        ("derivative of x^3 at x = 2", "12"),
        ("integrate x^2 from 0 to 1", "1/3 (about 0.3333333333)"),
        ("integrate(x**2, (x, 0, 3))", "9"),
        ("integral of 2x dx", "x^2 + C"),
        (r"\int_0^{\pi} \sin x \, dx", "2"),
        ("integrate e^(-x) from 0 to infinity", "1"),
        ("integrate 1/x from -1 to 1", "undefined, since it does not converge"),
        ("limit of sin(x)/x as x -> 0", "1"),
        ("lim x→∞ (1 + 1/x)^x", "e (about 2.718281828)"),
        ("limit(1/x, x, 0, '+')", "infinity"),
        ("limit of 1/x as x approaches 0 from the left", "-infinity"),
        ("limit of |x|/x as x -> 0", "undefined, being -1 from the left and 1 from the right"),
        ("sum of k^2 for k from 1 to 10", "385"),
        ("simplify sin^2(x) + cos^2(x)", "1"),
        ("simplify (x^2 - 1)/(x - 1)", "x + 1"),
        ("factor x^2 - 4", "(x - 2)*(x + 2)"),
        ("factor 360", "2^3 * 3^2 * 5"),
        ("expand (a + b)^2", "a^2 + 2*a*b + b^2"),
        (r"\frac{1}{2} + \frac{1}{4}", "3/4 (0.75)"),
        ("-2^2 + 2^3^2", "508"),
        ("gcd(12,180)", "12"),
        ("(-8)^(1/3)", "-2"),
        ("(1 + i)(1 - i)", "2"),
        ("15% of 340", "51"),
        ("mod(17, -5)", "-3"),
        ("150% - 50%", "1"),
        ("derivative of e^(2x) - e^(2x) + x^2", "2*x"),
        ("expand(x+1)^2", "x^2 + 2*x + 1"),
        ("x^2 = 4 where x > 0", "x = 2"),
        ("x^6 = 64", "x = -2 or x = 2"),
        ("integrate x y from 0 to 2 with respect to y", "2*x"),
    ],
)
def test_problems_as_people_write_them(problem, expected):
    assert result(problem) == expected


@pytest.mark.parametrize(
    ("problem", "cause"),
    [
        ("9^9^9^9", "too large"),
        ("1/0", "no value"),
        ("derivative of e^2x", "ambiguous"),
        ("integrate e^-kt", "ambiguous"),
        ("2^3x = 8", "ambiguous"),
        ("17 % -5", "ambiguous"),
        ("17 % (2 + 3)", "ambiguous"),
        ("x = 1,5", "decimal point"),
        ("sqrt(1,000)", "no commas"),
        ("how tall is the tower", "not a formula"),
        ("x.__class__", "not a formula"),
        ("foo(x) = 1", "foo is not known"),
        ("x^2 +", "ends too early"),
        ("solve x + 1 = 2 for y", "y does not occur"),
        ("(" * 400 + "x" + ")" * 400, "nested"),
    ],
)
def test_refusals_name_the_cause(problem, cause):
    with pytest.raises(BadInputError, match=cause):
        result(problem)


def test_python_is_never_run(tmp_path):
    target = tmp_path / "made"
    for problem in (f"open('{target}', 'w')", f"sin(\"__import__('os').mkdir('{target}')\")"):
        with pytest.raises(BadInputError):
            result(problem)
    assert not target.exists()


FORMULAS = st.recursive(
    st.integers(-9, 9).map(sympy.Integer) | st.sampled_from(sympy.symbols("x y")),
    lambda inner: st.one_of(
        st.builds(sympy.Add, inner, inner),
        st.builds(sympy.Mul, inner, inner),
        inner.map(sympy.sin),
        inner.map(sympy.exp),
    ),
    max_leaves=5,
)


@settings(max_examples=50)
@given(FORMULAS)
def test_what_is_written_reads_back_the_same(formula):
    (read,) = Parser(plain(formula), {}).parse()
    assert sympy.expand(read - formula) == 0


@settings(max_examples=150)
@given(st.lists(st.sampled_from([*"x2()[],=<|_+-*/'.", "sin", "diff(", "solve ", "limit(", " for "]), max_size=7))
def test_any_text_gives_a_result_or_a_refusal(pieces):
    try:
        assert result("".join(pieces))
    except BadInputError as refusal:
        assert str(refusal).endswith(".")
