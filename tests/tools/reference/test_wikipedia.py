from contextlib import suppress

import pytest
from hypothesis import given
from hypothesis import settings as hypothesis_settings
from hypothesis import strategies as st

from research.errors import BadInputError
from research.settings import Settings
from research.web.wikipedia import Wikipedia
from research.web.wikipedia_article import meanings, read_article
from tests.conftest import ask
from tests.stand_in import Raw, act, answer
from tests.tools.reference.trial import Trial
from tests.web.wikipedia_samples import CITY, api

API = "/en/w/api.php"


def test_an_article_keeps_its_infobox_tables_lists_and_formulas():
    article = read_article(CITY, "Velmora City", "https://wiki.test/wiki/Velmora_City")
    assert article.text.startswith("Velmora City is the largest port of Ostrania.")
    for line in (
        "- Mayor: Ilka Dorran",
        "- Area, Total: 363 km^2",
        "- Population (2021), Total: 412,806",
        "- Languages: Ostran, Karsel",
        "- Founded: 3 May 1204",
        "- Capital of Ostrania: 1310–1544",
        "- Capital of Ostrania, Rulers: Oda, Bren",
        "## Districts",
        "Districts by size",
        "| Timberside | North | 9 |",
        "- Brenmark",
        "Its tides follow h=a\\sin t closely.",
    ):
        assert line in article.text.split("\n")
    assert not [word for word in ("[1]", "redirects here", "Census", "Ports of", "NewPP") if word in article.text]
    assert "https://census.test/2021" in article.links


MARKUP = [
    '<table class="infobox">',
    "</table>",
    "<tr>",
    "<th>",
    '<td rowspan="3">',
    "<caption>",
    "<h2>",
    "<li>",
    "<div>",
    "Text ",
]


@hypothesis_settings(max_examples=60)
@given(st.lists(st.sampled_from([*MARKUP, '<a href="/wiki/A" title="A">', '<p class="navbox">', "<!--c-->", "\0"])))
def test_any_markup_is_read_or_refused(pieces):
    assert {title for title, _ in meanings("".join(pieces))} <= {"A"}
    with suppress(BadInputError):
        assert read_article("".join(pieces), "A", "https://wiki.test/A").text


@pytest.mark.parametrize("language", ["en.other.test/", "en@other", "../de", "e", "Klingonese", "de\n.x"])
def test_a_language_can_not_lead_to_another_host(language):
    with pytest.raises(BadInputError, match="code such as"):
        Wikipedia(Settings(), None, language)


def test_a_figure_from_an_infobox_is_cited_and_the_article_is_kept(open_reference, services, web):
    services.routes[API] = api
    assistant = open_reference(research_contact="ops@site.test")
    question = "What is the population of Velmora City?"
    web.replies = [act("search_wikipedia", query=question), answer("The population of Velmora City is 412,806 [1].")]
    result = ask(assistant, question)

    assert [claim.verdict for claim in result.claims] == ["supported"]
    assert (result.sources[0].location, result.usage.searches, result.usage.pages_fetched) == ("Infobox", 1, 1)
    assert services.requests[0].headers["User-Agent"] == "ResearchAssistant/0.1 (ops@site.test)"
    stored = assistant.sources.at(f"{services.url}/en/wiki/Velmora_City")
    assert (stored.public, stored.authors, str(stored.published_at)) == (True, ["Wikipedia contributors"], "2025-03-17")

    redirected = Trial(assistant, "Who is its mayor?").call("search_wikipedia", query="VC")
    assert "redirects to “Velmora City”" in redirected.message
    assert any("Ilka Dorran" in item.passage.text for item in redirected.evidence)
    assert [page.outcome for page in redirected.pages] == ["already stored"]
    assert Trial(assistant, fresh=True).call("search_wikipedia", query="VC").pages[0].outcome == "read"


def test_meanings_languages_filters_and_failures(open_reference, services):
    services.routes = {API: api, "/de/w/api.php": api}
    assistant = open_reference()
    ambiguous = Trial(assistant).call("search_wikipedia", query="Velmora", language="German")
    assert "several meanings: Velmora City; Velmora (film)." in ambiguous.message
    assert ambiguous.exhibits[0].rows[1] == ["Velmora (film)", "Velmora (film), a 1962 drama"]
    assert [source.url for source in assistant.sources.newest(5)] == [f"{services.url}/de/wiki/Velmora_City"]

    early = Trial(assistant, until="2020-01-01").call("search_wikipedia", query="VC")
    assert not early.evidence and "outside the user's dates" in early.message
    assert "Nothing relevant" in Trial(assistant).call("search_wikipedia", query="zzz").message

    services.requests.clear()
    elsewhere = Trial(assistant, sites=["sea.test"])
    assert "search_wikipedia" not in elsewhere.offered
    assert elsewhere.call("search_wikipedia", query="VC").failed and not services.requests

    services.routes[API] = [api, Raw(status=500)]
    broken = Trial(assistant).call("search_wikipedia", query="VC")
    assert broken.failed and "HTTP 500" in broken.message
