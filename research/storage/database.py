"""Opens the database, SQLite or PostgreSQL, and brings it up to date."""

import logging
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, Engine, Executable, create_engine, delete, event, insert, inspect, select, text
from sqlalchemy.exc import DatabaseError, OperationalError
from sqlalchemy.exc import TimeoutError as PoolTimeoutError

from research.errors import BadInputError, ServiceError
from research.storage import postgres
from research.storage.tables import facts
from research.storage.text import as_json, storable

PRAGMAS = ("journal_mode=WAL", "synchronous=FULL", "foreign_keys=ON", "secure_delete=ON")
BUSY_SECONDS = 60
UNREACHABLE = "The database could not be reached, or is out of space. Try again shortly; nothing stored is lost."
UNWRITABLE = "The database could not be used. Check the free disk space; `research logs` has the details."
log = logging.getLogger(__name__)


def _configure(connection: sqlite3.Connection, _: object) -> None:
    connection.isolation_level = None  # `writing` begins transactions itself, so that they cover migrations too
    # SQLite's own lower() knows only ASCII.
    connection.create_function("lower", 1, lambda text: text and text.lower(), deterministic=True)
    for pragma in PRAGMAS:
        connection.execute(f"PRAGMA {pragma}")


def _sqlite(path: Path) -> Engine:
    url = URL.create("sqlite", database=str(path))
    engine = create_engine(url, max_overflow=-1, json_serializer=as_json, connect_args={"timeout": BUSY_SECONDS})
    event.listen(engine, "connect", _configure)
    return engine


def _with_storable_text(_connection: object, _cursor: object, sql: str, parameters: Any, *_: object) -> tuple[str, Any]:
    return sql, storable(parameters)


def set_fact(connection: Connection, name: str, value: str | None) -> None:
    connection.execute(delete(facts).where(facts.c.name == name))
    if value is not None:
        connection.execute(insert(facts).values(name=name, value=value))


class Database:
    def __init__(self, place: Path | str) -> None:
        """`place` is a SQLite file, or PostgreSQL's URL."""
        self.is_postgres = isinstance(place, str)
        self.engine = postgres.engine(place) if isinstance(place, str) else _sqlite(place)
        event.listen(self.engine, "before_cursor_execute", _with_storable_text, retval=True)
        # One statement needs no transaction, which would cost PostgreSQL two more round trips.
        self._reader = self.engine.execution_options(isolation_level="AUTOCOMMIT") if self.is_postgres else self.engine
        # Both take one writer at a time, and SQLite makes the others poll. A lock hands over at once.
        self._writer = threading.Lock()
        name = "The database at RESEARCH_DATABASE_URL" if self.is_postgres else str(place)
        try:
            self._migrate(name)
        except DatabaseError as error:
            advice = "Check the address and the server" if self.is_postgres else "Check the disk, or restore a copy"
            raise ServiceError(f"{name} could not be opened: {str(error.orig).splitlines()[0]}. {advice}.") from error

    def rows(self, query: Executable) -> Sequence[Any]:
        with self._explained(), self._reader.connect() as connection:
            return connection.execute(query).all()

    def values(self, query: Executable) -> list[Any]:
        return [row[0] for row in self.rows(query)]

    def value(self, query: Executable) -> Any:
        return next(iter(self.values(query)), None)

    def fact(self, name: str) -> str | None:
        return self.value(select(facts.c.value).where(facts.c.name == name))

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """One transaction, which is on disk when the block ends. No other write, in any process, overlaps it."""
        with self._explained(), self._transaction() as connection:
            yield connection

    @contextmanager
    def alone(self, lock: postgres.Lock) -> Iterator[None]:
        """Among replicas. With SQLite there is only one process."""
        with self._explained(), postgres.alone(self.engine, lock) if self.is_postgres else nullcontext():
            yield

    def write(self, statement: Executable) -> int:
        """Return how many rows it changed."""
        with self.writing() as connection:
            return connection.execute(statement).rowcount

    def scrub(self) -> None:
        """In SQLite, deleted text lingers in the keyword index and the write-ahead log until they are rewritten."""
        if self.is_postgres:
            return
        with self.writing() as connection:
            connection.exec_driver_sql("INSERT INTO passage_words(passage_words) VALUES ('optimize')")
        with self._writer, self.engine.connect() as connection:
            connection.exec_driver_sql("PRAGMA wal_checkpoint(TRUNCATE)")

    def close(self) -> None:
        self.engine.dispose()

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._writer, self.engine.begin() as connection:
            connection.exec_driver_sql(postgres.TAKE_TURN if self.is_postgres else "BEGIN IMMEDIATE")
            yield connection

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except (OperationalError, PoolTimeoutError) as error:
            cause = getattr(error, "orig", error)
            if getattr(cause, "sqlstate", None) == postgres.TOO_LARGE:
                raise BadInputError("That has a name or a path too long to store. Shorten it.") from error
            log.warning("The database failed: %s", cause)
            raise ServiceError(UNREACHABLE if self.is_postgres else UNWRITABLE) from error

    def _migrate(self, name: str) -> None:
        migrations = Path(__file__).with_name("migrations")
        newest = max(file.name[:4] for file in (migrations / "versions").glob("0*.py"))
        with self._transaction() as connection:
            is_new = not inspect(connection).has_table("alembic_version")
            if not is_new and connection.scalar(text("SELECT version_num FROM alembic_version")) == newest:
                return  # Alembic is slow to import, and most starts need none of it
            from alembic import command
            from alembic.config import Config
            from alembic.util import CommandError

            config = Config(attributes={"connection": connection})
            config.set_main_option("script_location", str(migrations).replace("%", "%%"))
            try:
                command.upgrade(config, "head")
            except CommandError as error:
                raise ServiceError(f"{name} was written by a newer Research Assistant. Upgrade to open it.") from error
