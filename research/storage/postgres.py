"""Connects to PostgreSQL, and names the advisory locks by which replicas take turns."""

from collections.abc import Iterator
from contextlib import contextmanager
from enum import IntEnum

from sqlalchemy import Connection, Engine, create_engine, func, make_url, select
from sqlalchemy.exc import ArgumentError

from research.errors import BadInputError
from research.storage.text import as_json

# By these, each side notices within half a minute that the other's machine has gone, and the server frees its locks.
KEEPALIVES = {"keepalives_idle": 10, "keepalives_interval": 5, "keepalives_count": 3}
SESSION = {
    "timezone": "UTC",
    "jit": "off",
    "idle_in_transaction_session_timeout": "120s",  # so that a frozen replica can't stop the others' writes for good
    **{f"tcp_{name}": value for name, value in KEEPALIVES.items()},
}
CLIENT = {"connect_timeout": 10, "tcp_user_timeout": 25_000, "client_encoding": "utf8", **KEEPALIVES}
TOO_LARGE = "54000"  # the error code for a value that doesn't fit in an index


class Lock(IntEnum):
    """The first of a lock's two numbers."""

    WRITING = 0x52410001
    OPENING_INDEX = 0x52410002
    IN_USE = 0x52410003  # shared by replicas; held alone by a restore, or by a process with its own Chroma folder
    ALIVE = 0x52410004  # with a replica's number
    MODEL = 0x52410005  # shared, with a checksum of the embedding model's name


TAKE_TURN = f"SELECT pg_advisory_xact_lock({Lock.WRITING.value}, 0)"


def engine(address: str) -> Engine:
    try:
        url = make_url(address)
    except (ArgumentError, ValueError):
        url = None
    if url is None or url.get_backend_name() not in ("postgresql", "postgres"):
        raise BadInputError("RESEARCH_DATABASE_URL should look like postgresql://user:password@host/database.")
    return create_engine(
        url.set(drivername="postgresql+psycopg"),
        pool_size=10,
        max_overflow=20,
        pool_pre_ping=True,
        json_serializer=as_json,
        hide_parameters=True,
        connect_args=CLIENT | {"options": " ".join(f"-c {name}={value}" for name, value in SESSION.items())},
    )


@contextmanager
def session(engine: Engine) -> Iterator[Connection]:
    """A connection of its own. It really closes at the end, which frees the locks taken on it."""
    with engine.connect().execution_options(isolation_level="AUTOCOMMIT") as connection:
        try:
            yield connection
        finally:
            connection.invalidate()


@contextmanager
def alone(engine: Engine, lock: Lock) -> Iterator[None]:
    with session(engine) as connection:
        connection.execute(select(func.pg_advisory_lock(lock.value, 0)))
        yield
