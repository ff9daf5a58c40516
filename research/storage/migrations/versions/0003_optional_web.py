"""A question's `web` becomes optional.

In earlier formats `true` was the default, and kept attached files off the web. Now `null` means that, and `true`
allows the web in any case, so asking a stored question again must not take its `true` as a choice.
"""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    runs, connection = sa.table("runs", sa.column("id"), sa.column("question", sa.JSON)), op.get_bind()
    for run_id, question in connection.execute(sa.select(runs.c.id, runs.c.question)).all():
        if question.get("web"):
            connection.execute(sa.update(runs).where(runs.c.id == run_id).values(question=question | {"web": None}))
