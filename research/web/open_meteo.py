"""Places, forecasts and air quality from Open-Meteo."""

from datetime import date, datetime

import httpx
from pydantic import BaseModel, field_validator

from research.errors import BadInputError
from research.settings import Settings
from research.web.places import Place, readings
from research.web.service import Service, Shape

MAX_DAYS = 16
ADVICE = {429: "Its free allowance is used up for now."}


class Current(BaseModel):
    time: datetime  # local to the place
    temperature_2m: float
    apparent_temperature: float | None = None
    relative_humidity_2m: float | None = None
    wind_speed_10m: float | None = None
    weather_code: int | None = None


class Day(BaseModel):
    time: date
    weather_code: int | None = None
    temperature_2m_min: float | None = None
    temperature_2m_max: float | None = None
    precipitation_sum: float | None = None
    precipitation_probability_max: float | None = None


class Forecast(BaseModel):
    current: Current
    daily: list[Day] = []

    @field_validator("daily", mode="before")
    @classmethod
    def _by_day(cls, columns: object) -> object:
        if not isinstance(columns, dict) or not all(isinstance(column, list) for column in columns.values()):
            return columns
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]


class Air(BaseModel):
    us_aqi: float | None = None
    european_aqi: float | None = None
    pm2_5: float | None = None


class _AirReply(BaseModel):
    current: Air


class _Places(BaseModel):
    results: list[Place] = []


class OpenMeteo:
    def __init__(self, settings: Settings, http: httpx.AsyncClient) -> None:
        self._own_server = settings.open_meteo_base_url
        self._service = Service("Open-Meteo", http, advice=ADVICE)

    async def places(self, text: str) -> list[Place]:
        """The places that the text may mean, the likeliest first."""
        elsewhere: list[Place] = []
        for name, regions in readings(text):
            found = (await self._get(_Places, "geocoding-api", "search", name=name, count=100)).results
            if there := [place for place in found if place.lies_in(regions)]:
                return there
            elsewhere = elsewhere or found
        known = "; ".join(dict.fromkeys(place.label for place in elsewhere[:5]))
        advice = f"It knows {known}." if known else "Give a town's name, such as “Paris, Texas”."
        raise BadInputError(f"Open-Meteo knows no place called “{text}”. {advice}")

    async def forecast(self, place: Place, days: int) -> Forecast:
        wanted = {"current": _variables(Current), "daily": _variables(Day), "forecast_days": days}
        return await self._get(Forecast, "api", "forecast", **_at(place), **wanted)

    async def air(self, place: Place) -> Air:
        reply = await self._get(_AirReply, "air-quality-api", "air-quality", **_at(place), current=_variables(Air))
        return reply.current

    async def _get(self, shape: type[Shape], host: str, path: str, **params: object) -> Shape:
        base = (self._own_server or f"https://{host}.open-meteo.com").rstrip("/")
        return await self._service.parsed(shape, "GET", f"{base}/v1/{path}", params=params)


def _at(place: Place) -> dict[str, object]:
    return {"latitude": place.latitude, "longitude": place.longitude, "timezone": "auto"}


def _variables(shape: type[BaseModel]) -> str:
    return ",".join(name for name in shape.model_fields if name != "time")
