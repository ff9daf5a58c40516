"""The settings: from the environment, then a `.env` file, then what was saved. No other module reads any of them."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, NamedTuple, get_args

from platformdirs import user_data_path
from pydantic import BeforeValidator, Field, SecretStr, ValidationError, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

from research.errors import BadInputError

EMBEDDED_MODEL = "local:ibm-granite/granite-3.3-2b-instruct"
DEFAULT_EMBEDDING_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
SAVED_FILE = "settings.json"


class Provider(NamedTuple):
    label: str
    default_model: str
    key: str | None = None  # the names of its settings
    address: str | None = None


# In the order in which a key chooses the default model.
PROVIDERS = {
    "gemini": Provider("Gemini", "gemini-3.8-flash", "gemini_api_key", "google_gemini_base_url"),
    "openai": Provider("OpenAI or compatible", "gpt-5.4-mini", "openai_api_key", "openai_base_url"),
    "groq": Provider("Groq", "openai/gpt-oss-120b", "groq_api_key", "groq_base_url"),
    "anthropic": Provider("Anthropic", "claude-sonnet-5-6", "anthropic_api_key", "anthropic_base_url"),
    "ollama": Provider("Ollama", "llama3.2", address="ollama_host"),
    "local": Provider("Embedded", EMBEDDED_MODEL.partition(":")[2]),
}
SearchName = Literal["tavily", "serper", "searxng", "ddgs", "wikipedia"]
SEARCHES: tuple[SearchName, ...] = get_args(SearchName)


def _split(value: object) -> object:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


def model_name(text: str) -> str:
    """`provider:name` in its plain form. A provider alone means its default model."""
    provider, _, name = (part.strip() for part in text.partition(":"))
    if (provider := provider.lower()) not in PROVIDERS:
        raise ValueError(f"write provider:name, where the provider is one of {', '.join(PROVIDERS)}")
    return f"{provider}:{name or PROVIDERS[provider].default_model}"


CommaList = BeforeValidator(lambda value: _split(value.lower() if isinstance(value, str) else value))
Names = Annotated[list[str], NoDecode, CommaList]
Address = Annotated[str, Field(pattern=r"^https?://\S+$")]
Dollars = Annotated[float, Field(ge=0)]


class Settings(BaseSettings):
    """Each field is the environment variable of the same name, in capitals."""

    model_config = SettingsConfigDict(
        env_file=".env", env_file_encoding="utf-8-sig", env_ignore_empty=True, extra="ignore", str_strip_whitespace=True
    )

    research_model: Annotated[list[str] | None, NoDecode, BeforeValidator(_split)] = None
    gemini_api_key: SecretStr | None = None
    google_gemini_base_url: Address | None = None
    openai_api_key: SecretStr | None = None
    openai_base_url: Address | None = None
    groq_api_key: SecretStr | None = None
    groq_base_url: Address | None = None
    anthropic_api_key: SecretStr | None = None
    anthropic_base_url: Address | None = None
    ollama_host: str | None = None
    research_context_tokens: int | None = Field(None, ge=1500)
    research_evidence_tokens: int | None = Field(None, ge=100)
    research_temperature: float | None = Field(None, ge=0, le=2)
    research_model_timeout: float = Field(120, gt=0)
    research_prices: dict[str, tuple[Dollars, Dollars]] = {}  # by model, for a million tokens in and out

    research_search: Annotated[list[SearchName] | None, NoDecode, CommaList] = None
    tavily_api_key: SecretStr | None = None
    tavily_base_url: Address | None = None
    serper_api_key: SecretStr | None = None
    serper_base_url: Address = "https://google.serper.dev"
    searxng_url: Address | None = None
    research_allow_hosts: Names = []
    research_fetch_timeout: float = Field(15, gt=0)

    research_tools: Annotated[list[str] | None, NoDecode, CommaList] = None
    research_contact: str | None = None  # for Wikipedia's User-Agent
    wikipedia_base_url: Address = "https://{language}.wikipedia.org"
    arxiv_base_url: Address = "https://export.arxiv.org"
    open_meteo_base_url: Address | None = None  # one server for forecasts, air quality and places
    google_translate_api_key: SecretStr | None = None
    google_translate_base_url: Address = "https://translation.googleapis.com"
    gmail_base_url: Address = "https://gmail.googleapis.com"
    research_mcp_file: Path | None = None

    research_max_steps: int = Field(15, ge=1)
    research_tool_timeout: float = Field(60, gt=0)
    research_run_timeout: float | None = Field(None, gt=0)
    research_max_runs: int | None = Field(None, ge=1)
    research_max_queue: int = Field(32, ge=0)

    research_embedding_model: str = DEFAULT_EMBEDDING_MODEL
    research_data_dir: Path = Field(default_factory=lambda: user_data_path("research-assistant", appauthor=False))
    research_database_url: SecretStr | None = None
    research_chroma_url: Address | None = None
    research_public_url: Address | None = None
    research_cors_origins: Annotated[list[Address], NoDecode, CommaList] = []
    otel_exporter_otlp_endpoint: Address | None = None

    research_admin_password: SecretStr | None = None
    research_session_days: float = Field(14, gt=0)
    research_oidc_issuer: Address | None = None
    research_oidc_client_id: str | None = None
    research_oidc_client_secret: SecretStr | None = None
    research_oidc_allow: Names = []
    research_user_requests_per_minute: int = Field(120, ge=1)
    research_user_runs: int = Field(5, ge=1)
    research_user_storage_mb: float = Field(2000, gt=0)
    research_user_daily_tokens: int = Field(5_000_000, ge=1)
    research_user_daily_dollars: float = Field(10, gt=0)

    @field_validator("research_model")
    @classmethod
    def _name_providers(cls, names: list[str] | None) -> list[str] | None:
        return list(dict.fromkeys(map(model_name, names))) if names else None

    @field_validator("research_embedding_model")
    @classmethod
    def _full_name(cls, value: str) -> str:
        return DEFAULT_EMBEDDING_MODEL if DEFAULT_EMBEDDING_MODEL.endswith(f"/{value}") else value

    @field_validator("research_data_dir", "research_mcp_file")
    @classmethod
    def _absolute(cls, value: Path | None) -> Path | None:
        return value and value.expanduser().resolve()

    def api_keys(self, setting: str | None) -> list[str]:
        """The keys in a setting. A comma list rotates."""
        secret: SecretStr | None = getattr(self, setting) if setting else None
        return list(dict.fromkeys(secret.get_secret_value().replace(",", " ").split())) if secret else []

    @property
    def secrets(self) -> list[str]:
        return [key for name, value in self if isinstance(value, SecretStr) for key in self.api_keys(name)]

    @property
    def keyed_models(self) -> list[str]:
        return [model_name(name) for name, provider in PROVIDERS.items() if self.api_keys(provider.key)]

    @property
    def chat_models(self) -> list[str]:
        """The model in use, and then its fallbacks."""
        return self.research_model or self.keyed_models[:1] or [EMBEDDED_MODEL]

    @property
    def offered_models(self) -> list[str]:
        """What a conversation may choose: the listed models, one for each other key, and the embedded one."""
        listed = {name.partition(":")[0] for name in self.chat_models}
        others = (name for name in (*self.keyed_models, EMBEDDED_MODEL) if name.partition(":")[0] not in listed)
        return [*self.chat_models, *others]

    @property
    def searches(self) -> list[SearchName]:
        """Those with a key or an address, then the keyless ones."""
        access = {"tavily": self.tavily_api_key or self.tavily_base_url, "serper": self.serper_api_key}
        set_up = [name for name in SEARCHES if (access | {"searxng": self.searxng_url}).get(name)]
        keyless: list[SearchName] = ["tavily", "ddgs", "wikipedia"]
        return self.research_search or list(dict.fromkeys([*set_up, *keyless]))


def load_settings(**given: Any) -> Settings:
    fixed = _checked(given)
    return _checked(
        given | {name: value for name, value in _saved(fixed).items() if name not in fixed.model_fields_set}
    )


def fixed_settings() -> set[str]:
    """The names that the environment or `.env` sets, which saving can't change."""
    return _checked({}).model_fields_set


