"""An answer or a conversation as a file."""

from collections.abc import Mapping, Sequence
from typing import Literal

from pydantic import TypeAdapter

from research.errors import BadInputError
from research.export import to_bibtex, to_html, to_markdown
from research.export.files import Exported, filename
from research.export.report import report, title_of
from research.models.loading import importing
from research.results import Result

__all__ = ["LABELS", "Exported", "Format", "export"]

Format = Literal["md", "pdf", "docx", "html", "json", "bib"]
LABELS: dict[Format, str] = {
    "md": "Markdown",
    "pdf": "PDF",
    "docx": "Word",
    "html": "HTML",
    "json": "JSON",
    "bib": "BibTeX",
}
MEDIA_TYPES: dict[Format, str] = {
    "md": "text/markdown; charset=utf-8",
    "pdf": "application/pdf",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
    "html": "text/html; charset=utf-8",
    "json": "application/json",
    "bib": "application/x-bibtex; charset=utf-8",
}


def export(
    results: Sequence[Result], format: Format, *, title: str | None = None, authors: Mapping[str, Sequence[str]] = {}
) -> Exported:
    """One answer, or a conversation's turns in order. `authors` is keyed by source id."""
    if format not in LABELS:
        raise BadInputError(f"There is no such export format. Choose one of: {', '.join(LABELS)}.")
    if not results:
        raise BadInputError("There is nothing to export yet. Ask a question first.")
    title = title_of(results, title)
    return Exported(_data(results, format, title, authors), MEDIA_TYPES[format], filename(title, format))


def _data(results: Sequence[Result], format: Format, title: str, authors: Mapping[str, Sequence[str]]) -> bytes:
    if format == "json":
        if len(results) == 1:
            return results[0].model_dump_json(indent=2).encode()
        return TypeAdapter(list[Result]).dump_json(list(results), indent=2)
    if format == "bib":
        return to_bibtex.write(results, authors).encode()
    nodes = report(results, title, authors)
    if format == "md":
        return to_markdown.write(nodes).encode()
    if format == "html":
        return to_html.write(nodes, title, results).encode()
    if format == "pdf":
        with importing:
            from research.export import to_pdf
        return to_pdf.write(nodes, title)
    with importing:
        from research.export import to_docx
    return to_docx.write(nodes, title)
