"""One service's key and address on the settings page. A key goes from the browser to the server, and never back."""

from collections.abc import Callable, Iterable

import streamlit as st

from research.access import Changes, Service, shown_address
from research.captions import counted
from research.diagnosis.findings import Check, diagnose
from research.errors import ResearchError
from research.settings import Settings
from research.ui.safe_text import label
from research.ui.session import mine

FINDINGS = {"ok": st.success, "warning": st.warning, "failed": st.error}
ROUND = "settings-round"


def field_key(setting: str | None, shown: object = "") -> str:
    """A field is replaced after each save, which drops any secret in it, and when its setting changes elsewhere."""
    return f"{setting}-{st.session_state.get(ROUND, 0)}-{shown}"


def is_locked(setting: str, fixed: set[str]) -> bool:
    return setting in fixed or mine().installation.folder.is_replica


def explain_if_fixed(setting: str, fixed: set[str]) -> None:
    if setting in fixed:
        st.caption(f"`{setting.upper()}` is set by the environment or `.env`. Change it there.")


def save(place: str, changes: Changes) -> None:
    """A widget's callback. `show_outcome` shows a refusal at `place`."""
    st.session_state[ROUND] = st.session_state.get(ROUND, 0) + 1
    try:
        assistant = mine()
        assistant.require_admin()
        if changes:
            assistant.installation.change_settings(changes)
    except ResearchError as error:
        st.session_state[f"refusal-{place}"] = str(error)


def show_outcome(place: str) -> bool:
    """Return whether there was no refusal."""
    if refusal := st.session_state.pop(f"refusal-{place}", None):
        st.error(f"Not saved. {label(refusal)}")
    return not refusal


def show_service(
    service: Service, fixed: set[str], checks: Callable[[Settings], Iterable[Check]], is_open: bool
) -> None:
    settings = mine().settings
    stored, address = len(settings.api_keys(service.key)), shown_address(settings, service)
    editable = [name for name in (service.key, service.address) if name and not is_locked(name, fixed)]
    with st.expander(service.label, is_open, key=f"service-{service.label}"):
        with st.form(f"form-{service.label}", border=False):
            if service.key:
                _show_key(service, service.key, stored, fixed)
            if service.address:
                _show_address(service, service.address, address, fixed)
            with st.container(horizontal=True):
                action = "Save and test" if editable else "Test"
                wants_test = st.form_submit_button(action, type="primary", on_click=_submit, args=(service, address))
                if stored and service.key in editable:
                    st.form_submit_button("Remove key", on_click=save, args=(service.label, {service.key: None}))
        if show_outcome(service.label) and wants_test:
            _test(settings, checks(settings))


def _show_key(service: Service, setting: str, stored: int, fixed: set[str]) -> None:
    st.text_input(
        f"{service.label} key",
        key=field_key(setting),
        type="password",
        autocomplete="off",
        placeholder=f"{counted(stored, 'key')} stored" if stored else "Paste a key, or several with commas",
        disabled=is_locked(setting, fixed),
    )
    explain_if_fixed(setting, fixed)
    if not stored:
        st.caption(f"[Get a key]({service.keys_from}). It is kept on the server, and never shown again.")


def _show_address(service: Service, setting: str, address: str, fixed: set[str]) -> None:
    st.text_input(
        f"{service.label} address",
        address,
        key=field_key(setting, address),
        placeholder="https://…" if setting == "searxng_url" else "The usual one",
        disabled=is_locked(setting, fixed),
    )
    explain_if_fixed(setting, fixed)


def _submit(service: Service, shown: str) -> None:
    key = st.session_state.get(field_key(service.key), "").strip()
    address = st.session_state.get(field_key(service.address, shown), shown).strip()
    changes: dict[str, str | None] = {service.key: key} if service.key and key else {}
    if service.address and address != shown:
        changes[service.address] = address or None
    save(service.label, changes)


def _test(settings: Settings, checks: Iterable[Check]) -> None:
    with st.spinner("Testing the connection"):
        findings = list(diagnose(settings, checks, lambda _: None))
    for subject, state, text in findings:
        FINDINGS[state](label(f"{subject}: {text}"))
