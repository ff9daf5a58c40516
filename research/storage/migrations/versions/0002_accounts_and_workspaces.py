"""Accounts, share links, workspaces and the usage ledger."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

TOKEN_COUNTS = ("model_calls", "prompt_tokens", "output_tokens")
BY_OWNER = (("sources", "size"), ("holdings",), ("conversations", "updated_at"), ("runs", "started_at"))


def _required(name: str, kind: Any = sa.String, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _key(name: str) -> sa.Column[Any]:
    return _required(name, primary_key=True)


def _part_of(name: str, parent: str, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, sa.String, sa.ForeignKey(f"{parent}.id", ondelete="CASCADE"), nullable=False, **options)


def upgrade() -> None:
    op.add_column("sources", _required("size", sa.BigInteger, server_default="0"))
    op.add_column("contents", sa.Column("filename", sa.String))
    op.add_column("holdings", sa.Column("label", sa.String))
    op.add_column("runs", sa.Column("replica", sa.Integer))
    size = "SELECT length(text) + coalesce(length(original), 0) FROM contents WHERE source_id = sources.id"
    op.execute(f"UPDATE sources SET size = coalesce(({size}), 0)")
    for table, *columns in BY_OWNER:
        # With no statistics, SQLite takes an owner for a rare value, and a search then walks all their sources.
        if op.get_bind().dialect.name != "sqlite" or table not in ("sources", "holdings"):
            op.create_index(f"ix_{table}_owner", table, ["owner", *columns])
    op.create_index("ix_run_sources_run_id", "run_sources", ["run_id"])
    op.create_table(
        "workspace_files",
        _part_of("conversation_id", "conversations", primary_key=True),
        _key("path"),
        _required("size", sa.BigInteger),
        _required("data", sa.LargeBinary),
    )
    spending = op.create_table(
        "spending",
        _key("run_id"),
        _key("model"),
        _required("owner"),
        _required("day", sa.Date),
        *(_required(name, sa.Integer) for name in (*TOKEN_COUNTS, "questions", "cited", "from_memory", "searches")),
        _required("seconds", sa.Float),
        sa.Index("ix_spending_owner_day", "owner", "day"),
    )
    op.bulk_insert(spending, _spent_so_far())
    op.create_table(
        "users",
        _key("id"),
        _required("name", unique=True),
        sa.Column("password", sa.String),
        sa.Column("oidc_subject", sa.String, unique=True),
        _required("is_admin", sa.Boolean),
        _required("is_disabled", sa.Boolean),
        _required("created_at", sa.DateTime),
    )
    op.create_table(
        "credentials",
        _key("id"),
        _part_of("user_id", "users", index=True),
        _required("digest", unique=True),
        *map(_required, ("kind", "scope", "label")),
        _required("created_at", sa.DateTime),
        sa.Column("expires_at", sa.DateTime),
    )
    op.create_table(
        "attempts",
        _required("key"),
        _required("expires_at", sa.DateTime, index=True),
        sa.Index("ix_attempts_key", "key", "expires_at"),
    )
    op.create_table("shares", _key("id"), _part_of("run_id", "runs", unique=True), _required("created_at", sa.DateTime))


def _spent_so_far() -> list[dict[str, Any]]:
    runs = sa.table("runs", sa.column("id"), sa.column("owner"), sa.column("started_at", sa.DateTime))
    events = sa.table("events", sa.column("run_id"), sa.column("event", sa.JSON))
    endings = sa.select(runs, events.c.event).join(events, events.c.run_id == runs.c.id)
    rows = []
    for run in op.get_bind().execute(endings.where(events.c.event["type"].as_string() == "finished")):
        result = run.event["result"]
        usage, origins = result["usage"], {source["origin"] for source in result["sources"]}
        rows.append(
            {"run_id": run.id, "model": result["model"], "owner": run.owner, "day": run.started_at.date()}
            | {name: usage[name] for name in (*TOKEN_COUNTS, "searches", "seconds")}
            | {"questions": 1, "cited": int(bool(origins - {"computed"}))}
            | {"from_memory": int("memory" in origins and "web" not in origins and not usage["searches"])}
        )
    return rows
