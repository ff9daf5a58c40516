from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from research.errors import BadInputError
from research.web.extract import extract_page

URL = "https://example.org/guides/tides"
PROSE = (
    "<p>The harbour office measures the tide twice an hour, and has done so since the first gauge was bolted to the "
    "north pier. Pilots rely on its tables to bring laden ships over the bar.</p>"
    "<p>Storms push the water well above the forecast, so the office also keeps a record of wind and air pressure.</p>"
)


def page(body: str, head: str = "<title>Tides | Harbour Office</title>") -> str:
    return (
        f"<!DOCTYPE html><html><head>{head}</head><body><nav><a href='/'>Home</a> <a href='/shop'>Gift shop</a></nav>"
        f"<main><article><h1>Tides</h1>{body}</article></main><footer>© 2019 Harbour Office</footer></body></html>"
    )


@pytest.mark.parametrize("prose", [PROSE, "<p>It rises.</p>"], ids=["long", "short"])
def test_structure_is_kept_as_light_markdown(prose):
    body = """<h2>Reading a table<a href="#reading">¶</a></h2>
        <p>Use <em>local</em> time, <a href="/utc">not UTC</a>; a_b * 2 is <code>x[0]</code>.<img src="a.png"></p>
        <ul><li>Spring tides<ul><li>At full moon</li></ul></li><li>Neap tides</li></ul>
        <ol><li>Find the day</li><li>Add the offset</li></ol>
        <figure><table><tr><th>Port</th><th>Range</th></tr><tr><td>North | East</td><td>4.2 m</td></tr></table></figure>
        <pre><code>for port in ports:\n    print(port)</code></pre>"""
    text = extract_page(page(prose + body), URL).text
    assert text.startswith("# Tides\n\n")
    assert text.endswith(
        "## Reading a table\n\nUse local time, not UTC; a_b * 2 is x[0].\n\n"
        "- Spring tides\n  - At full moon\n- Neap tides\n\n1. Find the day\n2. Add the offset\n\n"
        "| Port | Range |\n| --- | --- |\n| North \\| East | 4.2 m |\n\n```\nfor port in ports:\n    print(port)\n```"
    )


def test_a_bare_short_page_keeps_its_blocks():
    assert extract_page("<h1>Tides</h1><p>They rise.</p><p>They fall.</p>", None).text == (
        "# Tides\n\nThey rise.\n\nThey fall."
    )


def test_words_in_nested_divs_stay_apart():
    text = extract_page("<div>The keeper read the gauge and wrote the height down in the book" * 8, None).text
    assert text.split().count("book") == 8


def test_a_one_line_command_is_fenced():
    assert "```\n# pip install tides\n```" in extract_page(page(f"{PROSE}<pre># pip install tides</pre>"), URL).text


def test_exponents_and_formulas_survive_and_footnote_marks_do_not():
    body = (
        '<p>It holds 10<sup>6</sup> tonnes.<sup><a href="#n2">[2]</a></sup> So <math alttext="h=2a"></math> here.</p>'
    )
    assert "It holds 10^6 tonnes. So h=2a here." in extract_page(page(PROSE + body), URL).text


def test_a_long_page_is_whole():
    body = "".join(f"<p>Reading {n} of the gauge was taken by the keeper on duty that night.</p>" for n in range(3000))
    assert extract_page(page(body), URL).text.count("of the gauge") == 3000


@pytest.mark.parametrize("tag", ["font", "div"])
def test_unclosed_tags_do_not_cut_a_page_short(tag):
    body = "".join(f"<{tag}>Reading {n} of the gauge was taken by the keeper.<br>" for n in range(3000))
    assert extract_page(page(body), URL).text.count("of the gauge") == 3000


def test_a_huge_embedded_image_does_not_cut_a_page_short():
    body = f'{PROSE}<img src="data:image/png;base64,{"A" * 11_000_000}"><p>The last word &lt;is&gt; here.</p>'
    assert extract_page(page(body), URL).text.endswith("The last word <is> here.")


def test_spans_do_not_blow_a_table_up():
    body = "<table>" + "<tr><td colspan=99 rowspan=999>High water<td>noon" * 200 + "</table>"
    assert len(extract_page(page(PROSE + body), URL).text) < 10_000


