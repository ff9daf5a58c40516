"""Writes an Office equation as one line, such as x=(-b±√(b^2-4ac))/(2a)."""

import re

from lxml.etree import _Element as Element

from research.knowledge.readers.archive import local_name, setting

_ATOM = re.compile(r"\d++(?:\.\d++)?|.|\([^()]*+\)")


def equation(element: Element) -> str:
    def part(name: str) -> str:
        child = element.find(f"{{*}}{name}")
        return "" if child is None else equation(child)

    def parts(name: str) -> list[str]:
        return [equation(child) for child in element.iterfind(f"{{*}}{name}")]

    def sign(path: str, default: str) -> str:
        stated = setting(element, path)
        return default if stated is None else stated[:1]

    def scripts() -> str:
        return _marked("_", part("sub")) + _marked("^", part("sup"))

    match local_name(element):
        case "t":
            return (element.text or "").replace("\u2061", " ")  # the invisible sign after "sin"
        case "del":
            return ""
        case "f":
            bar = " choose " if setting(element, "fPr/type") == "noBar" else "/"
            return f"{_grouped(part('num'))}{bar}{_grouped(part('den'))}"
        case "sSup" | "sSub" | "sSubSup":
            return part("e") + scripts()
        case "sPre":
            return scripts() + part("e")
        case "rad":
            return f"{_marked('^', part('deg'))}√{_grouped(part('e'))}"
        case "nary":
            return f"{sign('naryPr/chr', '∫')}{scripts()} {part('e')}"
        case "d":
            return sign("dPr/begChr", "(") + sign("dPr/sepChr", "|").join(parts("e")) + sign("dPr/endChr", ")")
        case "func":
            return f"{part('fName').strip()} {_grouped(part('e'))}"
        case "limLow" | "limUpp" as kind:
            return part("e") + _marked("_" if kind == "limLow" else "^", part("lim"))
        case "acc":
            return part("e") + sign("accPr/chr", "\u0302")
        case "bar":
            return f"{_grouped(part('e'))}\u0305"
        case "m" | "eqArr" as kind:
            return "; ".join(parts("mr" if kind == "m" else "e"))
        case "mr":
            return ", ".join(parts("e"))
    return "".join(map(equation, element))


def _grouped(text: str) -> str:
    return text if _ATOM.fullmatch(text) else f"({text})"


def _marked(mark: str, text: str) -> str:
    return text and mark + _grouped(text)
