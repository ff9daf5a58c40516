"""Several processes on one PostgreSQL. An advisory lock shows that one is alive, and NOTIFY carries orders to it."""

import logging
import secrets
import threading
import time
import zlib
from collections.abc import Callable
from concurrent.futures import Future
from typing import Any

from sqlalchemy import Connection, func, select, text

from research.errors import BadInputError, ServiceError
from research.runs.orders import Order
from research.storage import postgres
from research.storage.database import Database
from research.storage.postgres import Lock

CHANNEL = "research_orders"
TICK_SECONDS = 0.1
RECONNECT_SECONDS = 1
MAX_PAYLOAD_BYTES = 7999  # NOTIFY's own limit
GRACE_SECONDS = 5  # for a replica to connect again, as all must after PostgreSQL restarts
HELD = text(
    "SELECT objid::int FROM pg_locks WHERE locktype = 'advisory' AND classid = :lock "
    "AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)
IN_USE = (
    "Another process is using that database. Replicas all need RESEARCH_CHROMA_URL, "
    "and none can start during a restore."
)
OTHER_MODEL = "Another replica has a different RESEARCH_EMBEDDING_MODEL. To change it, stop every replica first."
log = logging.getLogger(__name__)


class Replicas:
    def __init__(self, database: Database, shares_index: bool) -> None:
        self.number = secrets.randbits(31)
        self._database = database
        self._shares_index = shares_index
        self._closed = threading.Event()
        self._thread: threading.Thread | None = None
        self._missing_since: dict[int | None, float] = {}
        self._model = 0

    def join(self, embedding_model: str, obey: Callable[[Order], None], tick: Callable[[], None]) -> None:
        """Return once this replica is known to be alive."""
        self._model = zlib.crc32(embedding_model.encode()) >> 1
        joined: Future[None] = Future()
        self._thread = threading.Thread(target=self._stay, args=(joined, obey, tick), name="replicas", daemon=True)
        self._thread.start()
        joined.result()

    def gone(self, numbers: set[int | None]) -> set[int | None]:
        """Those of these replicas that have been missing for a while."""
        missing, now = numbers - {self.number}, time.monotonic()
        if not self._shares_index:  # then it is the only process
            return missing
        if missing:
            missing -= set(self._database.values(HELD.bindparams(lock=Lock.ALIVE.value)))
        self._missing_since = since = {number: self._missing_since.get(number, now) for number in missing}
        return {number for number in missing if number is None or now - since[number] > GRACE_SECONDS}

    def send(self, order: Order) -> None:
        if len((payload := order.model_dump_json()).encode()) > MAX_PAYLOAD_BYTES:
            raise BadInputError("That is too long. Shorten it.")
        self._database.write(select(func.pg_notify(CHANNEL, payload)))

    def close(self) -> None:
        self._closed.set()
        if self._thread:
            self._thread.join()

    def _stay(self, joined: Future[None], obey: Callable[[Order], None], tick: Callable[[], None]) -> None:
        while not self._closed.is_set():
            try:
                with postgres.session(self._database.engine) as connection:
                    listener = self._announce(connection)
                    self._missing_since = {}
                    if not joined.done():
                        joined.set_result(None)
                    while not self._closed.is_set():
                        for notice in listener.notifies(timeout=TICK_SECONDS):
                            obey(Order.model_validate_json(notice.payload))
                        tick()
            except Exception as error:  # noqa: BLE001 - without this thread, its runs would be given up
                if not joined.done():
                    joined.set_exception(error)
                    return
                log.warning("The link to the other replicas broke, and is being made again: %r", error)
                self._closed.wait(RECONNECT_SECONDS)

    def _announce(self, connection: Connection) -> Any:
        take = func.pg_try_advisory_lock_shared if self._shares_index else func.pg_try_advisory_lock
        if not connection.scalar(select(take(Lock.IN_USE.value, 0))):
            raise ServiceError(IN_USE)
        connection.execute(select(func.pg_advisory_lock_shared(Lock.MODEL.value, self._model)))
        if set(connection.scalars(HELD.bindparams(lock=Lock.MODEL.value))) != {self._model}:
            raise ServiceError(OTHER_MODEL)  # its vectors and this one's would be mixed
        connection.execute(select(func.pg_advisory_lock(Lock.ALIVE.value, self.number)))
        connection.exec_driver_sql(f"LISTEN {CHANNEL}")
        return connection.connection.driver_connection