def save_settings(current: Settings, changes: Mapping[str, str | None]) -> Settings:
    """Keep these in the data folder, readable by this user alone. None removes one. Return the settings that result."""
    saved = {name: value for name, value in (_saved(current) | dict(changes)).items() if value}
    _checked(saved)
    folder = current.research_data_dir
    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    draft = folder / f"{SAVED_FILE}.partial"
    draft.touch(mode=0o600)
    draft.write_text(json.dumps(saved, indent=2))
    draft.replace(folder / SAVED_FILE)
    kept = {name: getattr(current, name) for name in current.model_fields_set - changes.keys()}
    return load_settings(**kept | {"research_data_dir": folder})


def _saved(settings: Settings) -> dict[str, Any]:
    file = settings.research_data_dir / SAVED_FILE
    try:
        return dict(json.loads(file.read_bytes())) if file.is_file() else {}
    except (ValueError, TypeError):
        raise BadInputError(f"{file} is not a JSON object. Mend it, or delete it and enter the keys again.") from None


def _checked(values: dict[str, Any]) -> Settings:
    try:
        return Settings(**values)
    except ValidationError as error:
        faults = (f"{str(fault['loc'][0]).upper()}: {fault['msg']}" for fault in error.errors())
        raise BadInputError(f"A setting is not valid. {'; '.join(faults)}.".replace("Value error, ", "")) from None
    except ValueError as error:  # one that should be JSON
        raise BadInputError(f"A setting is not valid: {error}.") from None
