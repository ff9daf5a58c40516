"""Renders a chart as a PNG file with matplotlib. Only the child process imports this module."""

import math
import textwrap
import warnings
from collections.abc import Sequence
from datetime import datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

import matplotlib
from matplotlib import font_manager
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font
from matplotlib.ticker import FuncFormatter, MaxNLocator

Series = Sequence[tuple[str, Sequence[float | None]]]

FONT_PACKAGES = ("manimgx_fonts", "manimgx_fonts_cjk")
MAX_LABEL_CHARS = 40
MAX_AXIS_CHARS = 75  # that fit side by side under the x axis
MAX_TICKS = 20
MAX_SLICES = 10
MAX_VALUE_LABELS = 12
STYLE: Any = {
    "text.parse_math": False,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.axisbelow": True,
    "grid.color": "0.9",
    "legend.frameon": False,
}


def render_chart(
    path: str, kind: str, title: str, x_name: str, y_name: str, series_name: str, labels: list[str], series: Series
) -> None:
    warnings.simplefilter("ignore")  # a missing glyph is drawn as a box
    text = "".join([title, x_name, y_name, series_name, *labels, *(name for name, _ in series)])
    matplotlib.rcParams.update(STYLE | {"font.family": _load_fonts(text)})
    figure = Figure(figsize=(8, 4.8), dpi=130, layout="constrained")
    axes = figure.add_subplot()
    figure.suptitle(textwrap.fill(_truncate_label(title, 140), 70) if title else "")
    if kind == "pie":
        _draw_pie(axes, labels, series[0][1])
    else:
        axes.set_xlabel(_truncate_label(x_name) if x_name else "")
        axes.set_ylabel(_truncate_label(y_name) if y_name else "")
        handles = {"bar": _draw_bars, "line": _draw_lines, "scatter": _draw_scatter}[kind](axes, labels, series)
        if len(series) > 1 or series_name:
            names = [_truncate_label(name, 25) for name, _ in series]
            legend_title = _truncate_label(series_name, 25) if series_name else None
            axes.legend(handles, names, title=legend_title, loc="upper left", bbox_to_anchor=(1, 1))
    figure.savefig(path)


def _load_fonts(text: str) -> list[str]:
    """The default font family, then the packaged fonts for the characters that it lacks."""
    families = ["DejaVu Sans"]
    missing = set(map(ord, "".join(text.split()))) - font_manager.get_font(_find_default_font()).get_charmap().keys()
    paths = (path for package in FONT_PACKAGES for path in sorted(Path(str(files(package))).glob("*.tt[fc]")))
    for path in paths if missing else ():
        if "Italic" not in path.name and (covered := missing & (font := FT2Font(str(path))).get_charmap().keys()):
            font_manager.fontManager.addfont(path)
            families.append(font.family_name)
            missing -= covered
    return families


def _find_default_font() -> Path:
    return Path(matplotlib.get_data_path(), "fonts", "ttf", "DejaVuSans.ttf")


def _truncate_label(label: str, max_chars: int = MAX_LABEL_CHARS) -> str:
    """The end is kept, because it often distinguishes similar labels."""
    label = " ".join(label.split()) or "(empty)"
    return label if len(label) <= max_chars else f"{label[: max_chars - 9]}…{label[-8:]}"


def _format_number(value: float, _position: object = None) -> str:
    """Four digits have no separator, because they may be a year."""
    if abs(value) >= 1e15:
        return f"{value:.4g}"
    return f"{value:,.15g}" if abs(value) >= 10_000 else f"{round(value, 12) + 0.0:.10g}"


def _format_value(value: float) -> str:
    if math.isnan(value):
        return ""
    return _format_number(round(value, 2)) if abs(value) >= 1 else f"{value:.3g}"


def _fill_missing(values: Sequence[float | None]) -> list[float]:
    return [math.nan if value is None else value for value in values]


