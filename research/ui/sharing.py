"""Share links. The user sees exactly what one shows before it is made."""

from html import escape
from urllib.parse import urlsplit

import streamlit as st

from research.accounts.shares import Share
from research.captions import counted
from research.export.markup import answer_html, link, passage_html
from research.results import CitedSource, Passage
from research.ui.safe_text import block, when
from research.ui.session import mine

PREVIEW_HEIGHT = 380


def _address(share: Share) -> str:
    here = urlsplit(st.context.url or "")
    return (mine().settings.research_public_url or f"{here.scheme}://{here.netloc}").rstrip("/") + share.path


def _on_the_web(passage: Passage) -> str | None:
    return passage.url


def _is_private(cited: CitedSource) -> bool:
    stored = mine().sources.find(cited.source_id or "")
    return not stored.public if stored else bool(cited.derived_from) or cited.kind not in ("web", "computed")


@st.dialog("Share this answer", width="medium")
def share_answer(run_id: str) -> None:
    shares = mine().shares
    result = shares.preview(run_id)
    st.write("Anyone with the link will see this, without logging in. The steps and the rest of the chat stay private.")
    if own := sum(map(_is_private, result.sources)):
        st.warning(f"It shows {counted(own, 'passage')} from your own files, notes, private pages, mail or tools.")
    passages = (f'<div class="ra-item">{passage_html(s.as_passage(), _on_the_web)}</div>' for s in result.sources)
    notices = (f'<div class="ra-notice">{escape(notice)}</div>' for notice in result.notices)
    answer = f'<div class="ra-answer">{answer_html(result, _on_the_web)}</div>'
    html = f'<p class="ra-title">{escape(result.question)}</p>{answer}{"".join([*notices, *passages])}'
    st.container(height=PREVIEW_HEIGHT).html(block("ra-preview", html))
    if made := shares.all(run_id):
        st.code(_address(made[0]), language=None, wrap_lines=True)
        st.button("Withdraw the link", on_click=shares.revoke, args=(run_id,))
    elif st.button("Create the link", type="primary"):
        shares.create(run_id)
        st.rerun(scope="fragment")


def show_share_links() -> None:
    shares = mine().shares.all()
    for share in shares:
        with st.container(horizontal=True, vertical_alignment="center", wrap=False):
            about = f'<span class="ra-hint">Shared {when(share.created_at)}</span>'
            st.html(block("ra-item", link(share.question[:200], share.path) + about))
            st.button("Withdraw", key=f"withdraw-{share.run}", on_click=mine().shares.revoke, args=(share.run,))
    if not shares:
        st.caption("You have shared no answers.")
