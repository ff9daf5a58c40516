from datetime import date, timedelta

import httpx
import pytest

from research.errors import ServiceError
from research.questions import Filters
from research.settings import Settings
from research.storage.database import Database
from research.storage.tables import now
from research.web import providers
from research.web.search import WebSearch
from tests.stand_in import Raw
from tests.web import wikipedia_samples
from tests.web.services import RESET

SERPER, SEARXNG, WIKIPEDIA = "/serper/search", "/searxng/search", "/en/w/api.php"
ORGANIC = {"organic": [{"title": "Tides", "link": "https://sea.test/tides", "snippet": "Twice", "date": "Mar 3, 2024"}]}


@pytest.fixture
async def configured(services):
    async with httpx.AsyncClient() as http:
        usual = {
            "serper_api_key": "serper-secret",
            "serper_base_url": f"{services.url}/serper",
            "searxng_url": f"{services.url}/searxng/",
            "wikipedia_base_url": f"{services.url}/{{language}}",
        }
        yield lambda names, **changes: providers.configured(Settings(research_search=names, **usual | changes), http)


@pytest.fixture
def database(tmp_path):
    yield (database := Database(tmp_path / "searches.sqlite3"))
    database.close()


async def test_serper_gets_the_filters_and_tolerates_missing_fields(configured, services):
    services.routes[SERPER] = {"organic": [*ORGANIC["organic"], {"link": "https://sea.test/a", "date": "2 days ago"}]}
    filters = Filters(sites=["sea.test"], exclude_sites=["ads.test"], since="2024-01-02", until="2024-12-31")
    first, second = await configured("serper")[0].search("tides", filters)

    assert (first.url, first.published_at, second.published_at) == ("https://sea.test/tides", date(2024, 3, 3), None)
    (request,) = services.requests
    assert request.headers["X-API-KEY"] == "serper-secret"
    assert request.json["q"] == "tides site:sea.test -site:ads.test"
    assert request.json["tbs"] == "cdr:1,cd_min:01/02/2024,cd_max:12/31/2024"


async def test_searxng_gets_a_time_range_and_none_of_its_commands(configured, services):
    found = {"title": "Tides", "url": "https://sea.test/", "content": None, "publishedDate": "2024-03-03T00:00:00"}
    services.routes[SEARXNG] = {"results": [found], "unresponsive_engines": [["bing", "timeout"]]}
    (hit,) = await configured("searxng")[0].search("!!g tides", Filters(since=now().date() - timedelta(4)))
    assert hit.published_at == date(2024, 3, 3)
    assert services.requests[0].params == {"q": "g tides", "format": "json", "time_range": "week"}


async def test_wikipedia_gives_articles_and_is_not_asked_about_other_sites(configured, services):
    services.routes[WIKIPEDIA] = wikipedia_samples.api
    (wikipedia,) = configured("wikipedia")
    assert [hit.url for hit in await wikipedia.search("Velmora", Filters())] == [f"{services.url}/en/wiki/Velmora_City"]
    assert await wikipedia.search("Velmora", Filters(sites=["sea.test"])) == []
    assert len(services.requests) == 1


@pytest.mark.parametrize(
    ("name", "reply", "cause", "tries"),
    [
        ("serper", Raw({"message": "Unauthorized.", "statusCode": 403}, 403), "Serper.*SERPER_API_KEY", 1),
        ("serper", Raw(status=429), "Serper.*429", 3),
        ("serper", Raw(status=307, headers={"Location": "/elsewhere"}), "Serper.*307", 1),
        ("serper", Raw("<html>"), "Serper.*could not be read", 1),
        ("serper", RESET, "Serper broke", 3),
        ("searxng", Raw(status=403), "search.formats", 1),
        ("searxng", {"results": [], "unresponsive_engines": [["google", "CAPTCHA"]]}, "google: CAPTCHA", 1),
        ("wikipedia", Raw(status=429, headers={"Retry-After": "40"}), "RESEARCH_CONTACT", 1),
        ("wikipedia", {"error": {"code": "busy", "info": "Search is too busy."}}, "Wikipedia.*too busy", 1),
    ],
)
async def test_failures_are_named(configured, services, name, reply, cause, tries):
    services.routes = dict.fromkeys([SERPER, SEARXNG, WIKIPEDIA], reply)
    with pytest.raises(ServiceError, match=cause):
        await configured(name)[0].search("tides", Filters())
    assert len(services.requests) == tries


async def test_a_provider_that_is_listed_and_not_set_up_says_what_it_needs(configured, services):
    serper, searxng = configured("serper,searxng", serper_api_key=None, searxng_url=None)
    (mistyped,) = configured("serper", serper_api_key="sécret\x01")
    for provider, advice in ((serper, "SERPER_API_KEY"), (searxng, "SEARXNG_URL"), (mistyped, "Check its settings.$")):
        with pytest.raises(ServiceError, match=advice):
            await provider.search("tides", Filters())
    assert not services.requests


async def test_a_provider_that_fails_or_finds_nothing_hands_on(configured, services, database):
    services.routes = {SEARXNG: Raw(status=403), WIKIPEDIA: wikipedia_samples.api, SERPER: [Raw(status=503), ORGANIC]}
    searched = await WebSearch(configured("searxng,wikipedia,serper"), database, "me", 20).search("eels", Filters())
    assert (searched.provider, len(searched.hits)) == ("Serper", 1)
    assert [failure[:23] for failure in searched.failures] == ["SearXNG answered with H", "Wikipedia found nothing"]


async def test_finding_nothing_within_the_filters_is_no_failure(configured, services, database):
    services.routes = {SERPER: ORGANIC, SEARXNG: Raw(status=403)}
    web = WebSearch(configured("serper,searxng"), database, "me", 20)
    searched = await web.search("tides", Filters(since="2025-01-01"))
    assert (searched.hits, searched.provider, len(searched.failures)) == ([], "Serper", 2)
