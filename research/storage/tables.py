"""The tables, as the newest migration leaves them. SQL is the truth; the vector index is derived from it."""

import re
from datetime import UTC, datetime
from typing import Any

from sqlalchemy import (
    JSON,
    BigInteger,
    Boolean,
    Column,
    Date,
    DateTime,
    Dialect,
    Float,
    ForeignKey,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    String,
    Table,
    Text,
    TypeDecorator,
    UniqueConstraint,
    column,
    table,
)

LOCAL_USER = "local"  # the owner of everything where there are no accounts, and the id of the first account
PUBLIC = "public"  # the owner of pages that a search found
INDEX_IS_STALE = "index_is_stale"  # a fact: the vector index belongs to other data

metadata = MetaData()


class Moment(TypeDecorator[datetime]):
    """A UTC time. SQLite forgets time zones."""

    impl = DateTime
    cache_ok = True

    def process_result_value(self, value: datetime | None, dialect: Dialect) -> datetime | None:
        return value and value.replace(tzinfo=UTC)


class Words(TypeDecorator[str]):
    """Text for the keyword index. PostgreSQL's parser would keep "a/b" and "1.5" whole, and heeds the locale."""

    impl = Text
    cache_ok = True

    def process_bind_param(self, value: str | None, dialect: Dialect) -> str | None:
        return re.sub(r"[\W_]+", " ", value).lower() if value and dialect.name == "postgresql" else value


def now() -> datetime:
    return datetime.now(UTC)


def _part_of(name: str, parent: str, **options: Any) -> Column[str]:
    return Column(name, String, ForeignKey(f"{parent}.id", ondelete="CASCADE"), nullable=False, **options)


sources = Table(
    "sources",
    metadata,
    Column("id", String, primary_key=True),
    Column("owner", String, nullable=False),
    Column("key", String, nullable=False),  # the canonical address, or a digest of the content
    Column("kind", String, nullable=False),
    Column("title", String, nullable=False),
    Column("name", String, nullable=False, index=True),  # the title as another text would mention it
    Column("url", String),
    Column("host", String),
    Column("authors", JSON, nullable=False),
    Column("published_at", Date),
    Column("fetched_at", Moment, nullable=False, index=True),
    Column("digest", String, nullable=False),
    Column("warnings", JSON, nullable=False),  # what the reader left out
    Column("size", BigInteger, nullable=False, server_default="0"),  # of its text and its original, in bytes
    UniqueConstraint("key", "owner").ddl_if(dialect="sqlite"),  # PostgreSQL indexes a digest of the key
    Index("ix_sources_owner", "owner", "size"),  # this one and the holdings' are in PostgreSQL only
)

# Apart from `sources`, so that lists and searches don't page through it.
contents = Table(
    "contents",
    metadata,
    _part_of("source_id", "sources", primary_key=True),
    Column("links", JSON, nullable=False),
    Column("text", Text, nullable=False),
    Column("original", LargeBinary),
    Column("filename", String),
)

# The files that were added, so that an unchanged one is not read again and a changed one replaces its source.
files = Table(
    "files",
    metadata,
    Column("owner", String, primary_key=True),
    Column("place", String, primary_key=True),  # its path, or for an upload its digest
    _part_of("source_id", "sources", index=True),
    Column("digest", String, nullable=False, index=True),
)

# Who has a source in their list. A public page goes when its last holder deletes it.
holdings = Table(
    "holdings",
    metadata,
    _part_of("source_id", "sources", primary_key=True),
    Column("owner", String, primary_key=True),
    Column("tags", JSON, nullable=False),
    Column("added_at", Moment, nullable=False),
    Column("label", String),  # this user's own title for a public page
    Index("ix_holdings_owner", "owner"),
)

passages = Table(
    "passages",
    metadata,
    Column("id", Integer, primary_key=True),  # never reused, as the vector index refers to it
    _part_of("source_id", "sources", index=True),
    Column("embedded", Boolean, nullable=False, index=True),
    Column("location", String),
    Column("heading", String, nullable=False),
    Column("text", Text, nullable=False),
    Column("vector", LargeBinary),  # float16
    sqlite_autoincrement=True,
)

