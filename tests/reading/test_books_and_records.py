import json
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research.errors import BadInputError
from research.knowledge.readers import read_document
from tests.reading.making import zipped

PAGE = '<?xml version="1.0"?><html xmlns="http://www.w3.org/1999/xhtml"><head><title/></head><body>{}</body></html>'
BOOK = {
    "META-INF/container.xml": '<container><rootfiles><rootfile full-path="O/book.opf"/></rootfiles></container>',
    "O/book.opf": """<package xmlns:dc="http://purl.org/dc/elements/1.1/">
        <metadata><dc:title>Tides</dc:title><dc:creator>Quill</dc:creator><dc:date>2021-03-04</dc:date></metadata>
        <manifest><item id="a" href="a.xhtml"/><item id="b" href="../b%20b.xhtml"/><item id="c" href="c"/></manifest>
        <spine><itemref idref="b"/><itemref idref="a"/><itemref idref="c"/></spine></package>""",
    "O/a.xhtml": PAGE.format("<p>Fin.</p>"),
    "b b.xhtml": PAGE.format(
        "<section><h2>Ebb</h2><p>Caf&eacute; <i>ebb</i>.</p><ol><li>Wait</li></ol><table><caption>Levels</caption>"
        "<thead><tr><th>Port</th><th>m</th></tr></thead><tbody><tr><td>Leith</td><td>5</td></tr></tbody></table></section>"
    ),
}


def test_chapters_come_in_the_order_of_the_spine():
    book = read_document(zipped(BOOK), "a.epub")
    assert (book.title, book.authors, book.published_at) == ("Tides", ("Quill",), date(2021, 3, 4))
    assert [(section.location, section.text) for section in book.sections] == [
        ("chapter “Ebb”", "## Ebb\n\nCafé ebb.\n\n1. Wait\n\nLevels\n\n| Port | m |\n| --- | --- |\n| Leith | 5 |"),
        ("part 2", "Fin."),
    ]
    assert book.warnings == ("Part 3 was left out: missing from the file.",)


def test_only_encrypted_chapters_mean_copy_protection():
    def listing(name):
        return zipped({**BOOK, "META-INF/encryption.xml": f'<e><CipherReference URI="{name}"/></e>'})

    assert read_document(listing("font.otf"), "a.epub").title == "Tides"
    with pytest.raises(BadInputError, match="DRM"):
        read_document(listing("O/a.xhtml"), "a.epub")


@pytest.mark.parametrize(
    ("data", "text"),
    [
        (
            '{"port": {"name": "Caf\\u00e9", "tides": [1.10, 2]}, "open": true}',
            "port.name: Café\nport.tides: 1.10, 2\nopen: true",
        ),
        ('[{"a": 1, "b": 2}, {"b": 4, "a": 3}]', "| a | b |\n| --- | --- |\n| 1 | 2 |\n| 3 | 4 |"),
        ('{"a": 1, "b": 2}\r\n\r\n{"a": 3, "b": 4}\r\n', "| a | b |\n| --- | --- |\n| 1 | 2 |\n| 3 | 4 |"),
        ('{"logs": [{"a": {"b": 1}}, {"c": null}]}', "logs.a.b: 1\n\nlogs.c: null"),
    ],
)
def test_json_names_each_value(data, text):
    assert read_document(data.encode("utf-8-sig"), "a.json").text == text


def test_broken_json_names_its_line():
    with pytest.raises(BadInputError, match=r"a\.jsonl is not valid JSON at line 2"):
        read_document(b'{"a": 1}\n{"a": }', "a.jsonl")


TREES = st.recursive(st.just("Q"), lambda part: st.lists(part) | st.dictionaries(st.sampled_from("abc"), part))


@settings(derandomize=True, max_examples=100, deadline=None)
@given(TREES)
def test_no_json_value_is_lost_or_repeated(tree):
    data = json.dumps(["Q", tree])
    assert read_document(data.encode(), "a.json").text.count("Q") == data.count("Q")
