"""Opens the zip that an Office file or an EPUB is, without trusting the sizes that it declares."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from lxml import etree

from research.knowledge.readers.file import MEGABYTE, File, Limit

PARTS = Limit(50_000, "packed parts")
# Pictures and films are never unpacked, so they don't count.
UNPACKED = Limit(100, "MB of unpacked text")
_MARKUP = (".xml", ".rels")


class Archive:
    def __init__(self, file: File, limit: Limit = UNPACKED) -> None:
        self._file, self._limit, self._unpacked = file, limit, 0
        self._zip = ZipFile(BytesIO(file.data))
        file.check(PARTS, len(self._zip.infolist()))
        self.names = dict.fromkeys(self._zip.namelist()).keys()

    def read(self, name: str) -> bytes:
        entry = self._zip.getinfo(name)
        if entry.flag_bits & 1:
            raise self._file.locked()
        if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):  # zipfile can't bound the others
            raise self._file.refusal("is packed in an unusual way. Open it, save it again, and add that.")
        self._unpacked += entry.file_size
        self._file.check(self._limit, self._unpacked / MEGABYTE)
        with self._zip.open(entry) as part:
            return part.read(entry.file_size)

    def office_parts(self) -> dict[str, bytes]:
        """Every part, with all but the XML left empty."""
        parts = {name: self.read(name) if name.lower().endswith(_MARKUP) else b"" for name in self.names}
        if any(b"<!ENTITY" in part for part in parts.values()):
            raise self._file.refusal("declares XML entities, which Office never does. Ask for a fresh copy or a PDF.")
        return parts


def repacked(parts: dict[str, bytes]) -> BytesIO:
    """A zip of checked parts, which a library can be trusted with."""
    packed = BytesIO()
    with ZipFile(packed, "w") as target:
        for name, part in parts.items():
            target.writestr(name, part)
    return packed


def parse_xml(data: bytes) -> etree._Element:
    return etree.fromstring(data, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def local_name(element: etree._Element) -> str:
    return str(element.tag).rpartition("}")[2]


def setting(element: etree._Element | None, path: str) -> str | None:
    """Office keeps a property in the `val` of a child, as in "pPr/pStyle". One that is merely present gives ""."""
    child = None if element is None else element.find("{*}" + path.replace("/", "/{*}"))
    return None if child is None else attribute(child, "val")


def attribute(element: etree._Element, name: str) -> str:
    return next((str(value) for key, value in element.items() if str(key).rpartition("}")[2] == name), "")
