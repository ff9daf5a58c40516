"""Builds and alters the files that the tests read."""

from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile


def saved(document) -> bytes:
    document.save(target := BytesIO())
    return target.getvalue()


def zipped(parts: dict[str, bytes | str]) -> bytes:
    with ZipFile(target := BytesIO(), "w", ZIP_DEFLATED, compresslevel=1) as archive:
        for name, part in parts.items():
            archive.writestr(name, part)
    return target.getvalue()


def unzipped(data: bytes) -> dict[str, bytes]:
    with ZipFile(BytesIO(data)) as archive:
        return {name: archive.read(name) for name in archive.namelist()}


def edited(data: bytes, name: str, old: str, new: str) -> bytes:
    parts = unzipped(data)
    assert old.encode() in parts[name]
    return zipped({**parts, name: parts[name].replace(old.encode(), new.encode(), 1)})
