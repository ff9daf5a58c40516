"""Local Deep Research 1.10.7. It refuses to read pages on loopback, so it works from snippets, as by default."""

import os
from collections.abc import Callable

from local_deep_research import api

WEB = os.environ["OFFLINE_WEB"]
SEARXNG = WEB.replace("127.0.0.1", "localhost")  # it takes results at the same address for the engine's own pages
os.environ["LDR_SEARCH_PRIVATE_ENGINE_URL_ALLOWLIST"] = SEARXNG  # its setting for a self-hosted SearXNG
SETTINGS = {
    "llm.provider": "openai_endpoint",
    "llm.model": "scripted",
    "llm.openai_endpoint.url": f"{WEB}/v1",
    "llm.openai_endpoint.api_key": "unused",
    "search.tool": "searxng",
    "search.engine.web.searxng.default_params.instance_url": SEARXNG,
    "search.engine.web.searxng.default_params.result_format": "json",
    # Without these two it looks up cloud hosts.
    "policy.egress_scope": "strict",
    "llm.require_local_endpoint": True,
}


def quick_summary(question: str, _: Callable[[], None]) -> str:
    return api.quick_summary(question, settings_override=SETTINGS)["summary"]


def agent(question: str, _: Callable[[], None]) -> str:
    return api.quick_summary(question, settings_override=SETTINGS, search_strategy="langgraph-agent")["summary"]
