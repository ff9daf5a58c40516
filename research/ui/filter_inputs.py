"""The inputs that the chat's scope and the knowledge page's filters share."""

from datetime import date
from typing import Any

import streamlit as st

from research.ui.session import mine

KEPT: dict[str, Any] = {"persist_state": "session"}  # a choice outlives a visit to another page
EARLIEST = date(1900, 1, 1)


def day_input(name: str, key: str) -> date | None:
    return st.date_input(name, None, EARLIEST, format="YYYY-MM-DD", key=key, **KEPT)


def tags_input(name: str, key: str) -> list[str]:
    """A chosen tag stays on offer after its last source has gone."""
    known = list(dict.fromkeys([*mine().sources.tags(), *st.session_state.get(key, ())]))
    return st.multiselect(name, known, placeholder="Any", key=key, **KEPT)
