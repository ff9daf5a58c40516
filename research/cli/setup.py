"""`research setup`: asks for a model, keys and a search provider, stores them privately, and tries them."""

import sys

from rich.prompt import Confirm, Prompt
from rich.text import Text

from research.access import MODEL_SERVICES, SEARCH_SERVICES, Service, shown_address
from research.cli.terminal import note, say, stderr
from research.connection import change_settings
from research.errors import BadInputError
from research.settings import PROVIDERS, SAVED_FILE, Settings, fixed_settings, load_settings, save_settings
from research.storage.folder import DataFolder

AUTOMATIC = "auto"
ASKED_ADDRESSES = ("openai_base_url", "ollama_host", "searxng_url")  # the others seldom differ from the usual


def offer_setup() -> None:
    """Once, to someone at a terminal who has set nothing up."""
    settings = load_settings()
    is_set_up = settings.research_model or settings.keyed_models or (settings.research_data_dir / SAVED_FILE).exists()
    if is_set_up or not sys.stdin.isatty() or DataFolder(settings).is_replica:
        return
    note("No model is set up, so a small embedded one will answer. A Gemini key gives better answers.", "")
    if Confirm.ask("Set up a model now?", default=True, console=stderr):
        try:
            set_up()
        except BadInputError as error:  # the embedded model can still answer
            note(str(error), "red")
    else:
        save_settings(settings, {})
        note("`research setup` does it later.")


def set_up() -> bool:
    """Return whether what was chosen works."""
    settings = load_settings()
    DataFolder(settings).require_own_settings()
    interview = Interview(settings)
    try:
        interview.ask_about_the_model()
        search = interview.ask_about_search()
    except EOFError:
        raise BadInputError("The input ended before the last answer, so nothing was saved.") from None
    settings = change_settings(settings, interview.changes)
    say(f"Saved in {settings.research_data_dir / SAVED_FILE}, which only you can read.")

    from research.cli.doctor import examine
    from research.diagnosis.services import model_checks, search_checks

    first_search = next((name for name in settings.searches if name == search), settings.searches[0])
    return examine(settings, [*model_checks(settings, settings.chat_models[0]), *search_checks(settings, first_search)])


class Interview:
    def __init__(self, settings: Settings) -> None:
        self.changes: dict[str, str | None] = {}
        self._settings = settings
        self._fixed = fixed_settings()

    def ask_about_the_model(self) -> None:
        first, *fallbacks = self._settings.chat_models
        provider, _, name = first.partition(":")
        if self._is_open("research_model"):
            was = provider if self._settings.research_model or self._settings.keyed_models else "gemini"
            chosen = _choose("Model provider (local is the embedded model)", list(PROVIDERS), was)
            provider, name = chosen, name if chosen == provider else PROVIDERS[chosen].default_model
            self._ask_for_access(service := MODEL_SERVICES[provider])
            is_own_server = provider == "openai" and self._will_have(service.address)
            if service.key and not self._will_have(service.key) and not is_own_server:
                raise BadInputError(
                    f"{service.label} needs a key, so nothing was saved. Get one at {service.keys_from}"
                )
            name = name if provider == "local" else _ask("Model", name)
            self.changes["research_model"] = ",".join([f"{provider}:{name}", *fallbacks])
        else:
            self._ask_for_access(MODEL_SERVICES[provider])

    def ask_about_search(self) -> str:
        listed = self._settings.research_search
        chosen: str = listed[0] if listed else AUTOMATIC
        if self._is_open("research_search"):
            answer = _choose("Search (auto needs no key)", [AUTOMATIC, *SEARCH_SERVICES], chosen)
            if answer != chosen:
                self.changes["research_search"] = None if answer == AUTOMATIC else answer
            chosen = answer
        for name, service in SEARCH_SERVICES.items():
            if name == chosen:
                self._ask_for_access(service)
        return chosen

    def _ask_for_access(self, service: Service) -> None:
        if service.address in ASKED_ADDRESSES and self._is_open(service.address):
            was = shown_address(self._settings, service)
            if (address := _ask(f"{service.label} address{'' if was else ' (Enter for the usual one)'}", was)) != was:
                self.changes[service.address] = address
        if service.key and self._is_open(service.key):
            is_kept = self._settings.api_keys(service.key) and service.address not in self.changes
            hint = "Enter keeps the stored one" if is_kept else f"from {service.keys_from}"
            key = Prompt.ask(Text(f"{service.label} key ({hint})"), password=sys.stdin.isatty(), console=stderr)
            if key or not is_kept:
                self.changes[service.key] = key or None

    def _will_have(self, setting: str | None) -> bool:
        return bool(setting and self.changes.get(setting, getattr(self._settings, setting)))

    def _is_open(self, setting: str) -> bool:
        if setting in self._fixed:
            note(f"{setting.upper()} is set by the environment or .env, so it stays as it is.")
        return setting not in self._fixed


def _choose(question: str, choices: list[str], default: str) -> str:
    return Prompt.ask(question, choices=choices, default=default, case_sensitive=False, console=stderr)


def _ask(question: str, default: str) -> str:
    return Prompt.ask(Text(question), default=default, show_default=bool(default), console=stderr).strip() or default
