import pytest
from ddgs.exceptions import DDGSException

from research.errors import ServiceError
from research.questions import Filters
from research.web.providers import Ddgs
from tests.conftest import ask
from tests.samples import BRIDGE, BRIDGE_FACT, BRIDGE_QUESTION
from tests.stand_in import Raw, act

KEYLESS_LIMIT = Raw({"error": {"code": "limit", "message": "Spent.", "retry_after_seconds": 60}}, 429)


class FakeDdgs:
    """ddgs has no setting for its address, so its client is replaced."""

    def __init__(self, results):
        self.results = results

    def text(self, query, max_results, timelimit):
        if not self.results:
            raise DDGSException("No results found.")
        return self.results


def test_keyless_tavily_falls_back_to_ddgs_and_says_so(open_assistant, web, monkeypatch):
    monkeypatch.setattr(Ddgs, "_client", FakeDdgs([{"title": BRIDGE, "href": web.link(BRIDGE), "body": "A bridge."}]))
    web.routes["/search"] = KEYLESS_LIMIT
    web.replies = [f"{BRIDGE_FACT} [1]."]
    result = ask(open_assistant(research_search="tavily,ddgs"), BRIDGE_QUESTION, mode="quick")

    assert web.received("/search")[0]["headers"]["X-Tavily-Access-Mode"] == "keyless"
    assert result.claims[0].verdict == "supported"
    assert any("allowance is used up" in step.content and "with ddgs" in step.content for step in result.trace)


def test_when_every_provider_fails_each_cause_is_given(open_assistant, web, monkeypatch):
    monkeypatch.setattr(Ddgs, "_client", FakeDdgs([]))
    web.routes["/search"] = Raw({"detail": {"error": "Unauthorized"}}, 401)
    with pytest.raises(ServiceError, match=r"Check TAVILY_API_KEY.*ddgs"):
        open_assistant(research_search="tavily,ddgs", tavily_api_key="bad").collect("tides", Filters())


def test_a_repeated_search_and_its_pages_are_not_asked_for_again(assistant, web):
    assert [page.outcome for page in assistant.collect("Karsel", Filters())] == ["read"]
    assert [page.outcome for page in assistant.collect(" karsel ", Filters())] == ["already stored"]
    assert (len(web.received("/search")), len(web.received("/wiki/"))) == (1, 1)


def test_a_slow_page_is_not_waited_for_but_is_stored_behind_the_answer(assistant, web):
    web.articles["Slow"] = "A bridge club meets weekly."
    text = "A bridge club meets in the village hall on Mondays, and welcomes new players of any standard."
    web.routes["/wiki/Slow"] = Raw(text, headers={"Content-Type": "text/plain"}, delay=4)
    web.replies = [act("search_web", query=BRIDGE_QUESTION), f"{BRIDGE_FACT} [1]."]
    result = ask(assistant, BRIDGE_QUESTION)
    assert any("Slow: still loading" in step.content for step in result.trace)
    assistant.installation.settle(20)
    assert assistant.sources.at(web.link("Slow"))


def test_a_cited_page_that_tavily_sent_as_text_gets_its_authors_afterwards(assistant, web):
    web.send_page_text = True
    author = '<meta name="author" content="Ilka Dorran">'
    html = f"<html><head>{author}</head><body><p>{web.articles[BRIDGE]}</p></body></html>"
    web.routes[f"/wiki/{BRIDGE}"] = Raw(html, headers={"Content-Type": "text/html"})
    web.replies = [f"{BRIDGE_FACT} [1]."]
    ask(assistant, BRIDGE_QUESTION, mode="quick")
    assistant.installation.settle(60)
    assert assistant.sources.at(web.link(BRIDGE)).authors == ["Ilka Dorran"]


def test_a_tavily_key_pasted_with_a_stray_character_is_named(open_assistant, web):
    with pytest.raises(ServiceError, match="TAVILY_API_KEY holds a character"):
        open_assistant(research_search="tavily", tavily_api_key="tvly-abc\u200b").collect("tides", Filters())
    assert not web.received("/search")


@pytest.mark.parametrize("reply", ["[]", '{"results": ["text"]}', '{"results": [{"title": 7}]}', "<html>"])
def test_a_tavily_reply_in_another_shape_falls_back(open_assistant, web, monkeypatch, reply):
    monkeypatch.setattr(Ddgs, "_client", FakeDdgs([]))
    web.routes["/search"] = Raw(reply)
    with pytest.raises(ServiceError, match=r"Tavily sent a reply that could not be read.*ddgs"):
        open_assistant(research_search="tavily,ddgs").collect("tides", Filters())
