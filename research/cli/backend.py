"""The assistant that commands work with."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from tempfile import TemporaryDirectory

from research.cli.terminal import note
from research.connection import Connection, connect
from research.settings import load_settings


def backend() -> AbstractContextManager[Connection]:
    return connect(on_wait=note)


@contextmanager
def scratch_backend() -> Iterator[Connection]:
    """With the usual models and keys, and an empty knowledge base."""
    elsewhere = {"research_database_url": None, "research_chroma_url": None}
    with (
        TemporaryDirectory(ignore_cleanup_errors=True) as folder,
        connect(on_wait=note, **dict(load_settings()) | elsewhere | {"research_data_dir": folder}) as assistant,
    ):
        yield assistant
