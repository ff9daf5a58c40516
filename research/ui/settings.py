"""The settings page: the model, the search providers, and their keys."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import streamlit as st

from research.access import MODEL_SERVICES, SEARCH_SERVICES
from research.diagnosis.services import model_checks, search_checks
from research.settings import PROVIDERS, SearchName, Settings, fixed_settings, model_name
from research.ui.navigation import show_tabs
from research.ui.safe_text import label
from research.ui.session import mine
from research.ui.settings_forms import explain_if_fixed, field_key, is_locked, save, show_outcome, show_service


def show_settings() -> None:
    assistant = mine()
    assistant.require_admin()
    st.title("Settings")
    if assistant.installation.folder.is_replica:
        st.info("Replicas take their settings from the environment, so that all of them agree. This page only tests.")
    show_tabs({"Model": _show_models, "Search": _show_searches}, "settings-tab", assistant.settings, fixed_settings())


def _show_models(settings: Settings, fixed: set[str]) -> None:
    first, *fallbacks = settings.chat_models
    st.markdown(f"In use: **{label(first)}**" + "".join(f", then {label(name)}" for name in fallbacks))
    is_newcomer = not (settings.research_model or settings.keyed_models)
    if is_newcomer:
        st.caption("That is a small model which runs on this computer. Paste a Gemini key below for better answers.")
    suggested = list(dict.fromkeys([*settings.offered_models, *map(model_name, PROVIDERS)]))
    _show_order(
        "research_model",
        "Model, and then its fallbacks",
        settings.research_model,
        fixed,
        options=suggested,
        accept_new_options=True,
        placeholder="Automatic: the first that has a key",
        help="Choose from the list, or type provider:name. When one fails, the next answers.",
    )
    for provider, service in MODEL_SERVICES.items():
        if service.key or service.address:
            model = next(name for name in suggested if name.startswith(f"{provider}:"))
            is_open = model == first or (provider == "gemini" and first.startswith("local:"))
            show_service(service, fixed, partial(model_checks, model=model), is_open)


def _show_searches(settings: Settings, fixed: set[str]) -> None:
    st.markdown(f"In use: **{', then '.join(map(_search_label, settings.searches))}**")
    _show_order(
        "research_search",
        "Providers, in order",
        settings.research_search,
        fixed,
        options=list(SEARCH_SERVICES),
        format_func=_search_label,
        placeholder="Automatic: those with a key come first",
    )
    for search, service in SEARCH_SERVICES.items():
        show_service(service, fixed, partial(search_checks, search=search), search == settings.searches[0])


def _search_label(search: SearchName) -> str:
    return SEARCH_SERVICES[search].label


def _show_order(setting: str, title: str, chosen: Sequence[str] | None, fixed: set[str], **looks: Any) -> None:
    key = field_key(setting, chosen)
    st.multiselect(
        title,
        default=chosen,
        key=key,
        disabled=is_locked(setting, fixed),
        on_change=lambda: save(setting, {setting: ",".join(st.session_state[key]) or None}),
        select_all=False,
        **looks,
    )
    explain_if_fixed(setting, fixed)
    show_outcome(setting)