@pytest.mark.parametrize(
    "question", ['<div class="comment-body"><p>{}</p></div>', "<p>{}</p>"], ids=["like replies", "unlike replies"]
)
@pytest.mark.parametrize("wrapper", ["form", "noscript", "div"])
def test_a_thread_keeps_its_question_and_every_reply(question, wrapper):
    asked = "My gauge reads ten centimetres low since the storm. What should I check first?"
    replies = [f"Reply {n}: clear the weed from the inlet pipe, then level it again." for n in range(4)]
    posts = "".join(
        f'<div class="comment"><div>Joined 2011</div><div class="comment-body">{reply}'
        '<div class="signature">Sent from my boat</div></div></div>'
        for reply in replies
    )
    html = f'<html><body><h1>Low gauge</h1>{question.format(asked)}<{wrapper} id="comments">{posts}</{wrapper}></html>'
    assert extract_page(html, "https://example.org/threads/7").text == "\n\n".join(["# Low gauge", asked, *replies])


def test_comments_under_an_article_are_left_out():
    comments = (
        '<div id="comments">' + '<div class="comment-body"><p>First! What a splendid read that was.</p></div>' * 3
    )
    assert "splendid" not in extract_page(page(PROSE + comments + "</div>"), URL).text


def test_links_are_absolute_distinct_and_http():
    targets = [
        "tables#a",
        "tables#b",
        "#top",
        "mailto:a@example.org",
        "javascript:go()",
        "http://[bad",
        "//example.com/x",
    ]
    links = extract_page(page(PROSE + "".join(f'<a href="{target}">go</a>' for target in targets)), URL).links
    assert links[2:] == ("https://example.org/guides/tables", "https://example.com/x")


@pytest.mark.parametrize(
    ("head", "title"),
    [
        ("<title>Tides | Harbour Office</title>", "Tides"),
        ('<title>Home</title><meta property="og:title" content="All about tides">', "All about tides"),
        ('<title>On tides - Port</title><meta property="og:title" content="Port">', "On tides - Port"),
        ("", "Tides"),
    ],
)
def test_title(head, title):
    assert extract_page(page(PROSE, head), URL).title == title


@pytest.mark.parametrize(
    ("head", "published"),
    [
        ('<meta property="article:published_time" content="2021-03-04T23:30:00-08:00">', date(2021, 3, 4)),
        ('<script type="application/ld+json">{"datePublished": "March 4, 2021"}</script>', date(2021, 3, 4)),
        ('<meta name="citation_date" content="2021/03/04">', date(2021, 3, 4)),
        ('<meta name="citation_date" content="2021">', None),
        ('<meta name="pubdate" content="03/04/2021">', None),
        ('<meta name="pubdate" content="2999-01-01">', None),
        ('<meta name="pubdate" content="0001-01-01T00:00:00">', None),
        ('<meta property="article:modified_time" content="2021-03-04">', None),
    ],
)
def test_a_date_is_given_only_when_stated_in_full(head, published):
    assert extract_page(page(PROSE, head), URL).published_at == published


def test_bytes_follow_the_declared_charset():
    html = page("<p>Прилив начинается в шесть часов.</p>", '<meta charset="koi8-r">').replace("©", "")
    assert "Прилив начинается" in extract_page(html.encode("koi8-r"), URL).text


@pytest.mark.parametrize("html", ["", " \n", "<html><body><div id='app'></div><script>start()</script></body></html>"])
def test_a_page_without_text_is_refused(html):
    with pytest.raises(BadInputError, match="no text"):
        extract_page(html, URL)


TAGS = ["p", "ul", "li", "table", "tr", "td", "pre", "code", "h2", "sup", "a", "math", "nav", "blockquote", "br"]
PIECES = [f"<{slash}{tag}>" for tag in TAGS for slash in ("", "/")] + ["word ", "\0", "\ud800", "&#1;", "&#xD800;"]


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(st.sampled_from(PIECES), max_size=40).map("".join))
def test_tag_soup_gives_clean_text(soup):
    text = extract_page(page(PROSE + soup), URL).text
    assert "harbour office" in text
    assert text.replace("\n", "").isprintable()
