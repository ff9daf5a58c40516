"""The topic map and the chart of growth."""

from datetime import timedelta

import streamlit as st

from research.knowledge.scope import Scope
from research.knowledge.topics import FEWEST_SOURCES, MAPPED_SOURCES, Dot, topic_map
from research.ui.knowledge.listing import KINDS
from research.ui.session import mine


@st.cache_data(max_entries=4, show_spinner="Drawing the map")
def _dots(version: tuple[tuple[str, str, bytes], ...], _openings: list[object]) -> list[Dot]:
    return topic_map(_openings)


def show_topic_map(scope: Scope) -> None:
    openings = mine().sources.openings(MAPPED_SOURCES, scope)
    if not (dots := _dots(tuple((row.id, row.title, row.vector) for row in openings), openings)):
        st.info(f"The map needs at least {FEWEST_SOURCES} indexed sources.")
        return
    newest = f"The newest {MAPPED_SOURCES} sources. " * (len(dots) == MAPPED_SOURCES)
    st.caption(f"{newest}Sources on similar topics lie close together. Click one to open it.")
    place = {"type": "quantitative", "axis": None, "scale": {"zero": False, "padding": 15}}
    legend = {"orient": "bottom", "title": None, "columns": 2, "labelLimit": 220}
    spec = {
        "mark": {"type": "circle", "size": 260 if len(dots) < 40 else 70, "opacity": 0.8, "cursor": "pointer"},
        "params": [{"name": "picked", "select": {"type": "point", "fields": ["source_id"]}}],
        "encoding": {
            "x": {"field": "x", **place},
            "y": {"field": "y", **place},
            "color": {"field": "topic", "type": "nominal", "legend": legend, "scale": {"scheme": "tableau10"}},
            "tooltip": [{"field": "title", "title": "Source"}, {"field": "topic", "title": "Topic"}],
        },
    }
    chart = st.vega_lite_chart([vars(dot) for dot in dots], spec, height=520, on_select="rerun", key="topic-map")
    if picked := chart["selection"].get("picked"):
        st.query_params["source"] = picked[0]["source_id"]
        st.rerun()


def show_growth() -> None:
    added = {(day, kind): count for day, kind, count in mine().sources.growth()}
    days = sorted({day for day, _ in added})
    totals = dict.fromkeys((kind for _, kind in added), 0)
    rows = []
    for day in [days[0] - timedelta(1), *days]:
        for kind in totals:
            totals[kind] += added.get((day, kind), 0)
            rows.append({"Day": str(day), "Kind": KINDS[kind], "Sources": totals[kind]})
    ticks = {
        "format": "%d %b %Y",
        "tickCount": min(6, (days[-1] - days[0]).days + 1),
        "labelAngle": 0,
    }
    spec = {
        "mark": {"type": "area", "opacity": 0.85, "tooltip": True},
        "encoding": {
            "x": {"field": "Day", "timeUnit": "utcyearmonthdate", "axis": ticks, "title": None},
            "y": {"field": "Sources", "type": "quantitative", "title": "Sources stored", "axis": {"tickMinStep": 1}},
            "color": {"field": "Kind", "legend": {"orient": "bottom", "title": None}, "scale": {"scheme": "tableau10"}},
        },
    }
    st.vega_lite_chart(rows, spec, height=380)
