"""Returns freed memory to the system. glibc keeps it otherwise, apart for each thread that once needed it."""

import ctypes
import platform

_GLIBC = ctypes.CDLL(None) if platform.libc_ver()[0] == "glibc" else None


def release_freed_memory() -> None:
    if _GLIBC:
        _GLIBC.malloc_trim(0)
