"""The operator's `mcpServers` file. It is the only place that a command to start can come from."""

import json
from pathlib import Path
from typing import Any, Self

from pydantic import AliasChoices, BaseModel, Field, ValidationError, model_validator

from research.questions import explain
from research.settings import Settings


class ServerConfig(BaseModel):
    command: str | None = None
    args: list[str] = []
    env: dict[str, str] = {}
    cwd: Path | None = None
    url: str | None = Field(None, pattern=r"^https?://", validation_alias=AliasChoices("url", "serverUrl", "httpUrl"))
    headers: dict[str, str] = {}
    type: str | None = None
    disabled: bool = False
    auto_approve: bool | list[str] = Field(False, validation_alias=AliasChoices("autoApprove", "alwaysAllow"))
    everyone: bool = False  # where there are accounts, offer it beyond the administrators

    model_config = {"coerce_numbers_to_str": True}

    @model_validator(mode="after")
    def _one_way_in(self) -> Self:
        if bool(self.command) == bool(self.url):
            raise ValueError("It needs either a command or a url")
        return self

    def allows(self, tool: str) -> bool:
        return self.auto_approve if isinstance(self.auto_approve, bool) else bool({tool, "*"} & {*self.auto_approve})


def read_config(settings: Settings) -> tuple[dict[str, ServerConfig], list[str]]:
    """The servers, and a sentence for each fault. One bad entry doesn't cost the others."""
    file = settings.research_mcp_file or settings.research_data_dir / "mcp.json"
    if not settings.research_mcp_file and not file.exists():
        return {}, []
    try:
        entries: dict[str, Any] = dict(json.loads(file.read_bytes())["mcpServers"])
    except OSError as error:
        return {}, [f"{file} can't be read: {error.strerror}."]
    except (ValueError, KeyError, TypeError):
        return {}, [f'{file} is not JSON of the form {{"mcpServers": {{…}}}}.']
    servers, faults = {}, []
    for name, entry in entries.items():
        try:
            servers[name] = ServerConfig.model_validate(entry)
        except ValidationError as error:
            faults.append(f"The MCP server {name} is not set up properly. {explain(error.errors())}")
    return {name: server for name, server in servers.items() if not server.disabled}, faults
