"""One question and its answer."""

from html import escape
from typing import Any

import streamlit as st

from research import captions
from research.errors import ResearchError
from research.export.markup import answer_html, heading_html
from research.export.tables import tables_in
from research.results import Result
from research.runs.store import Run
from research.ui.deep import can_resume
from research.ui.exhibits import exhibits_html
from research.ui.exports import export_menu
from research.ui.navigation import open_conversation
from research.ui.safe_text import block, label, locate, show
from research.ui.session import mine
from research.ui.sharing import share_answer
from research.ui.steps import show_folded
from research.ui.workings import workings_html

SHORT_REPLY_CHARS = 160  # such as a greeting, which nobody exports


def show_question(run: Run) -> None:
    files = "".join(
        f'<span class="ra-about">Attached: {escape(_title(id_))}</span>' for id_ in run.question.attachments
    )
    st.chat_message("user").html(block("ra-question", escape(run.question.question) + files))


def show_answer(run: Run, result: Result, lazy: bool) -> None:
    if result.status == "failed":
        st.error(label(result.error or ""), icon=":material/error:")
    elif result.status == "stopped":
        show("ra-thought", "Stopped.")
    else:
        answer = f'<div class="ra-answer">{answer_html(result, locate)}</div>'
        answer += workings_html(result) + exhibits_html(result.exhibits)
        st.html(block("ra-result", answer + _notices(result) + _summary(result) + _sources(result)))
    show_folded(run.log.events, result.usage.seconds, run.id, lazy)
    if result.status == "answered" and not (result.sources or result.claims) and len(result.answer) < SHORT_REPLY_CHARS:
        return
    with st.container(horizontal=True, gap="medium", key=f"actions-{run.id}"):
        if result.answer:
            export_menu(run.id, tables_in(result.answer))
            if mine().installation.users.exist() and st.button("Share", **_action("share", "share", run)):
                share_answer(run.id)
        resume = can_resume(run) and st.button("Resume", **_action("resume", "play_arrow", run))
        again = "Ask again with fresh sources" if result.answer and run.question.web is not False else "Ask again"
        if st.button(again, **_action("again", "refresh", run)) or resume:
            try:
                open_conversation(mine().ask_again(run.id, resume).conversation)
            except ResearchError as error:
                st.error(label(str(error)))


def _action(name: str, icon: str, run: Run) -> dict[str, Any]:
    return {"icon": f":material/{icon}:", "type": "tertiary", "size": "small", "key": f"{name}-{run.id}"}


def _title(source_id: str) -> str:
    source = mine().sources.find(source_id)
    return source.title if source else "A deleted file"


def _notices(result: Result) -> str:
    warnings = [
        f"The source says otherwise about “{claim.text}” It reads: “{claim.quote}”"
        for claim in result.claims
        if claim.verdict == "contradicted"
    ]
    kinds = [("ra-notice ra-warning", text) for text in warnings] + [("ra-notice", text) for text in result.notices]
    return "".join(f'<div class="{kind}">{escape(text)}</div>' for kind, text in kinds)


def _summary(result: Result) -> str:
    line = " · ".join(filter(None, [captions.check_summary(result.claims), captions.provenance(result)]))
    return f'<div class="ra-summary">{escape(line)}</div>' if line else ""


def _sources(result: Result) -> str:
    rows = (
        f'<details><summary><span class="ra-number">[{source.number}]</span>{heading_html(source.as_passage(), locate)}'
        f'</summary><span class="ra-passage">{escape(source.passage)}</span></details>'
        for source in result.sources
    )
    return f'<div class="ra-sources">{"".join(rows)}</div>' if result.sources else ""
