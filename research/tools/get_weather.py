import asyncio
import re
from typing import Annotated

from pydantic import Field

from research.errors import BadInputError, ServiceError
from research.events import Outcome
from research.results import Passage, TableExhibit
from research.storage.tables import now
from research.tools import weather_words as words
from research.tools.context import ToolContext
from research.web.characters import one_line
from research.web.open_meteo import MAX_DAYS, OpenMeteo
from research.web.places import Place

MAX_PLACE_CHARS = 200
OTHER_PLACES = 3
CREDIT = "Open-Meteo.com, CC BY 4.0"


async def get_weather(run: ToolContext, place: str, days: Annotated[int, Field(ge=1, le=MAX_DAYS)] = 7) -> Outcome:
    """Get the current weather, the forecast and the air quality for a town, such as "Paris, Texas"."""
    if not 0 < len(place := one_line(place)) <= MAX_PLACE_CHARS:
        raise BadInputError("Give a town's name, such as “Paris, Texas”.")
    meteo = OpenMeteo(run.settings, run.services.http)
    chosen, *others = await meteo.places(place)
    label = re.sub(r"[][*_`<>\\]", "", chosen.label)  # it goes into Markdown
    forecast, (air, no_air) = await asyncio.gather(meteo.forecast(chosen, days), _air(meteo, chosen, label))

    today = forecast.current.time.date()
    present = [(words.current(label, forecast.current), "now"), *([(air, "air quality, from CAMS")] if air else [])]
    known_days = [day for day in forecast.daily if None not in (day.temperature_2m_min, day.temperature_2m_max)]
    coming = [(words.day(day, today), f"forecast for {day.time}") for day in known_days]
    about = {
        "title": f"Weather in {label} ({CREDIT})",
        "url": f"https://open-meteo.com/en/docs?latitude={chosen.latitude}&longitude={chosen.longitude}",
    }
    passages = [
        Passage(text=text, location=location, kind="web", fetched_at=now(), score=1, **about)
        for text, location in (*present, *coming)
    ]
    evidence = run.evidence.add(passages, "web")
    cited = [f"{item.passage.text.removesuffix('.')} [{item.number}]." for item in evidence]
    outlook = "\n".join(f"- {sentence}" for sentence in cited[len(present) :])

    namesakes = dict.fromkeys(other.label for other in others if other.name == chosen.name != other.label)
    also = "; ".join([name for name in namesakes if name != chosen.label][:OTHER_PLACES])
    rows = [words.row(day) for day in known_days]
    return Outcome(
        message=f"This is for {label}; say so. {f'Others of that name: {also}. ' if also else ''}{no_air}".strip(),
        evidence=evidence,
        exhibits=[TableExhibit(title=about["title"], columns=words.COLUMNS, rows=rows, total_rows=len(rows))],
        reply=f"{' '.join(cited[: len(present)])}\n\n{outlook}".strip(),
    )


async def _air(meteo: OpenMeteo, place: Place, label: str) -> tuple[str, str]:
    """Its sentence, or else why there is none. The weather is worth having without it."""
    try:
        sentence = words.air(label, await meteo.air(place))
    except ServiceError as error:
        return "", f"The air quality is unknown. {error}"
    return sentence, "" if sentence else "There is no air quality data for it."
