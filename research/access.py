"""The services that take a key or an address, and the rules for changing those from a page or a terminal."""

from collections.abc import Mapping
from typing import NamedTuple

from research.errors import BadInputError
from research.settings import PROVIDERS, SearchName, Settings, fixed_settings

Changes = Mapping[str, str | None]


class Service(NamedTuple):
    label: str
    key: str | None = None  # the names of its settings
    address: str | None = None
    keys_from: str | None = None


KEY_PAGES = {
    "gemini": "https://aistudio.google.com/apikey",
    "openai": "https://platform.openai.com/api-keys",
    "groq": "https://console.groq.com/keys",
    "anthropic": "https://console.anthropic.com/settings/keys",
}
MODEL_SERVICES = {name: Service(p.label, p.key, p.address, KEY_PAGES.get(name)) for name, p in PROVIDERS.items()}
SEARCH_SERVICES: dict[SearchName, Service] = {
    "tavily": Service("Tavily", "tavily_api_key", "tavily_base_url", "https://app.tavily.com"),
    "serper": Service("Serper", "serper_api_key", "serper_base_url", "https://serper.dev"),
    "searxng": Service("SearXNG", address="searxng_url"),
    "ddgs": Service("ddgs"),
    "wikipedia": Service("Wikipedia"),
}
SERVICES = (*MODEL_SERVICES.values(), *SEARCH_SERVICES.values())
# Nothing here can start a command, or open a private network to the model.
SAVABLE = {"research_model", "research_search", "research_contact", "google_translate_api_key"} | {
    name for service in SERVICES for name in (service.key, service.address) if name
}


def checked_changes(settings: Settings, changes: Changes) -> Changes:
    """Refuse a change that would have no effect, or that would send a stored key to a new address."""
    changes = {name.lower(): (value or "").strip() or None for name, value in changes.items()}
    if unknown := changes.keys() - SAVABLE:
        raise BadInputError(f"{min(unknown).upper()} can't be saved. If it is a setting, put it in the environment.")
    fixed = fixed_settings()
    if stuck := changes.keys() & fixed:
        raise BadInputError(f"{min(stuck).upper()} is set by the environment or .env. Change it there.")
    for label, key, address, _ in SERVICES:
        entered = changes.get(key or "") or ""
        if not (entered.isascii() and entered.isprintable()):
            raise BadInputError(f"The {label} key holds a character that no key has. Copy it again.")
        if not (key and address and address in changes and key not in changes and settings.api_keys(key)):
            continue
        if (changes[address] or Settings.model_fields[address].default) != getattr(settings, address):
            advice = "Set the address in the environment too" if key in fixed else "Enter the key again"
            raise BadInputError(f"The stored {label} key is never sent to a new address. {advice}.")
    return changes


def shown_address(settings: Settings, service: Service) -> str:
    """Without any name and password in it."""
    scheme, mark, rest = (getattr(settings, service.address or "", None) or "").rpartition("://")
    return scheme + mark + rest.rpartition("@")[2]
