"""Open-Meteo's figures as sentences that can be cited."""

from datetime import date

from research.web.open_meteo import Air, Current, Day

COLUMNS = ["Day", "Conditions", "Low", "High", "Precipitation", "Chance"]
# By WMO weather code.
CONDITIONS: dict[int | None, str] = {
    0: "a clear sky", 1: "a mainly clear sky", 2: "a partly cloudy sky", 3: "an overcast sky", 45: "fog",
    48: "freezing fog", 51: "light drizzle", 53: "drizzle", 55: "dense drizzle", 56: "light freezing drizzle",
    57: "freezing drizzle", 61: "light rain", 63: "rain", 65: "heavy rain", 66: "light freezing rain",
    67: "freezing rain", 71: "light snow", 73: "snow", 75: "heavy snow", 77: "snow grains", 80: "light showers",
    81: "showers", 82: "violent showers", 85: "light snow showers", 86: "heavy snow showers", 95: "a thunderstorm",
    96: "a thunderstorm with hail", 99: "a thunderstorm with heavy hail",
}  # fmt: skip
# The upper ends of the US index's bands.
AIR_BANDS = {
    50: "good", 100: "moderate", 150: "unhealthy for sensitive groups", 200: "unhealthy", 300: "very unhealthy",
}  # fmt: skip


def current(place: str, now: Current) -> str:
    details = _joined(
        CONDITIONS.get(now.weather_code, ""),
        _figure("{}% humidity", now.relative_humidity_2m),
        _figure("wind at {} km/h", now.wind_speed_10m),
    )
    feels = "" if now.apparent_temperature is None else f" and feels like {_degrees(now.apparent_temperature)}"
    when = f"at {now.time:%H:%M} local time on {_date(now.time.date())}"
    return f"In {place}, {when}, it is {_degrees(now.temperature_2m)}{feels}{details and f', with {details}'}."


def day(forecast: Day, today: date) -> str:
    name = {0: "today, ", 1: "tomorrow, "}.get((forecast.time - today).days, "")
    details = _joined(
        CONDITIONS.get(forecast.weather_code, ""),
        f"a low of {_degrees(forecast.temperature_2m_min)}",
        f"a high of {_degrees(forecast.temperature_2m_max)}",
        _figure("a precipitation chance of {}%", forecast.precipitation_probability_max),
    )
    amount = f" ({forecast.precipitation_sum:g} mm expected)" if forecast.precipitation_sum else ""
    return f"For {name}{_date(forecast.time)}, the forecast is {details}{amount}."


def air(place: str, now: Air) -> str:
    if now.us_aqi is None:
        return ""
    band = next((name for limit, name in AIR_BANDS.items() if round(now.us_aqi) <= limit), "hazardous")
    details = _joined(
        _figure("a US AQI of {}", now.us_aqi),
        _figure("a European AQI of {}", now.european_aqi),
        _figure("fine particles at {} µg/m³", now.pm2_5),
    )
    return f"In {place}, the air quality is {band}, with {details}."


def row(forecast: Day) -> list[str]:
    return [
        _date(forecast.time),
        CONDITIONS.get(forecast.weather_code, "").removeprefix("a ").removeprefix("an ").capitalize(),
        _degrees(forecast.temperature_2m_min),
        _degrees(forecast.temperature_2m_max),
        "" if forecast.precipitation_sum is None else f"{forecast.precipitation_sum:g} mm",
        _figure("{}%", forecast.precipitation_probability_max),
    ]


def _date(when: date) -> str:
    return f"{when:%A} {when.day} {when:%B %Y}"


def _degrees(celsius: float | None) -> str:
    return "" if celsius is None else f"{round(celsius)} °C ({round(celsius * 9 / 5 + 32)} °F)"


def _figure(template: str, value: float | None) -> str:
    return "" if value is None else template.format(round(value))


def _joined(*parts: str) -> str:
    *first, last = list(filter(None, parts)) or [""]
    return f"{', '.join(first)} and {last}" if first else last