# The keyword index: FTS5 in SQLite, and a table with a text search vector in PostgreSQL. `rowid` is the passage's id.
passage_words = table("passage_words", column("rowid"), column("title", Words), column("text", Words))

searches = Table(
    "searches",
    metadata,
    Column("key", String, primary_key=True),
    Column("owner", String, primary_key=True),
    Column("hits", JSON, nullable=False),
    Column("searched_at", Moment, nullable=False),
)

conversations = Table(
    "conversations",
    metadata,
    Column("id", String, primary_key=True),
    Column("owner", String, nullable=False),
    Column("title", String, nullable=False),
    Column("updated_at", Moment, nullable=False, index=True),
    Column("pinned", Boolean, nullable=False),
    Column("tags", JSON, nullable=False),
    Index("ix_conversations_owner", "owner", "updated_at"),
)

runs = Table(
    "runs",
    metadata,
    Column("id", String, primary_key=True),
    Column("owner", String, nullable=False),
    _part_of("conversation_id", "conversations", index=True),
    Column("started_at", Moment, nullable=False, index=True),
    Column("status", String, index=True),  # null until it ends
    Column("question", JSON, nullable=False),
    Column("answer", Text, nullable=False),
    Column("replica", Integer),  # the process that runs it, where there are several
    Index("ix_runs_owner", "owner", "started_at"),
)

events = Table(
    "events",
    metadata,
    _part_of("run_id", "runs", primary_key=True),
    Column("position", Integer, primary_key=True),
    Column("event", JSON, nullable=False),
)

# Which runs hold text from a source, so that deleting the source can blank it there.
run_sources = Table(
    "run_sources",
    metadata,
    Column("source_id", String, primary_key=True),
    _part_of("run_id", "runs", primary_key=True, index=True),
    Column("cited", Boolean, nullable=False),
)

# The past exchanges that may be recalled in other conversations.
memories = Table("memories", metadata, _part_of("run_id", "runs", primary_key=True), Column("vector", LargeBinary))

facts = Table("facts", metadata, Column("name", String, primary_key=True), Column("value", String, nullable=False))

# What tools wrote or downloaded in a conversation.
workspace_files = Table(
    "workspace_files",
    metadata,
    _part_of("conversation_id", "conversations", primary_key=True),
    Column("path", String, primary_key=True),
    Column("size", BigInteger, nullable=False),
    Column("data", LargeBinary, nullable=False),
)

# One row for each model of each run. It holds no text and outlives the run, so that deleting a chat resets no cap.
spending = Table(
    "spending",
    metadata,
    Column("run_id", String, primary_key=True),
    Column("model", String, primary_key=True),
    Column("owner", String, nullable=False),
    Column("day", Date, nullable=False),
    *(Column(name, Integer, nullable=False) for name in ("model_calls", "prompt_tokens", "output_tokens")),
    *(Column(name, Integer, nullable=False) for name in ("questions", "cited", "from_memory", "searches")),
    Column("seconds", Float, nullable=False),
    Index("ix_spending_owner_day", "owner", "day"),
)

users = Table(
    "users",
    metadata,
    Column("id", String, primary_key=True),
    Column("name", String, nullable=False, unique=True),
    Column("password", String),  # its argon2 hash
    Column("oidc_subject", String, unique=True),
    Column("is_admin", Boolean, nullable=False),
    Column("is_disabled", Boolean, nullable=False),
    Column("created_at", Moment, nullable=False),
)

# Sessions and API keys.
credentials = Table(
    "credentials",
    metadata,
    Column("id", String, primary_key=True),
    _part_of("user_id", "users", index=True),
    Column("digest", String, nullable=False, unique=True),
    Column("kind", String, nullable=False),
    Column("scope", String, nullable=False),
    Column("label", String, nullable=False),
    Column("created_at", Moment, nullable=False),
    Column("expires_at", Moment),
)

# Recent requests and login attempts, for rate limits.
attempts = Table(
    "attempts",
    metadata,
    Column("key", String, nullable=False),
    Column("expires_at", Moment, nullable=False, index=True),
    Index("ix_attempts_key", "key", "expires_at"),
)

shares = Table(
    "shares",
    metadata,
    Column("id", String, primary_key=True),
    _part_of("run_id", "runs", unique=True),
    Column("created_at", Moment, nullable=False),
)
