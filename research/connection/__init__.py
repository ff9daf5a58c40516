"""Goes through a running server where there is one, and opens the data folder only where there is none."""

import time
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from typing import Any

from research.access import Changes, checked_changes
from research.connection.client import Client
from research.connection.interface import Connection
from research.errors import BadInputError
from research.settings import Settings, load_settings, save_settings
from research.storage.folder import DataFolder, FolderBusyError

WAIT_SECONDS = 300
SETTLE_SECONDS = 5


@contextmanager
def connect(*, on_wait: Callable[[str], None] | None = None, **settings: Any) -> Iterator[Connection]:
    """Keyword arguments override the settings of the same name, unless a server holds the data folder."""
    if unknown := settings.keys() - Settings.model_fields.keys():
        raise BadInputError(f"There is no setting named {min(unknown)}. Use a variable's name in lower case.")
    chosen = load_settings(**settings)
    folder = DataFolder(chosen)
    if url := _server_or_lock(folder, on_wait):
        if unused := sorted(settings.keys() - {"research_data_dir"}):
            warnings.warn(f"The server at {url} uses its own settings, not {', '.join(unused)}.", stacklevel=3)
        with closing(Client(url, folder.token())) as client:
            yield client
        return
    from research.assistant import Assistant
    from research.installation import Installation

    with Installation(chosen, folder) as installation:
        yield Assistant(installation)
        installation.settle(SETTLE_SECONDS)


def change_settings(settings: Settings, changes: Changes) -> Settings:
    """Save them, through the server if one is running, so that it uses them at once."""
    folder, changes = DataFolder(settings), checked_changes(settings, changes)
    try:
        folder.hold()
    except FolderBusyError:
        if url := folder.server_url():
            with closing(Client(url, folder.token())) as client:
                client.change_settings(changes)
            return load_settings()
    folder.release()
    return save_settings(settings, changes)


def _server_or_lock(folder: DataFolder, on_wait: Callable[[str], None] | None) -> str | None:
    """Return the server's address, or None once this process holds the folder."""
    started = time.monotonic()
    while True:
        try:
            folder.hold()
        except FolderBusyError:
            if url := folder.server_url():
                return url
            if time.monotonic() - started > WAIT_SECONDS:
                raise
            if on_wait:
                on_wait("Waiting for another command to finish with the data folder…")
                on_wait = None
            time.sleep(0.2)
        else:
            return None
