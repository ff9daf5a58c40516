"""EPUB, a section a chapter, in the order of the spine."""

import posixpath
import re
from urllib.parse import unquote

from lxml.etree import strip_elements, strip_tags

from research.documents import Document, Section
from research.knowledge.readers.archive import Archive, parse_xml
from research.knowledge.readers.file import File
from research.knowledge.readers.metadata import MAX_AUTHORS
from research.knowledge.readers.notices import left_out
from research.web.characters import clean, decode, one_line
from research.web.page_facts import MAX_TITLE, whole_date
from research.web.parsing import parse_html
from research.web.prepare import prepare
from research.web.render import render

# A chapter is all content, so it skips the search for a page's main text and is only renamed for `render`.
_TAGS = {
    **{f"h{level}": "head" for level in range(1, 7)},
    **dict.fromkeys(["section", "article", "aside", "header", "footer", "figure", "figcaption", "main"], "div"),
    **dict.fromkeys(["dl", "dt", "dd", "hr", "center", "address", "blockquote"], "div"),
    **{"ul": "list", "ol": "list", "li": "item", "tr": "row", "td": "cell", "th": "cell", "pre": "quote", "br": "lb"},
    "code": "span",
}
_SELF_CLOSED = re.compile(r"<(?:title|script|style|textarea|iframe)\b[^<>]*/>")  # HTML would take these as left open
_HEADING = re.compile(r"^#{1,6} (.{1,100})$", re.M)


def read_epub(file: File) -> Document:
    archive = Archive(file)
    path = parse_xml(archive.read("META-INF/container.xml")).findall(".//{*}rootfile")[0].get("full-path", "")
    package = parse_xml(archive.read(path))
    names = {
        item.get("id"): posixpath.normpath(posixpath.join(posixpath.dirname(path), unquote(item.get("href", ""))))
        for item in package.iter("{*}item")
    }
    spine = list(dict.fromkeys(names.get(item.get("idref"), "") for item in package.iter("{*}itemref")))
    if _encrypted(archive) & set(spine):
        raise file.refusal("is locked by copy protection (DRM). Add a copy that has none.")
    sections, missing = [], []
    for number, name in enumerate(spine, 1):
        if name not in archive.names:
            missing.append(number)
        elif text := _chapter(archive.read(name)):
            heading = _HEADING.search(text, 0, 1000)
            sections.append(Section(text, f"chapter “{heading[1]}”" if heading else f"part {number}"))
    creators = (one_line(creator.text or "")[:MAX_TITLE] for creator in package.iterfind(".//{*}creator"))
    return Document(
        one_line(package.findtext(".//{*}title") or "")[:MAX_TITLE] or file.label,
        tuple(sections),
        published_at=whole_date(package.findtext(".//{*}date") or ""),
        authors=tuple(name for name in creators if name not in ("", "Unknown"))[:MAX_AUTHORS],
        warnings=left_out("Part", missing, "missing from the file"),
    )


def _encrypted(archive: Archive) -> set[str]:
    """Free books list their fonts here too."""
    if "META-INF/encryption.xml" not in archive.names:
        return set()
    listed = parse_xml(archive.read("META-INF/encryption.xml")).iter("{*}CipherReference")
    return {unquote(reference.get("URI", "")) for reference in listed}


def _chapter(data: bytes) -> str:
    tree = parse_html(_SELF_CLOSED.sub("", decode(data)))
    if tree is None or (body := tree.find("body")) is None:
        return ""
    prepare(tree)
    strip_elements(body, "head", "title", "script", "style", "colgroup", "rt", with_tail=False)
    strip_tags(body, "thead", "tbody", "tfoot")
    for caption in body.findall(".//table/caption"):
        caption.tag = "p"
        caption.getparent().addprevious(caption)
    for element in body.iter(*_TAGS):
        element.set("rend", element.tag)
        element.tag = _TAGS[element.tag]
    return clean(render(body))