def _draw_bars(axes: Axes, labels: list[str], series: Series) -> list[Any]:
    """Horizontal where the labels would overlap."""
    labels = list(map(_truncate_label, labels))
    is_horizontal = len(labels) * (max(map(len, labels)) + 1) > MAX_AXIS_CHARS
    width, handles = 0.8 / len(series), []
    for index, (_, values) in enumerate(series):
        positions = [position - 0.4 + (index + 0.5) * width for position in range(len(labels))]
        numbers = _fill_missing(values)
        handles.append((axes.barh if is_horizontal else axes.bar)(positions, numbers, width))
        if len(labels) * len(series) <= MAX_VALUE_LABELS or (is_horizontal and len(series) == 1):
            axes.bar_label(handles[-1], list(map(_format_value, numbers)), padding=2, fontsize=8)
    label_axis, value_axis = (axes.yaxis, axes.xaxis) if is_horizontal else (axes.xaxis, axes.yaxis)
    label_axis.set_ticks(range(len(labels)), labels)
    value_axis.set_major_formatter(FuncFormatter(_format_number))
    value_axis.grid(True)
    if is_horizontal:
        axes.set(xlabel=axes.get_ylabel(), ylabel=axes.get_xlabel(), ylim=(len(labels) - 0.4, -0.6))
        axes.margins(x=0.15)
        value_axis.set_major_locator(MaxNLocator(4, steps=[1, 2, 5, 10]))
        figure: Any = axes.figure
        figure.set_figheight(max(4.8, 1.2 + len(labels) * min(0.12 + 0.1 * len(series), 0.4)))
    return handles


def _parse_positions(labels: list[str]) -> list[float]:
    """Numbers and ISO dates are placed to scale. Other labels are evenly spaced, in the order given."""
    try:
        if all(map(math.isfinite, positions := list(map(float, labels)))):
            return positions
    except ValueError:
        pass
    try:
        dates = [datetime.fromisoformat(f"{label}-01" if len(label) == 7 else label) for label in labels]
        return [(date - dates[0]).total_seconds() for date in dates]
    except (ValueError, TypeError):
        return list(range(len(labels)))


def _draw_lines(axes: Axes, labels: list[str], series: Series) -> list[Any]:
    positions = _parse_positions(labels)
    order = sorted(range(len(labels)), key=positions.__getitem__)
    handles = []
    for _, values in series:
        numbers = _fill_missing([values[index] for index in order])
        handles += axes.plot(sorted(positions), numbers, marker="o", markersize=4 if len(labels) <= 40 else 2)
    ticks, min_distance = order[:1], (max(positions) - min(positions)) / MAX_TICKS
    for index in order:
        if positions[index] - positions[ticks[-1]] > min_distance:
            ticks.append(index)
    texts = [_truncate_label(labels[index], 24) for index in ticks]
    is_rotated = len(texts) * (max(map(len, texts)) + 1) > MAX_AXIS_CHARS - 15 * (len(series) > 1)
    rotation: Any = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_rotated else {}
    axes.set_xticks([positions[index] for index in ticks], texts, **rotation)
    axes.yaxis.set_major_formatter(FuncFormatter(_format_number))
    axes.yaxis.grid(True)
    return handles


def _draw_scatter(axes: Axes, labels: list[str], series: Series) -> list[Any]:
    positions = [float(label or "nan") for label in labels]
    axes.xaxis.set_major_locator(MaxNLocator(6, steps=[1, 2, 5, 10]))
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_major_formatter(FuncFormatter(_format_number))
    axes.grid(True)
    return [axes.scatter(positions, _fill_missing(values), alpha=0.75) for _, values in series]


def _draw_pie(axes: Axes, labels: list[str], values: Sequence[float | None]) -> None:
    """Beyond `MAX_SLICES`, the smallest values share one slice."""
    pairs = zip(map(_truncate_label, labels), values, strict=True)
    slices = sorted(((label, value) for label, value in pairs if value is not None), key=lambda pair: -pair[1])
    if len(slices) > MAX_SLICES:
        smallest = slices[MAX_SLICES - 1 :]
        slices[MAX_SLICES - 1 :] = [(f"{len(smallest)} others", sum(value for _, value in smallest))]
    total = sum(value for _, value in slices)
    axes.pie([value / total for _, value in slices], startangle=90, counterclock=False, wedgeprops={"ec": "white"})
    names = [f"{label}: {_format_value(value)} ({value / total:.1%})" for label, value in slices]
    figure: Any = axes.figure
    figure.legend(list(axes.patches), names, loc="outside right center")
