import httpx
import pytest
from hypothesis import given
from hypothesis import strategies as st

from research.errors import BadInputError
from research.settings import Settings
from research.web.open_meteo import OpenMeteo
from research.web.places import readings
from tests.stand_in import Raw
from tests.tools.reference.trial import Trial

PLACES = [
    ("Paris", "Île-de-France", "France", "FR"),
    ("Paris", "Texas", "United States", "US"),
    ("Portland", "Maine", "United States", "US"),
    ("Portland", "Oregon", "United States", "US"),
    ("London", "Ontario", "Canada", "CA"),
    ("London", "England", "United Kingdom", "GB"),
    ("Santa Fe", "Santa Fe", "Argentina", "AR"),
    ("Santa Fe", "New Mexico", "United States", "US"),
    ("St. Louis", "Missouri", "United States", "US"),
]
FORECAST = {
    "timezone": "America/Chicago",
    "current": {
        "time": "2026-01-09T14:15",
        "interval": 900,
        "temperature_2m": -0.4,
        "apparent_temperature": -5.2,
        "relative_humidity_2m": 81,
        "wind_speed_10m": 14.3,
        "weather_code": 71,
    },
    "daily": {
        "time": ["2026-01-09", "2026-01-10", "2026-01-11", "2026-01-12", "2026-01-13"],
        "weather_code": [71, 3, 95, 4, None],
        "temperature_2m_min": [-6.1, -2.0, 8.4, 8.1, None],
        "temperature_2m_max": [1.2, 7.7, 19.0, 18.8, None],
        "precipitation_sum": [2.4, 0.0, 31.5, None, None],
        "precipitation_probability_max": [85, 0, 100, None, None],
    },
}


def geocode(request):
    fields = ("name", "admin1", "country", "country_code")
    results = [
        dict(zip(fields, place, strict=True), latitude=index + 0.5, longitude=-index)
        for index, place in enumerate(PLACES)
        if place[0].lower() == request.params["name"].lower()
    ]
    return {"generationtime_ms": 0.5} | ({"results": results} if results else {})


@pytest.fixture
async def meteo(services):
    services.routes["/v1/search"] = geocode
    async with httpx.AsyncClient() as http:
        yield OpenMeteo(Settings(open_meteo_base_url=services.url), http)


async def test_the_region_chooses_the_place(meteo):
    regions = {
        "Paris": "Île-de-France",
        "paris, ile de france": "Île-de-France",
        "Paris, Texas": "Texas",
        "Paris TX": "Texas",
        "Paris, TX, U.S.A.": "Texas",
        "Portland, OR": "Oregon",
        "Portland, OR 97201": "Oregon",
        "London, UK": "England",
        "Santa Fe New Mexico": "New Mexico",
    }
    assert {text: (await meteo.places(text))[0].admin1 for text in regions} == regions


async def test_a_place_in_another_region_is_never_passed_off(meteo):
    with pytest.raises(BadInputError, match="It knows Paris, Île-de-France, France; Paris, Texas"):
        await meteo.places("Paris, Japan")
    with pytest.raises(BadInputError, match="Give a town's name"):
        await meteo.places("Nowhere")


@given(st.text(max_size=40))
def test_any_text_costs_few_requests(text):
    assert len(found := list(readings(text))) <= 3 and all(name for name, _ in found)


def test_the_reply_names_the_place_and_passes_the_check(open_reference, services):
    air = {"current": {"time": "2026-01-09T14:00", "us_aqi": 57, "european_aqi": 24, "pm2_5": 12.3}}
    services.routes = {"/v1/search": geocode, "/v1/forecast": FORECAST, "/v1/air-quality": [air, Raw(status=429)]}
    assistant = open_reference()
    trial = Trial(assistant, "What is the weather in Paris, Texas?")
    result = trial.call("get_weather", place="Paris, Texas")

    assert services.received("/v1/forecast")[0].params["latitude"] == "1.5"
    assert result.reply.startswith(
        "In Paris, Texas, United States, at 14:15 local time on Friday 9 January 2026, it is 0 °C"
    )
    assert "air quality is moderate" in result.reply and "31.5 mm" in result.reply
    cited = trial.checked(result.reply)
    assert [(claim.verdict, claim.sources) for claim in cited.claims] == [("supported", [n]) for n in range(1, 7)]
    assert not cited.disagreements
    assert {(s.kind, s.source_id, "Open-Meteo.com" in s.title) for s in cited.sources} == {("web", None, True)}
    assert result.exhibits[0].rows[1] == [
        "Saturday 10 January 2026",
        "Overcast sky",
        "-2 °C (28 °F)",
        "8 °C (46 °F)",
        "0 mm",
        "0%",
    ]
    assert assistant.sources.is_empty()

    trial = Trial(assistant)
    without_air = trial.call("get_weather", place="St. Louis")
    assert "air quality is unknown" in without_air.message
    assert [claim.verdict for claim in trial.checked(without_air.reply).claims] == ["supported"] * 5
    assert "Others of that name: Paris, Texas" in trial.call("get_weather", place="Paris").message
