"""Readies a rendered Wikipedia article for the page reader, which would drop its infobox and its lists of links."""

from collections.abc import Iterator
from copy import deepcopy
from html import escape

from lxml.html import HtmlElement, fragment_fromstring, tostring

from research.documents import Document
from research.web.characters import clean, one_line
from research.web.extract import extract_page
from research.web.links import web_addresses

AUTHORS = ("Wikipedia contributors",)
FURNITURE = {
    "ambox", "catlinks", "gallery", "hatnote", "metadata", "mw-editsection", "mw-empty-elt", "navbar", "navbox",
    "noprint", "reference", "references", "reflist", "shortdescription", "sidebar", "sistersitebox", "sortkey", "toc",
}  # fmt: skip
KEPT_ATTRIBUTES = ("colspan", "alttext")
BREAK = "\u2063"  # an invisible separator, between the lines of a cell


def read_article(html: str, title: str, url: str) -> Document:
    """Its links include the sources that the article cites."""
    body = fragment_fromstring(clean(html), create_parent="article")
    links = web_addresses(body.xpath(".//a/@href"), url)
    _drop_furniture(body)
    for box in body.xpath(".//table[contains(@class, 'infobox')][not(ancestor::table)]"):
        _move_infobox(box, body)
    for table in body.xpath(".//table[not(.//table)]"):
        _spell_out(table)
    for element in list(body.iterdescendants("*")):
        if element.tag in ("a", "span") or (element.tag == "div" and element.xpath("h2|h3|h4|h5|h6")):
            element.drop_tag()
        # The reader takes some names for signs of furniture, as in a section with the id "Social_media".
        for name in set(element.attrib).difference(KEPT_ATTRIBUTES):
            del element.attrib[name]
    page = extract_page(f"<html><body>{tostring(body, encoding='unicode')}</body></html>", url)
    return Document(title, page.sections, authors=AUTHORS, links=links)


def meanings(html: str) -> list[tuple[str, str]]:
    """The articles that a disambiguation page lists, each with its line."""
    body = fragment_fromstring(clean(html), create_parent="article")
    _drop_furniture(body)
    listed = ((item.xpath("(a|*/a)[starts-with(@href, '/wiki/')]/@title"), item) for item in body.iter("li"))
    return [
        (one_line(titles[0]), one_line(item.text_content().strip().split("\n")[0])) for titles, item in listed if titles
    ]


def _drop_furniture(body: HtmlElement) -> None:
    for element in list(body.iterdescendants("*")):
        # A formula's text is hidden, and its picture shown.
        hidden = "display:none" in element.get("style", "").replace(" ", "") and element.find(".//math") is None
        if hidden or element.tag in ("style", "img") or FURNITURE.intersection(element.classes):
            element.drop_tree()


def _move_infobox(box: HtmlElement, body: HtmlElement) -> None:
    """To a section after the introduction, with a line for each fact."""
    if not (items := "".join(f"<li>{escape(fact)}</li>" for fact in _facts(box))):
        return
    box.drop_tree()
    section = fragment_fromstring(f"<div><h2>Infobox</h2><ul>{items}</ul></div>")
    if headings := body.xpath(".//h2[not(ancestor::table)]"):
        headings[0].addprevious(section)
    else:
        body.append(section)


def _facts(box: HtmlElement) -> Iterator[str]:
    """Each with the header that it falls under: "Total" means little without "Population"."""
    group = ""
    # A labelled row is one fact, even with a table in it. Any other row around a table is only layout.
    for position, row in enumerate(box.xpath(".//tr[th or not(.//tr)][not(ancestor::tr[th])]")):
        label = " ".join(map(_listed, row.findall("th")))
        value = "; ".join(filter(None, map(_listed, row.findall("td"))))
        if "mergedtoprow" in row.classes and not label.startswith("•"):
            group = ""
        if value:
            name = ", ".join(filter(None, [group, label.lstrip("• ")]))
            yield f"{name}: {value}" if name else value
        if label and position and (not value or "mergedtoprow" in row.classes):
            group = label


def _listed(cell: HtmlElement) -> str:
    for element in cell.iter("br", "li", "div", "p", "td"):
        element.text, element.tail = BREAK + (element.text or ""), BREAK + (element.tail or "")
    for power in cell.iter("sup"):
        power.text = f"^{power.text}" if (power.text or "").lstrip("-−").isdecimal() else power.text
    parts = (one_line(part).strip(",") for part in cell.text_content().split(BREAK))
    return ", ".join(filter(None, parts)).replace(", (", " (")


def _spell_out(table: HtmlElement) -> None:
    """The reader skips a caption, and leaves a cell that spans rows out of all but the first."""
    for caption in table.findall("caption"):
        caption.tag = "p"
        table.addprevious(caption)
    hanging: dict[int, tuple[HtmlElement, int]] = {}  # by column: a cell, and how many more rows it covers
    for row in table.xpath(".//tr"):
        row[:] = row.xpath("th|td")
        above, hanging, column, position = hanging, {}, 0, 0
        while position < len(row) or column in above:
            if column in above:
                cell, rows = deepcopy(above[column][0]), above[column][1]
                row.insert(position, cell)
            else:
                cell = row[position]
                rows = _span(cell.get("rowspan", ""))
            if rows > 1:
                hanging[column] = cell, rows - 1
            column, position = column + _span(cell.get("colspan", "")), position + 1


def _span(written: str) -> int:
    return max(1, int(written)) if written.isdecimal() and len(written) < 4 else 1
