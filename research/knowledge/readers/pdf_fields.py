"""Puts what was filled into a PDF's form, or typed over it, beside its label. The caller holds pdfium's lock."""

import ctypes
from collections.abc import Callable, Iterator
from dataclasses import replace

import pypdfium2 as pdfium
from pypdfium2 import raw

from research.knowledge.readers.pdf_lines import Cell, Line
from research.web.characters import one_line

MAX_ANNOTATIONS = 2_000  # a page
_TICKED = (raw.FPDF_FORMFIELD_CHECKBOX, raw.FPDF_FORMFIELD_RADIOBUTTON)
_TYPED = (raw.FPDF_FORMFIELD_TEXTFIELD, raw.FPDF_FORMFIELD_COMBOBOX, raw.FPDF_FORMFIELD_LISTBOX)


def with_fields(lines: list[Line], page: pdfium.PdfPage) -> list[Line]:
    lines = list(lines)
    for name, value, box in _entries(page):
        cell, top, bottom = Cell(value, box.left, box.right), -max(box.top, box.bottom), -min(box.top, box.bottom)
        level = [at for at, line in enumerate(lines) if top + 2 < line.y <= min(bottom + 2, top + 24)]
        if level:
            at = min(level, key=lambda at: min(abs(lines[at].right - box.left), abs(lines[at].left - box.right)))
            lines[at] = replace(lines[at], cells=tuple(sorted((*lines[at].cells, cell), key=lambda each: each.left)))
        else:
            above = max(
                (at for at, line in enumerate(lines) if line.y < bottom), key=lambda at: lines[at].y, default=-1
            )
            named = replace(cell, text=f"{name}: {value}" if name else value)
            lines.insert(above + 1, Line((named,), bottom, min((line.size for line in lines), default=10)))
    return lines


def _entries(page: pdfium.PdfPage) -> Iterator[tuple[str, str, raw.FS_RECTF]]:
    for index in range(min(raw.FPDFPage_GetAnnotCount(page.raw), MAX_ANNOTATIONS)):
        annotation, box = raw.FPDFPage_GetAnnot(page.raw, index), raw.FS_RECTF()
        try:
            name, value = _entry(page.formenv, annotation)
            raw.FPDFAnnot_GetRect(annotation, box)
        finally:
            raw.FPDFPage_CloseAnnot(annotation)
        if value:
            yield name, value, box


def _entry(form: object, annotation: object) -> tuple[str, str]:
    kind = raw.FPDFAnnot_GetSubtype(annotation)
    if kind == raw.FPDF_ANNOT_FREETEXT:
        return "", _string(raw.FPDFAnnot_GetStringValue, annotation, b"Contents")
    if kind != raw.FPDF_ANNOT_WIDGET or not form or raw.FPDFAnnot_GetFlags(annotation) & raw.FPDF_ANNOT_FLAG_HIDDEN:
        return "", ""
    name = _string(raw.FPDFAnnot_GetFormFieldAlternateName, form, annotation)
    name = name or _string(raw.FPDFAnnot_GetFormFieldName, form, annotation)
    field = raw.FPDFAnnot_GetFormFieldType(form, annotation)
    if field in _TICKED:
        return name, "☒" if raw.FPDFAnnot_IsChecked(form, annotation) else "☐"
    return name, _string(raw.FPDFAnnot_GetFormFieldValue, form, annotation) if field in _TYPED else ""


def _string(get: Callable[..., int], *arguments: object) -> str:
    size = get(*arguments, None, 0)
    buffer = ctypes.create_string_buffer(size)
    get(*arguments, ctypes.cast(buffer, ctypes.POINTER(raw.FPDF_WCHAR)), size)
    return one_line(buffer.raw.decode("utf-16-le", "ignore"))
