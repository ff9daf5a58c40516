"""The first storage format."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None

BY_DIALECT = {
    "sqlite": (
        "CREATE VIRTUAL TABLE passage_words USING fts5(title, text, tokenize='porter unicode61')",
        "CREATE TRIGGER forget_words AFTER DELETE ON passages "
        "BEGIN DELETE FROM passage_words WHERE rowid = old.id; END",
    ),
    # As FTS5 does: stemmed, without accents, and with no stop words.
    "postgresql": (
        "CREATE EXTENSION IF NOT EXISTS unaccent",
        "CREATE TEXT SEARCH DICTIONARY research_stems (TEMPLATE = snowball, Language = english)",
        "CREATE TEXT SEARCH CONFIGURATION research (COPY = simple)",
        "ALTER TEXT SEARCH CONFIGURATION research "
        "ALTER MAPPING FOR asciiword, word, numword WITH unaccent, research_stems",
        """CREATE TABLE passage_words (
            rowid integer PRIMARY KEY REFERENCES passages ON DELETE CASCADE, title text NOT NULL, text text NOT NULL,
            words tsvector GENERATED ALWAYS AS (
                setweight(to_tsvector('research', title), 'A') || to_tsvector('research', text)
            ) STORED
        )""",
        "CREATE INDEX ix_passage_words ON passage_words USING gin (words)",
        # An address can be longer than a B-tree's entry.
        "ALTER TABLE sources DROP CONSTRAINT sources_key_owner_key",
        "CREATE UNIQUE INDEX long_key_is_unique ON sources (md5(key), owner)",
        "CREATE INDEX long_key ON sources USING hash (key)",
    ),
}


def _required(name: str, kind: Any = sa.String, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _key(name: str, kind: Any = sa.String) -> sa.Column[Any]:
    return _required(name, kind, primary_key=True)


def _part_of(name: str, parent: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.String, sa.ForeignKey(f"{parent}.id", ondelete="CASCADE"), nullable=False, **options)


def upgrade() -> None:
    op.create_table(
        "sources",
        _key("id"),
        *map(_required, ("owner", "key", "kind", "title")),
        _required("name", index=True),
        sa.Column("url", sa.String),
        sa.Column("host", sa.String),
        _required("authors", sa.JSON),
        sa.Column("published_at", sa.Date),
        _required("fetched_at", sa.DateTime, index=True),
        _required("digest"),
        _required("warnings", sa.JSON),
        sa.UniqueConstraint("key", "owner"),
    )
    op.create_table(
        "contents",
        _part_of("source_id", "sources", primary_key=True),
        _required("links", sa.JSON),
        _required("text", sa.Text),
        sa.Column("original", sa.LargeBinary),
    )
    op.create_table(
        "files",
        _key("owner"),
        _key("place"),
        _part_of("source_id", "sources", index=True),
        _required("digest", index=True),
    )
    op.create_table(
        "holdings",
        _part_of("source_id", "sources", primary_key=True),
        _key("owner"),
        _required("tags", sa.JSON),
        _required("added_at", sa.DateTime),
    )
    op.create_table(
        "passages",
        _key("id", sa.Integer),
        _part_of("source_id", "sources", index=True),
        _required("embedded", sa.Boolean, index=True),
        sa.Column("location", sa.String),
        _required("heading"),
        _required("text", sa.Text),
        sa.Column("vector", sa.LargeBinary),
        sqlite_autoincrement=True,
    )
    for statement in BY_DIALECT[op.get_bind().dialect.name]:
        op.execute(statement)
    op.create_table(
        "searches", _key("key"), _key("owner"), _required("hits", sa.JSON), _required("searched_at", sa.DateTime)
    )
    op.create_table(
        "conversations",
        _key("id"),
        _required("owner"),
        _required("title"),
        _required("updated_at", sa.DateTime, index=True),
        _required("pinned", sa.Boolean),
        _required("tags", sa.JSON),
    )
    op.create_table(
        "runs",
        _key("id"),
        _required("owner"),
        _part_of("conversation_id", "conversations", index=True),
        _required("started_at", sa.DateTime, index=True),
        sa.Column("status", sa.String, index=True),
        _required("question", sa.JSON),
        _required("answer", sa.Text),
    )
    op.create_table(
        "events",
        _part_of("run_id", "runs", primary_key=True),
        _key("position", sa.Integer),
        _required("event", sa.JSON),
    )
    op.create_table(
        "run_sources", _key("source_id"), _part_of("run_id", "runs", primary_key=True), _required("cited", sa.Boolean)
    )
    op.create_table("memories", _part_of("run_id", "runs", primary_key=True), sa.Column("vector", sa.LargeBinary))
    op.create_table("facts", _key("name"), _required("value"))
