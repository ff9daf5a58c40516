"""Web pages, fetched or saved."""

from dataclasses import replace

from research.documents import Document
from research.errors import BadInputError
from research.knowledge.readers.file import File
from research.web.extract import extract_page


def read_html(file: File) -> Document:
    html = file.text()
    try:
        page = extract_page(html, file.url)
    except BadInputError as error:
        raise file.refusal(
            "has no text to read. It may need JavaScript: print it to PDF in a browser and add that."
        ) from error
    return replace(page, title=page.title or file.label)
