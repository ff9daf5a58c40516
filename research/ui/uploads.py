"""Stores uploaded files, with progress. One that fails doesn't stop the rest."""

from collections.abc import Sequence

import streamlit as st
from streamlit.runtime.uploaded_file_manager import UploadedFile

from research.errors import ResearchError
from research.events import Progress
from research.results import AddedFile
from research.ui.safe_text import label
from research.ui.session import mine


def store_files(files: Sequence[UploadedFile]) -> tuple[list[AddedFile], list[str]]:
    """Return the stored files, and what went wrong with the others."""
    bar = st.empty()
    stored, problems = [], []
    for file in files:

        def report(progress: Progress, name: str = file.name) -> None:
            bar.progress(progress.fraction or 0.0, label(f"{name}: {progress.text}"))

        try:
            report(Progress(text="Reading"))
            stored.append(mine().add_file(file.name, file.getvalue(), report=report))
        except ResearchError as error:
            problems.append(str(error))
    bar.empty()
    return stored, problems
