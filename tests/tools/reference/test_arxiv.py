import asyncio
from itertools import pairwise

import httpx
import pytest
from fpdf import FPDF
from hypothesis import given
from hypothesis import strategies as st

from research.errors import BadInputError, ServiceError
from research.questions import Filters
from research.settings import Settings
from research.tools.search_arxiv import expressions
from research.web.arxiv import IDENTIFIER, PACE, Arxiv, read_feed
from tests.stand_in import Raw
from tests.tools.reference.trial import Trial

QUERY = "/api/query"
PAPER = """<entry><id>http://arxiv.org/abs/2403.01234v2</id><title>Sparse Lanterns for
  Tide Prediction</title><updated>2024-06-01T10:00:00Z</updated><published>2024-03-02T15:05:19Z</published>
<summary>We predict tides with sparse lanterns, which cut the error by 31% on nine harbours.</summary>
<author><name>Ilka Dorran</name></author><author><name>Tomas Weil</name></author></entry>"""
ERROR = """<entry><id>https://arxiv.org/api/errors#incorrect_id_format_for_abc</id><title>Error</title>
<summary>incorrect id format for abc</summary><author><name>arXiv api core</name></author></entry>"""


def feed(entries="", status=200):
    return Raw(f"<?xml version='1.0'?>\n<feed xmlns='http://www.w3.org/2005/Atom'>{entries}</feed>", status)


def pdf():
    document = FPDF()
    document.set_font("Helvetica", size=11)
    for text in ("Tides matter to every harbour, and are hard to predict.", "The lanterns were trained for 72 hours."):
        document.add_page()
        document.multi_cell(0, 6, text)
    return Raw(bytes(document.output()), headers={"Content-Type": "application/pdf"})


@pytest.fixture(autouse=True)
def unpaced(monkeypatch):
    assert PACE.seconds == 3
    monkeypatch.setattr(PACE, "seconds", 0)


def test_papers_are_stored_with_their_authors_and_the_pdf_is_read_on_request(open_reference, services):
    services.routes = {QUERY: [feed(), feed(PAPER)], "/pdf/2403.01234v2": [Raw("<html>Not ready</html>"), pdf()]}
    assistant = open_reference()
    trial = Trial(assistant, since="2024-01-01")
    found = trial.call("search_arxiv", query="latest papers on tide prediction")
    strict, loose = (request.params for request in services.requests)
    assert "(all:tide AND all:prediction)) AND submittedDate:[202401010000 TO " in strict["search_query"]
    assert (strict["sortBy"], loose["sortBy"]) == ("submittedDate", "relevance")
    assert found.exhibits[0].rows == [
        ["Sparse Lanterns for Tide Prediction", "Ilka Dorran, Tomas Weil", "2024-03-02", "2403.01234v2"]
    ]
    cited = trial.checked("Sparse Lanterns for Tide Prediction was written by Ilka Dorran and Tomas Weil [1].")
    assert (cited.claims[0].verdict, cited.sources[0].url) == ("supported", "https://arxiv.org/abs/2403.01234v2")

    trial = Trial(assistant, "For how long were the lanterns trained?")
    missing = trial.call("search_arxiv", query="arxiv.org/abs/2403.01234", full_text=True)
    assert missing.evidence and "no PDF" in missing.message
    assert services.received(QUERY)[-1].params["id_list"] == "2403.01234"
    for outcome in ("read", "already stored"):
        whole = trial.call("search_arxiv", query="2403.01234", full_text=True)
        assert [page.outcome for page in whole.pages] == ["already stored", outcome]
    assert (whole.evidence[0].passage.location, trial.run.usage.searches) == ("p. 2", 3)
    assert {(source.public, *source.authors) for source in assistant.sources.newest(5)} == {
        (True, "Ilka Dorran", "Tomas Weil")
    }

    assert "within the dates" in Trial(assistant, until="2023-01-01").call("search_arxiv", query="2403.01234").message
    barred = Trial(assistant, exclude_sites=["arxiv.org"])
    assert "search_arxiv" not in barred.offered and barred.call("search_arxiv", query="tides").failed


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (feed(ERROR, 400), "incorrect id format"),
        (feed(ERROR), "incorrect id format"),
        (Raw("Rate exceeded.", 429), "HTTP 429"),
        (Raw("<html><body>Down</body></html>"), "could not be read"),
    ],
)
async def test_failures_are_named(services, reply, cause):
    services.routes[QUERY] = reply
    async with httpx.AsyncClient() as http:
        with pytest.raises((BadInputError, ServiceError), match=cause):
            await Arxiv(Settings(arxiv_base_url=services.url), http).look_up(["abc"])


async def test_requests_keep_their_distance_across_event_loops_and_retries(services, monkeypatch):
    monkeypatch.setattr(PACE, "seconds", 0.15)
    services.routes[QUERY] = [Raw(status=429), feed(PAPER)]

    async def search():
        async with httpx.AsyncClient() as http:
            return await Arxiv(Settings(arxiv_base_url=services.url), http).search("all:tide", Filters())

    assert all(await asyncio.gather(search(), search(), asyncio.to_thread(asyncio.run, search())))
    assert [b.at - a.at > 0.14 for a, b in pairwise(services.requests)] == [True] * 3


def test_queries_in_arxivs_syntax():
    assert (
        expressions("Attention is all you need")[0] == 'ti:"attention is all you need" OR (all:attention AND all:need)'
    )
    assert expressions("au:Dorran AND cat:cs.LG") == ["au:Dorran AND cat:cs.LG"]
    assert expressions("au:Ilka van Dorran tides") == ['au:"Ilka van Dorran" AND all:tides']
    assert expressions("tides au:Dorran") == ["all:tides AND au:Dorran"]
    assert IDENTIFIER.findall("hep-th/9901001v2, 1706.03762.pdf, not 3.14159 or 2024.12345") == [
        "hep-th/9901001v2",
        "1706.03762",
    ]


@given(st.text('ab "()[]-AND*').filter(lambda text: "a" in text))
def test_free_text_makes_a_balanced_query(text):
    for expression in expressions(text):
        assert expression.count("(") == expression.count(")") <= 1 and expression.count('"') in (0, 2)


def test_a_feed_can_not_read_a_file(tmp_path):
    (secret := tmp_path / "secret").write_text("hidden")
    entity = f'<!DOCTYPE feed [<!ENTITY x SYSTEM "{secret.as_uri()}">]>'
    (paper,) = read_feed(f"{entity}<feed>{PAPER.replace('harbours.', '&x;')}</feed>".encode())
    assert "hidden" not in paper.abstract
