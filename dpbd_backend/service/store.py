"""The one SQLite file that holds all evidence. Only the server opens it."""

from __future__ import annotations

import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from datetime import UTC, datetime
from importlib.resources import files
from pathlib import Path
from typing import Any

from dpbd_backend.errors import DpbdError

# Each script takes the store from one format to the next, so their number is the current format.
MIGRATIONS = ("schema.sql",)


def timestamp() -> str:
    """Now, written as Label Studio writes times, so that ours and its sort together."""
    return datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S.%fZ")


class Store:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        path.touch(mode=0o600)
        self._connection = sqlite3.connect(path, check_same_thread=False, isolation_level=None)
        self._connection.row_factory = sqlite3.Row
        try:
            self._migrate()
        except BaseException:
            self._connection.close()
            raise

    def close(self) -> None:
        with self._lock:
            self._connection.close()

    def rows(self, sql: str, *values: Any) -> list[sqlite3.Row]:
        with self._using():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: Any) -> Any:
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    def write(self, sql: str, *values: Any) -> int:
        """Returns how many rows changed."""
        return self.write_each(sql, [values])

    def write_each(self, sql: str, rows: Iterable[Sequence[Any]]) -> int:
        with self.transaction():
            return self._connection.executemany(sql, rows).rowcount

    @contextmanager
    def transaction(self) -> Iterator[None]:
        """All or nothing, and nobody else reads or writes meanwhile. An inner one joins the outer."""
        with self._using():
            if self._connection.in_transaction:
                yield
                return
            self._connection.execute("BEGIN")
            with self._connection:
                yield

    def back_up(self, target: Path) -> None:
        with self._using(), closing(sqlite3.connect(target)) as copy:
            self._connection.backup(copy)

    @contextmanager
    def _using(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                cause = getattr(error, "sqlite_errorname", "")
                if cause.startswith(("SQLITE_FULL", "SQLITE_IOERR")):
                    raise DpbdError(
                        f"{self.path} cannot be written ({error}). Free some disk space."
                    ) from error
                if cause.startswith(("SQLITE_CORRUPT", "SQLITE_NOTADB")):
                    raise DpbdError(f"{self.path} is damaged ({error}). Restore it from a backup.") from error
                raise

    def _migrate(self) -> None:
        found = self.value("PRAGMA user_version")
        if found > len(MIGRATIONS):
            raise DpbdError(
                f"{self.path} has format {found}, from a newer dpbd; this one reads up to {len(MIGRATIONS)}. "
                "Upgrade dpbd. The file was not changed."
            )
        self.rows("PRAGMA journal_mode = WAL")
        self.rows("PRAGMA foreign_keys = ON")
        for number, name in enumerate(MIGRATIONS[found:], found + 1):
            script = files(__package__).joinpath(name).read_text()
            with self._using():
                self._connection.executescript(f"BEGIN;\n{script}\nPRAGMA user_version = {number};\nCOMMIT;")
