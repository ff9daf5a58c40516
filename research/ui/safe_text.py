"""Puts outside text on a page as text."""

import re
import textwrap
from datetime import datetime, timedelta
from html import escape
from urllib.parse import quote

import streamlit as st

from research.citations.marks import without_marks
from research.results import Passage
from research.runs.conversations import Exchange

JOINER = "\u2060"
REWRITTEN = re.compile(r"(?<=:)(?=\S)|(?<=www)(?=\.)|(?<=@)|(?<=[-<>~])(?=[->=])", re.IGNORECASE)


def label(text: str) -> str:
    """For the places that Streamlit reads as Markdown. An invisible joiner defeats its emoji, arrows and links."""
    return re.sub(r"[!-/:-@\[-`{-~]", r"\\\g<0>", REWRITTEN.sub(JOINER, " ".join(text.split())))


def block(kind: str, html: str) -> str:
    return f'<div class="ra {kind}">{html}</div>'


def show(kind: str, text: str) -> None:
    st.html(block(kind, escape(text)))


def locate(passage: Passage) -> str | None:
    """Where a citation leads: the page, the PDF at its page, or the source in the knowledge base."""
    page = re.fullmatch(r"p\. (\d+)", passage.location or "")
    if passage.url:
        return f"{passage.url}#page={page[1]}" if page else passage.url
    if not passage.source_id:
        return None
    source = quote(passage.source_id)
    return f"/api/knowledge/{source}/file#page={page[1]}" if page else f"/knowledge?source={source}"


def when(moment: datetime) -> str:
    """In the reader's own time zone."""
    return (moment - timedelta(minutes=st.context.timezone_offset or 0)).strftime("%Y-%m-%d %H:%M")


def exchange_html(exchange: Exchange) -> str:
    answer = textwrap.shorten(without_marks(exchange.answer[:600]), 220, placeholder=" …")
    address = f"/?conversation={quote(exchange.conversation_id)}"
    return (
        f'<a class="ra-title" href="{address}">{escape(exchange.question[:200])}</a> '
        f'<span class="ra-about">{when(exchange.started_at)}</span><span class="ra-passage">{escape(answer)}</span>'
    )


def listed(text: str) -> list[str]:
    return text.replace(",", " ").replace(";", " ").split()
