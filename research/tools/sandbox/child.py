"""The child's side of a job. It is run as a script, in the job's folder, which holds its orders."""

import json
import os
import sys
from contextlib import suppress
from importlib import import_module
from pathlib import Path


class WithoutArrow:
    """pandas works without pyarrow, which would start threads and reserve a gigabyte."""

    def find_spec(self, name: str, path: object, target: object = None) -> None:
        if name == "pyarrow":
            raise ModuleNotFoundError("pyarrow is not available here", name=name)


def main() -> None:
    folder = Path.cwd()
    orders = json.loads((folder / "orders.json").read_bytes())
    (folder / "orders.json").unlink()
    sys.path[:] = orders["path"]
    sys.meta_path.insert(0, WithoutArrow())
    from research.errors import ResearchError
    from research.tools.sandbox.confinement import confine

    module, _, name = orders["function"].partition(":")
    function = getattr(import_module(module), name)  # while the project's own files can still be read
    _limit(orders["limits"])
    if orders["grants"]:
        confine(**orders["grants"], writable=str(folder))
    try:
        reply = {"value": function(**orders["arguments"])}
    except ResearchError as error:
        reply = {"error": str(error)}
    except MemoryError:
        reply = {"out_of_memory": True}
    (folder / "reply.json").write_text(json.dumps(reply), encoding="utf-8")
    sys.stdout.flush()
    os._exit(0)  # whatever the job left behind must not keep the process alive


def _limit(limits: dict[str, int]) -> None:
    if sys.platform == "win32":
        return
    import resource

    for name, amount in limits.items():
        with suppress(*() if sys.platform == "linux" else (ValueError, OSError)):  # macOS refuses some
            _, ceiling = resource.getrlimit(kind := getattr(resource, name))
            resource.setrlimit(kind, (amount if ceiling < 0 else min(amount, ceiling),) * 2)


if __name__ == "__main__":
    main()
