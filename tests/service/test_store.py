import sqlite3
from contextlib import closing

import pytest

from dpbd_backend import DpbdError
from dpbd_backend.service.store import MIGRATIONS, Store


def test_a_newer_format_is_refused_and_left_alone(tmp_path):
    with closing(sqlite3.connect(path := tmp_path / "store.sqlite")) as newer:
        newer.execute(f"PRAGMA user_version = {len(MIGRATIONS) + 1}")
    before = path.read_bytes()
    with pytest.raises(DpbdError, match="from a newer dpbd"):
        Store(path)
    assert path.read_bytes() == before


def test_a_damaged_store_is_named(tmp_path):
    (path := tmp_path / "store.sqlite").write_bytes(b"not a database" * 100)
    with pytest.raises(DpbdError, match="Restore it from a backup"):
        Store(path)


def test_a_full_disk_is_named_and_leaves_no_half_written_change(tmp_path):
    with closing(Store(tmp_path / "store.sqlite")) as store:
        store.rows(f"PRAGMA max_page_count = {store.value('PRAGMA page_count') + 2}")
        with pytest.raises(DpbdError, match="Free some disk space"), store.transaction():
            store.write("INSERT INTO projects (record) VALUES ('small')")
            store.write("INSERT INTO projects (record) VALUES (?)", "large" * 100_000)
        assert store.value("SELECT count(*) FROM projects") == 0


def test_a_migration_is_all_or_nothing(tmp_path, monkeypatch):
    path = tmp_path / "store.sqlite"
    with closing(Store(path)) as store:
        store.write("INSERT INTO projects (record) VALUES ('old')")
    script = tmp_path / "next.sql"
    monkeypatch.setattr("dpbd_backend.service.store.MIGRATIONS", (*MIGRATIONS, str(script)))
    script.write_text("UPDATE projects SET record = record || ' new'; SELECT missing FROM nowhere;")
    with pytest.raises(sqlite3.OperationalError):
        Store(path)
    script.write_text("UPDATE projects SET record = record || ' new';")
    for _ in range(2):
        with closing(Store(path)) as store:
            assert store.value("SELECT record FROM projects") == "old new"
