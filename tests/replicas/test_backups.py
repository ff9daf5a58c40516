import gzip

import pytest
from sqlalchemy import select

from research.errors import ServiceError
from research.questions import Filters
from research.settings import Settings
from research.storage.backups import back_up, restore
from research.storage.folder import DataFolder
from research.storage.tables import metadata
from tests.knowledge.test_knowledge_base import by_vector
from tests.knowledge.test_stored_formats import STORES
from tests.samples import BRIDGE
from tests.servers import on_servers


def everything(assistant):
    rows = assistant.installation.database.rows
    return {table.name: sorted(map(repr, rows(select(table)))) for table in metadata.sorted_tables}


def test_an_installation_moves_to_postgres_and_back(open_assistant, tmp_path):
    (tmp_path / "data").mkdir()
    (tmp_path / "data" / "research.sqlite3").write_bytes(gzip.decompress(STORES[-1].read_bytes()))
    first, servers = open_assistant(), on_servers()
    first.add_text("Tower", "東京タワーの高さは333メートルです。")
    before, backup = everything(first), back_up(first.installation.folder, tmp_path / "first")

    replica = open_assistant(**servers)
    replica.add_text("Replaced", "This note is there before the restore.")
    folder = replica.installation.folder
    with pytest.raises(ServiceError, match="Stop every replica"):
        restore(folder, backup)
    replica.installation.close()
    assert b"there before the restore" in restore(folder, backup).read_bytes()

    moved = open_assistant(**servers)
    assert by_vector(moved) == [BRIDGE]
    assert everything(moved) == before
    moved.add_text("Added", "The harbour’s crane/hoist was painted in June.")
    before, backup = everything(moved), back_up(folder, tmp_path / "second")

    restore(DataFolder(Settings(research_data_dir=tmp_path / "back")), backup)
    back = open_assistant(research_data_dir=tmp_path / "back")
    assert by_vector(back) == [BRIDGE]
    assert everything(back) == before
    assert [back.search(query, 1, Filters())[0].title for query in ("東京タワーの高さ", "hoist")] == ["Tower", "Added"]
