"""Reads the lines in a picture of a page, with the models that RapidOCR's wheel holds."""

import math
import os
import threading
from functools import cache
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from research.errors import ServiceError
from research.knowledge.readers.ocr_layout import arranged
from research.knowledge.readers.pdf_lines import Cell, Line
from research.models.loading import importing
from research.web.characters import one_line

Picture = NDArray[np.uint8]
MIN_CONFIDENCE = 0.6  # of a line; below it are stamps, specks and scripts that the model doesn't know
UPRIGHT_CONFIDENCE = 0.85  # of a page

# One page at a time bounds the memory, and more would only compete for the same cores.
_running = threading.Lock()


class _Box(NamedTuple):
    text: str
    confidence: float
    corners: list[list[float]]  # clockwise from the top left

    @property
    def width(self) -> float:
        return math.dist(self.corners[0], self.corners[1])

    @property
    def height(self) -> float:
        return math.dist(self.corners[0], self.corners[3])


def recognise(picture: Picture, pixels_per_point: float) -> list[Line]:
    boxes = _boxes(picture)
    if sum(len(box.text) * (1 if box.height > 1.5 * box.width else -1) for box in boxes) > 0:  # on its side
        boxes = _boxes(picture := np.rot90(picture))
    if boxes and _confidence(boxes) < UPRIGHT_CONFIDENCE:
        boxes = max(boxes, _boxes(np.rot90(picture, 2)), key=_confidence)
    boxes = [box for box in boxes if box.text and box.confidence >= MIN_CONFIDENCE]
    return arranged(_pieces(boxes, pixels_per_point)) if boxes else []


@cache
def _engine() -> Any:
    try:
        with importing:
            import rapidocr
    except ImportError as error:
        raise ServiceError(f"OCR can't start ({error}). Reinstall rapidocr and opencv-python-headless.") from error
    folder = Path(rapidocr.__file__).parent / "models"
    models = {task: next(folder.glob(f"*_{task}_*.onnx"), None) for task in ("det", "rec")}
    if None in models.values():
        raise ServiceError("OCR can't start, as its models are missing. Reinstall rapidocr.")
    settings = {"Global.log_level": "critical", "Global.use_cls": False, "Global.text_score": 0.0}
    settings["EngineConfig.onnxruntime.intra_op_num_threads"] = max(1, (os.cpu_count() or 1) // 2)  # the rest answer
    # Given its models' paths, it never downloads. A batch is padded to its longest line, so one at a time is quicker.
    paths = {f"{task.title()}.model_path": str(path) for task, path in models.items()}
    return rapidocr.RapidOCR(params={**settings, **paths, "Rec.rec_batch_num": 1})


def _boxes(picture: Picture) -> list[_Box]:
    with _running:
        found = _engine()(np.ascontiguousarray(picture))
    if not getattr(found, "txts", None):
        return []
    return [_Box(*box) for box in zip(map(one_line, found.txts), found.scores, found.boxes.tolist(), strict=True)]


def _confidence(boxes: list[_Box]) -> float:
    return sum(box.confidence * box.width for box in boxes) / (sum(box.width for box in boxes) or 1)


def _pieces(boxes: list[_Box], scale: float) -> list[Line]:
    """Each box as a line of its own, in points, on the straightened page."""
    widest = sorted(boxes, key=lambda box: box.width)[-10:]
    skew = median((box.corners[1][1] - box.corners[0][1]) / (box.width or 1) for box in widest)
    usual = median(box.height for box in boxes) or 1
    pieces = []
    for box in boxes:
        x, y = (sum(axis) / 4 for axis in zip(*box.corners, strict=True))
        x, y = x + skew * y, y - skew * x
        # A box's height varies with its letters, so only a much taller one means larger type.
        size = 0.8 * (box.height if box.height > 1.5 * usual else usual) / scale
        pieces.append(
            Line((Cell(box.text, (x - box.width / 2) / scale, (x + box.width / 2) / scale),), y / scale, size)
        )
    return pieces
