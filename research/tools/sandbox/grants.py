"""What confined code may read: Python, its packages and the system's libraries, without anything private in them."""

import os
import site
import sys
import sysconfig
import tempfile
from collections.abc import Iterable
from pathlib import Path

SYSTEM = (
    *("/lib", "/lib64", "/usr/lib", "/usr/lib64", "/usr/local/lib", "/etc/ld.so.cache", "/etc/localtime"),
    *("/usr/share/zoneinfo", "/usr/share/fonts", "/usr/local/share/fonts", "/dev/urandom"),
)


def python_folders() -> list[Path]:
    """Never a whole prefix, nor all of `sys.path`: either may be the project's folder."""
    own = [sysconfig.get_path("stdlib"), f"{sys.base_prefix}/lib", *site.getsitepackages()]
    own += [site.getusersitepackages()] * bool(site.ENABLE_USER_SITE)
    return list(map(Path, (*own, *SYSTEM)))


def grants(private: Iterable[Path]) -> dict[str, list[str]]:
    """Landlock can only allow. So a folder that holds something private is opened up, and its other entries allowed."""
    hidden = {path.resolve() for path in (*private, Path(".env"), Path(tempfile.gettempdir()))}
    waiting = list({path.resolve() for path in python_folders() if os.access(path, os.R_OK)})
    readable, listable = [], []
    while waiting:
        if (path := waiting.pop()) in hidden:
            continue
        if any(secret.is_relative_to(path) for secret in hidden):
            listable.append(str(path))
            waiting += (entry for entry in path.iterdir() if not entry.is_symlink())
        else:
            readable.append(str(path))
    return {"readable": readable, "listable": listable}
