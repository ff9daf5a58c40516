"""Runs the model's code as a notebook runs a cell. It is imported in the child process."""

import ast
import linecache
import mimetypes
import os
import sqlite3
import sys
import traceback
import warnings
from collections.abc import Iterator, Mapping
from importlib import import_module
from pathlib import Path
from typing import Any

from research.tools.sandbox.charts import Charts
from research.tools.tables.display import MAX_COLUMNS, MAX_ROWS, cell_text

FILENAME = "<code>"
USUAL_NAMES = {"np": "numpy", "pd": "pandas", "plt": "matplotlib.pyplot", "math": "math"}


class Tables(Mapping[str, Any]):
    """The cleaned tables as DataFrames, by SQL name. Each is loaded when it is first used."""

    def __init__(self, database: Path, names: list[str]) -> None:
        self._database = database
        self._frames: dict[str, Any] = dict.fromkeys(names)

    def __getitem__(self, name: str) -> Any:
        if name not in self._frames:
            raise KeyError(f"There is no table {name}. The tables are: {', '.join(self) or 'none'}.")
        if self._frames[name] is None:
            query = f'SELECT * FROM "{name}"'
            self._frames[name] = import_module("pandas").read_sql(query, sqlite3.connect(self._database))
        return self._frames[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._frames)

    def __len__(self) -> int:
        return len(self._frames)

    def __repr__(self) -> str:
        return f"tables: {', '.join(self)}"


def build_font_cache() -> None:
    import_module("matplotlib.font_manager")


def run_code(code: str, table_names: list[str]) -> dict[str, Any]:
    home = Path.cwd()
    os.chdir("workspace")
    warnings.simplefilter("ignore")
    mimetypes.knownfiles.clear()  # openpyxl would fail on one that it can see and not read
    linecache.cache[FILENAME] = (len(code), None, code.splitlines(keepends=True), FILENAME)
    names = {"__name__": "__main__", "display": print, "tables": Tables(home / "tables.db", table_names)}
    table, charts = None, Charts(home / "charts")
    try:
        table = _show(_execute(ast.parse(code, FILENAME), names, charts))
        charts.save_open()
    except MemoryError:
        raise
    except SystemExit as error:
        if error.code:
            return {"error": f"The code exited with {error.code}."}
        charts.save_open()
    except BaseException as error:  # noqa: BLE001 - whatever the code raised is for the model to mend
        return {"error": _explain(error)}
    return {"table": table}


def _execute(tree: ast.Module, names: dict[str, Any], charts: Charts) -> Any:
    """The value of the last line, if that is an expression."""
    used = {node.id for node in ast.walk(tree) if isinstance(node, ast.Name)}
    names |= {name: import_module(module) for name, module in USUAL_NAMES.items() if name in used}
    if used & {"pd", "pandas", "tables"}:  # by default, a printed table loses its middle columns and last digits
        pandas = import_module("pandas")
        pandas.set_option("display.max_columns", MAX_COLUMNS, "display.width", 250, "display.float_format", cell_text)
    if numpy := sys.modules.get("numpy"):
        numpy.set_printoptions(legacy="1.25")  # 3, and not np.int64(3)
    if "plt" in used or "matplotlib" in ast.dump(tree):
        charts.follow_pyplot()
    last = tree.body[-1] if tree.body else None
    if isinstance(last, ast.Expr):
        tree.body.pop()
    exec(compile(tree, FILENAME, "exec"), names)
    return eval(compile(ast.Expression(last.value), FILENAME, "eval"), names) if isinstance(last, ast.Expr) else None


def _show(value: Any) -> dict[str, Any] | None:
    pandas = sys.modules.get("pandas")
    if pandas and isinstance(value, pandas.Series | pandas.DataFrame):
        return _table(pandas.DataFrame(value))
    if value is not None and not _is_drawing(value):
        print(cell_text(value) if isinstance(value, float) else value)
    return None


def _is_drawing(value: Any) -> bool:
    """What a plotting call returns."""
    if isinstance(value, list | tuple) and any(type(part).__module__.startswith("matplotlib") for part in value[:3]):
        return True
    return type(value).__module__.startswith("matplotlib") or str(value).lstrip("([").startswith("<matplotlib")


def _table(frame: Any) -> dict[str, Any]:
    top = frame.iloc[:MAX_ROWS, :MAX_COLUMNS]
    if frame.shape[1] > MAX_COLUMNS:
        print(f"Only the first {MAX_COLUMNS} of {frame.shape[1]} columns are shown.")
    if any(top.index.names) or list(top.index) != list(range(len(top))):  # bare row numbers say nothing
        top = top.reset_index(allow_duplicates=True)
    names = [" ".join(map(str, name)).strip() if isinstance(name, tuple) else str(name) for name in top.columns]
    rows = top.astype(object).where(top.notna(), None).itertuples(index=False)
    return {"columns": names, "rows": [list(map(cell_text, row)) for row in rows], "total_rows": len(frame)}


def _explain(error: BaseException) -> str:
    """The code's own line and the error, without the libraries' frames."""
    own = [frame for frame in traceback.extract_tb(error.__traceback__) if frame.filename == FILENAME]
    place = f"Line {own[-1].lineno}, {own[-1].line}: " if own else ""
    return place + "".join(traceback.format_exception_only(error)).strip()[:1500]
