"""Research Assistant: cited, checked answers from the web and from your documents."""

import os
import warnings
from importlib import import_module
from typing import TYPE_CHECKING

# These libraries read their switches on import, so this must come before any of them.
os.environ.update(ORT_DISABLE_TELEMETRY="1", HF_HUB_DISABLE_TELEMETRY="1", ANONYMIZED_TELEMETRY="False")
# trafilatura probes for SOCKS on import. Its downloader is never used.
warnings.filterwarnings("ignore", "SOCKS support in urllib3")

if TYPE_CHECKING:
    from research.connection import Connection, connect
    from research.errors import ResearchError
    from research.events import Finished
    from research.questions import Filters, Question
    from research.results import Result

__all__ = ["Connection", "Filters", "Finished", "Question", "ResearchError", "Result", "connect"]
_HOMES = {
    "Connection": "connection",
    "Filters": "questions",
    "Finished": "events",
    "Question": "questions",
    "ResearchError": "errors",
    "Result": "results",
    "connect": "connection",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        """The public names are imported on first use, which keeps `research --help` quick."""
        if name not in _HOMES:
            raise AttributeError(f"module 'research' has no attribute {name!r}")
        return getattr(import_module(f"research.{_HOMES[name]}"), name)
