"""Keeps matplotlib's figures as pictures, without the code asking. It is imported in the child process."""

import sys
from importlib import import_module
from pathlib import Path
from typing import Any

MAX_CHARTS = 10


class Charts:
    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._count = 0

    def follow_pyplot(self) -> None:
        """`show` ends a figure, as it does on a screen. One that the code saves as a picture is not saved again."""
        pyplot: Any = import_module("matplotlib.pyplot")
        save = pyplot.Figure.savefig

        def save_and_note(figure: Any, fname: Any, **options: Any) -> None:
            save(figure, fname, **options)
            if str(fname).lower().endswith((".png", ".jpg", ".jpeg")):
                figure.is_saved = True

        def show(*_: object, **__: object) -> None:
            self.save_open()
            pyplot.close("all")

        pyplot.Figure.savefig, pyplot.show = save_and_note, show

    def save_open(self) -> None:
        if not (pyplot := sys.modules.get("matplotlib.pyplot")):
            return
        self._folder.mkdir(exist_ok=True)
        for figure in map(pyplot.figure, pyplot.get_fignums()):
            if figure.axes and not hasattr(figure, "is_saved"):
                if self._count < MAX_CHARTS:
                    figure.savefig(self._folder / f"{self._count}.png", dpi=120, bbox_inches="tight")
                elif self._count == MAX_CHARTS:
                    print("There are too many charts, so the later ones were left out.")
                self._count += 1
