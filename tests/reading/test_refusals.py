import random
from functools import cache

import pytest

from benchmarks import reading
from research.errors import BadInputError
from research.knowledge.readers import read_document
from tests.reading.making import edited, unzipped, zipped

OLD_OFFICE = bytes.fromhex("d0cf11e0a1b11ae1") + bytes(504)
MAIN_PARTS = {"docx": "word/document.xml", "pptx": "ppt/slides/slide1.xml", "xlsx": "xl/worksheets/sheet1.xml"}


@cache
def sample(suffix: str) -> bytes:
    return reading.CASES[suffix][1](2)


def refusal(data: bytes, name: str) -> str:
    with pytest.raises(BadInputError, match=f"^{name} ") as caught:
        read_document(data, name)
    return str(caught.value)


@pytest.mark.parametrize(
    ("stream", "name", "cause"),
    [
        *(("EncryptedPackage", f"a.{suffix}", "needs a password") for suffix in MAIN_PARTS),
        ("WordDocument", "a.doc", "Save it as .docx"),
        ("WordDocument", "a.docx", "old .doc format"),
        ("PowerPoint Document", "a.ppt", "Save it as .pptx"),
    ],
)
def test_locked_and_old_office_files(stream, name, cause):
    assert cause in refusal(OLD_OFFICE + f"{stream}\0".encode("utf-16-le"), name)


def test_a_locked_xls():
    interface_header, password_record = b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x00\x00"
    assert "needs a password" in refusal(sample("xls").replace(interface_header, password_record), "a.xls")


@pytest.mark.parametrize("suffix", ["docx", "pptx", "xlsx", "epub"])
def test_a_zip_bomb_is_refused_by_its_declared_size(suffix):
    data = bytearray(sample(suffix))
    size_at = data.rindex(MAIN_PARTS.get(suffix, "0.xhtml").encode()) - 22
    data[size_at : size_at + 4] = (2**30).to_bytes(4, "little")
    assert "MB of unpacked text" in refusal(bytes(data), f"a.{suffix}")


@pytest.mark.parametrize(("suffix", "part"), MAIN_PARTS.items())
def test_an_entity_bomb(suffix, part):
    entities = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(9))
    bomb = f'<!DOCTYPE a [<!ENTITY e0 "x">{entities}]><a>&e9;</a>'
    assert "XML entities" in refusal(zipped({**unzipped(sample(suffix)), part: bomb}), f"a.{suffix}")


def test_deep_nesting():
    deep = edited(sample("docx"), MAIN_PARTS["docx"], "<w:body>", f"<w:body>{'<w:sdt>' * 999}{'</w:sdt>' * 999}")
    assert "nesting" in refusal(deep, "a.docx")
    for depth in (200, 100_000):
        assert "nesting" in refusal(b"[" * depth + b"]" * depth, "a.json")


def test_a_sheet_that_is_nearly_all_gaps():
    rows = "".join(f'<row r="{n}"><c r="XFD{n}"><v>1</v></c></row>' for n in range(9, 2000))
    data = edited(sample("xlsx"), MAIN_PARTS["xlsx"], "</sheetData>", f"{rows}</sheetData>")
    assert "limit of 5,000,000 cells" in refusal(data, "a.xlsx")


def damaged(data: bytes, chance: random.Random) -> bytes:
    at = chance.randrange(len(data) or 1)
    return chance.choice([data[:at], data[:at] + chance.randbytes(3) + data[at + 3 :], data[:at] + data[at + 9 :]])


@pytest.mark.filterwarnings("ignore::UserWarning")
@pytest.mark.parametrize("suffix", ["pdf", "docx", "pptx", "xlsx", "xls", "epub", "csv", "jsonl"])
def test_damage_gives_text_or_a_refusal(suffix):
    chance, refused = random.Random(0), 0
    for attempt in range(40):
        data = damaged(sample(suffix), chance)
        if attempt % 2 and data.startswith(b"PK"):  # or the checksum would catch nearly all of it
            parts = unzipped(sample(suffix))
            name = chance.choice(sorted(parts))
            data = zipped({**parts, name: damaged(parts[name], chance)})
        try:
            assert read_document(data, f"a.{suffix}").text.encode().strip()
        except BadInputError as error:
            assert str(error).startswith(f"a.{suffix} ")
            refused += 1
    assert refused or suffix == "csv"
