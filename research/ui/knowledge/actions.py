"""Adding, tagging, editing, refreshing and deleting sources."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import NoReturn

import streamlit as st

from research.captions import counted
from research.errors import ResearchError
from research.knowledge.readers import SUFFIXES
from research.results import SourceWithText
from research.ui.safe_text import label
from research.ui.session import mine
from research.ui.uploads import store_files

OUTCOMES = "outcomes"
GENERATION = "generation"
PAGES_AT_ONCE = 6


def show_outcomes() -> None:
    done, problems = st.session_state.pop(OUTCOMES, ("", []))
    if done:
        st.toast(done, icon=":material/check:")
    for problem in problems:
        st.warning(label(problem), icon=":material/error:")


def _finish(done: str, problems: Sequence[str] = ()) -> NoReturn:
    st.session_state[OUTCOMES] = done, problems
    st.session_state[GENERATION] = st.session_state.get(GENERATION, 0) + 1
    st.rerun()


def _tag_box(name: str, chosen: Sequence[str] = ()) -> list[str]:
    return st.multiselect(name, mine().sources.tags(), chosen, accept_new_options=True, placeholder="Choose or type")


def _read_pages(urls: Sequence[str]) -> tuple[list[str], list[str]]:
    """Return the ids of the stored pages, and what went wrong with the others."""
    stored, problems = [], []
    bar, assistant = st.progress(0.0), mine()
    pool = ThreadPoolExecutor(PAGES_AT_ONCE)
    try:
        for position, (url, page) in enumerate([(url, pool.submit(assistant.add_url, url)) for url in urls]):
            bar.progress(position / len(urls), label(f"Reading {url}"))
            try:
                stored.append(page.result().id)
            except ResearchError as error:
                problems.append(f"{url}: {error}")
    finally:
        pool.shutdown(wait=False, cancel_futures=True)  # the user may leave the page
    return stored, problems


@st.dialog("Add to the knowledge base", width="medium")
def add_sources() -> None:
    files_tab, pages_tab, note_tab = st.tabs(["Files", "Web pages", "A note"])
    files = files_tab.file_uploader("Files", SUFFIXES, accept_multiple_files=True, label_visibility="collapsed")
    urls = pages_tab.text_area("Addresses, one to a line").split()
    title, text = note_tab.text_input("Title"), note_tab.text_area("Text", height=160)
    tags = _tag_box("Tags")
    if not st.button("Store", type="primary"):
        return
    if not (files or urls or text.strip()):
        st.warning("Choose a file, or type an address or a note.")
        return
    added, problems = store_files(files)
    pages, page_problems = _read_pages(urls) if urls else ([], [])
    stored = [file.id for file in added] + pages
    problems += [warning for file in added for warning in file.warnings] + page_problems
    if text.strip():
        try:
            stored.append(mine().add_text(title, text).id)
        except ResearchError as error:  # the dialog stays open, with the text in it
            st.error(label(str(error)))
            return
    mine().knowledge.writer.retag(stored, add=tags)
    _finish(f"Stored {counted(len(stored), 'source')}." if stored else "", problems)


@st.dialog("Tags")
def edit_tags(source_ids: Sequence[str]) -> None:
    writer = mine().knowledge.writer
    if len(source_ids) == 1:
        before = mine().sources.get(source_ids[0]).tags
        add = _tag_box("Tags", before)
        remove = [tag for tag in before if tag not in add]
    else:
        add, remove = _tag_box(f"Add to {len(source_ids):,} sources"), _tag_box("Remove from them")
    if st.button("Save", type="primary"):
        writer.retag(source_ids, add, remove)
        _finish("Saved the tags.")


@st.dialog("Edit the note", width="medium")
def edit_note(note: SourceWithText) -> None:
    title, text = st.text_input("Title", note.title), st.text_area("Text", note.text, height=260)
    if st.button("Save", type="primary"):
        try:
            mine().add_text(title, text, replaces=note.id)
        except ResearchError as error:
            st.error(label(str(error)))
        else:
            _finish("Saved the note.")


@st.dialog("Refreshing")
def refresh(source_ids: Sequence[str]) -> None:
    urls = [source.url for source in map(mine().sources.get, source_ids) if source.url]
    stored, problems = _read_pages(urls) if urls else ([], [])
    if skipped := len(source_ids) - len(urls):
        problems.append(f"Skipped {counted(skipped, 'source')}, as only web pages can be refreshed.")
    _finish(f"Refreshed {counted(len(stored), 'page')}." if stored else "", problems)


@st.dialog("Delete")
def confirm_delete(source_ids: Sequence[str]) -> None:
    sources = mine().sources
    what = f"“{label(sources.get(source_ids[0]).title)}”" if len(source_ids) == 1 else f"{len(source_ids):,} sources"
    st.write(f"Delete {what}? This can't be undone.")
    st.caption("The passages of your own files, notes and pages are blanked in past answers and traces too.")
    if st.button("Delete for good", type="primary"):
        with st.spinner("Deleting"):
            mine().knowledge.delete(source_ids)
        st.query_params.clear()
        _finish(f"Deleted {counted(len(source_ids), 'source')}.")
