import re
from typing import Any

from hypothesis import example, given, settings
from hypothesis import strategies as st
from pybtex.database import parse_bytes

from research.export.formats import export
from research.results import Result
from tests.export.samples import AUTHORS, SCRIPTS, full, result, source

SPELLED_OUT = r"\\text(backslash|braceleft|braceright|asciitilde|asciicircum|less|greater|bar)\{\}|\\[&%$#_]"
tex = st.lists(st.sampled_from([*'\\{}%$#&_^~@",= \na', "\\input{x}", "^^5c", " and ", "@misc{k,"]), max_size=10)


def entries(*results: Result, **options: Any) -> dict[str, Any]:
    return dict(parse_bytes(export(results, "bib", **options).data, "bibtex").entries)


def test_an_entry_has_the_title_authors_dates_and_address() -> None:
    page, file = entries(full(), authors=AUTHORS).values()  # a calculation is no source
    assert dict(page.fields) == {
        "title": "{Tidal power at Skerry}",
        "year": "2025",
        "month": "June",
        "date": "2025-06-01",
        "url": source().url,
        "urldate": "2026-03-09",
        "note": "Cited: p. 4",
    }
    assert [person.last_names for person in page.persons["author"]] == [["Marchetti"], [f"{{{AUTHORS['s1'][1]}}}"]]
    assert "year" not in file.fields


def test_a_source_has_one_entry_whose_key_is_the_same_in_every_export() -> None:
    namesake = source(1, url="https://other.example/")
    (key,) = entries(result(sources=[source()]))
    both = entries(result(sources=[namesake, source(2, location="p. 9")]), result(sources=[source()]))
    assert len(both) == 2
    assert both[key].fields["note"] == "Cited: p. 9; p. 4"


def test_every_script_survives() -> None:
    sources = [source(n, title=title, url=None) for n, title in enumerate(SCRIPTS.values(), 1)]
    found = entries(result(sources=sources))
    assert [entry.fields["title"][1:-1] for entry in found.values()] == list(SCRIPTS.values())
    assert all(key.isascii() for key in found)


def test_no_sources_make_an_empty_bibliography() -> None:
    assert entries(result("Hello.")) == {}


@settings(derandomize=True, deadline=None, database=None, max_examples=100)
@given(tex.map("".join))
@example("}}, note = {\\write18{x}")
def test_outside_text_makes_no_command_field_or_entry(text: str) -> None:
    cited = source(title=text, location=f"p{text}", url=f"https://x.example/{text}")
    (entry,) = entries(result(sources=[cited]), authors={"s1": [f"A{text}"]}).values()
    assert set(entry.fields) == {"title", "year", "month", "date", "url", "urldate", "note"}
    (author,) = entry.persons["author"]
    for value in (entry.fields["title"][1:-1], entry.fields["note"], str(author).removeprefix("{")):
        assert not re.search(r"[\\{%$#&_^]", re.sub(SPELLED_OUT, "", value))
    assert not re.search(r"[\\{}^ ]", entry.fields["url"])
