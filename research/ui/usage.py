"""The usage page: what questions have cost, by day and model, and how much of each limit is left."""

from collections.abc import Callable, Sequence
from datetime import timedelta
from itertools import groupby
from operator import attrgetter

import streamlit as st

from research.accounts.quotas import Allowance
from research.runs.ledger import Spent, Total
from research.storage.tables import now
from research.ui.safe_text import label
from research.ui.session import mine

PERIODS = {"Today": 1, "7 days": 7, "30 days": 30, "Year": 365}


def show_usage() -> None:
    assistant = mine()
    st.title("Usage")
    with st.container(horizontal=True, vertical_alignment="center"):
        period = st.segmented_control(
            "Period", list(PERIODS), default="30 days", required=True, label_visibility="collapsed"
        )
        days = PERIODS[period]
        may_see_all = assistant.user.is_admin and assistant.installation.users.exist()
        by_everyone = may_see_all and st.toggle("Everyone's")
    if spent := assistant.spent(days, by_everyone):
        _show_totals(spent)
        if days > 1:
            _show_chart(spent, days)
        _show_table("Model", sorted(spent, key=attrgetter("model")), attrgetter("model"))
        _show_table("Day", spent, lambda row: str(row.day))
        st.caption("Days are in UTC. Costs are estimates at today's list prices, without free allowances or searches.")
    else:
        st.info("No questions were asked in this period.")
    if allowances := assistant.quotas.allowances():
        _show_limits(allowances)


def _cost(total: Total) -> str:
    """An unknown price never counts as nothing."""
    known = f"${total.dollars:,.{4 if 0 < total.dollars < 0.1 else 2}f}"
    if not total.unpriced:
        return known
    return f"{known} + unknown" if total.dollars else "unknown"


def _duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.1f} s"
    return f"{seconds / 60:.0f} min" if seconds < 7200 else f"{seconds / 3600:,.1f} h"


def _share_from_memory(total: Total) -> str:
    return f"{total.from_memory / total.questions:.0%}" if total.questions else "–"


def _show_totals(spent: Sequence[Spent]) -> None:
    total = Total.of(spent)
    figures = {
        "Questions": f"{total.questions:,}",
        "From memory": _share_from_memory(total),
        "Searches": f"{total.searches:,}",
        "Tokens": f"{total.prompt_tokens + total.output_tokens:,}",
        "Time": _duration(total.seconds),
        "Estimated cost": _cost(total),
    }
    about = {"From memory": "The share of questions answered from stored passages, with no web search."}
    with st.container(horizontal=True, gap="medium"):
        for name, figure in figures.items():
            st.metric(name, label(figure), help=about.get(name), width="content")
    if total.unpriced:
        st.caption(f"No price is known for {label(', '.join(total.unpriced))}. `RESEARCH_PRICES` can give one.")


def _show_chart(spent: Sequence[Spent], days: int) -> None:
    rows = [{"Day": str(r.day), "Model": r.model, "Tokens": r.prompt_tokens + r.output_tokens} for r in spent]
    period = [str(now().date() + timedelta(offset)) for offset in (-days, 0)]
    ticks = {"format": "%d %b", "tickCount": 5, "labelAngle": 0, "labelFlush": False}
    legend = {"orient": "bottom", "title": None, "columns": 1, "labelLimit": 330}
    spec = {
        "mark": {"type": "bar", "tooltip": True},
        "encoding": {
            "x": {
                "field": "Day",
                "timeUnit": "utcyearmonthdate",
                "bandPosition": 0,  # so that a bar stands over its own day
                "axis": ticks,
                "title": None,
                "scale": {"domain": period, "padding": 24},
            },
            "y": {"field": "Tokens", "type": "quantitative", "axis": {"format": "~s"}},
            "color": {"field": "Model", "legend": legend, "scale": {"scheme": "tableau10"}},
        },
    }
    st.vega_lite_chart(rows, spec, height=260 + 18 * len({row.model for row in spent}))


def _show_table(heading: str, spent: Sequence[Spent], group: Callable[[Spent], str]) -> None:
    st.subheader(f"By {heading.lower()}", anchor=False)
    totals = {name: Total.of(list(rows)) for name, rows in groupby(spent, group)}
    table = [
        {
            heading: name,
            "Questions": total.questions,
            "Tokens in": total.prompt_tokens,
            "Tokens out": total.output_tokens,
            "Searches": total.searches,
            "Time": _duration(total.seconds),
            "Cost": _cost(total),
        }
        for name, total in totals.items()
    ]
    counts = dict.fromkeys(("Tokens in", "Tokens out"), st.column_config.NumberColumn(format="localized"))
    st.dataframe(table, hide_index=True, column_config=counts)


def _show_limits(allowances: Sequence[Allowance]) -> None:
    st.subheader("Your limits", anchor=False)
    for allowance in allowances:
        used, limit = (f"{amount:,.2f}".removesuffix(".00") for amount in (allowance.used, allowance.limit))
        st.progress(min(allowance.used / allowance.limit, 1.0), f"{allowance.name}: {used} of {limit}")
