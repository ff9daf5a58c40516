import pytest

from research.citations.cleaning import clean
from research.citations.marks import without_marks

KNOWN = "https://example.org/a_(b)"


@pytest.mark.parametrize(
    ("raw", "cleaned"),
    [
        ("Fact [1, 2].", "Fact [1][2]."),
        ("Fact [1] [2], [1].", "Fact [1][2]."),
        ("Fact [1-3].", "Fact [1][2][3]."),
        ("Fact ([Source 2]).", "Fact [2]."),
        ("Fact [99]. Fact [2, 99].", "Fact. Fact [2]."),
        ("Fact【2†L4】.", "Fact."),
        ("Fact [1](https://made.up/x).", "Fact [1]."),
        ("Fact (Smith, 2020).", "Fact."),
        ("Fact ([Smith et al., 2020](https://made.up/x)).", "Fact."),
        ("Fact [(Smith, 2020)](https://made.up/x).", "Fact."),
        ("Fact (Smith, 2020)(https://made.up/x).", "Fact."),
        ("Read [the `x` guide](https://made.up/x) first.", "Read the `x` guide first."),
        ("It is at https://made.up/x.", "It is at (link removed)."),
        ("Open <app:settings> now.", "Open < app:settings> now."),
        ("It listens on http://localhost:80.", "It listens on `http://localhost:80`."),
        (f"Fact ![chart]({KNOWN}) <img src='//made.up/x'>.", "Fact."),
        ("Fact [1].\n\n## References\n\n1. Smith (2020). A book.\n2. Jones.", "Fact [1]."),
        ("Fact [1].\n\n**Sources:**\n- [2] A page\n\nAnything else?", "Fact [1].\n\nAnything else?"),
        ("Fact [1].\n\n[1] A page\n[2] Another", "Fact [1]."),
        ("Fact [1].\nSources: [1], [2]", "Fact [1]."),
        ("Fact [^1].\n\n[^1]: A page", "Fact [1]."),
    ],
)
def test_marks_are_normalised_and_inventions_removed(raw: str, cleaned: str) -> None:
    assert clean(raw, {1, 2, 3}, [KNOWN], "Open http://localhost:80 now") == cleaned


@pytest.mark.parametrize(
    "raw",
    [
        "Use `x[0]`, ``a`[99]`` or x[0].",
        "- Run:\n\n  ```\n  x[99] = get('https://made.up')\n  ```",
        "~~~\nSources:\n[1] x\n~~~",
        "Values lie in [0, 1], as shown in [2020].",
        f"See [the page]({KNOWN}) or {KNOWN}.",
        "It rose from $5 to $10 (March 2020).",
        "The games (Paris, 1924) were the last of their kind.",
        "Vitamin C is common.\n\n## Sources\n\n- Oranges hold plenty of it [1].\n- Peppers hold more [2].",
        "Fact [1].\n\n[2] says otherwise.",
    ],
)
def test_everything_else_is_left_alone(raw: str) -> None:
    assert clean(raw, {1, 2, 3}, [KNOWN], "Paris held them in 1924.") == raw


def test_marks_are_removed_outside_code() -> None:
    assert without_marks("[3] One [1][2]. Two.[3, 4] `x[1]`") == "One. Two. `x[1]`"
