"""One project's copy of what Label Studio holds: its tasks, their documents and their annotations."""

from __future__ import annotations

import hashlib
import json
from collections.abc import Collection, Iterator, Sequence
from sqlite3 import Row
from typing import Any

from dpbd_backend.corpus.tokens import CHUNK
from dpbd_backend.files import MAX_DOCUMENT_CHARACTERS
from dpbd_backend.service.record import Record
from dpbd_backend.service.store import Store
from dpbd_backend.studio.api import Json
from dpbd_backend.studio.layout import HELPER_KEY, PART_SEPARATOR, SOURCE_KEY, Layout

OWN, SOURCE = "own", "source"
DRAWS = 2**53
ROWS_AT_ONCE = 10_000  # other threads wait for the store while we read


def draw_of(text: str) -> int:
    """A number below DRAWS that is as good as random, and the same for texts that differ only in case or spacing."""
    return _hash(" ".join(CHUNK.findall(text.casefold())))


def _hash(text: str) -> int:
    return int.from_bytes(hashlib.blake2b(text.encode("utf-8", "replace"), digest_size=8).digest()) % DRAWS


class Ledger:
    def __init__(self, store: Store, key: int) -> None:
        self.store, self.key = store, key
        self.record = Record.model_validate_json(
            store.value("SELECT record FROM projects WHERE key = ?", key)
        )
        self.tasks_version = 0  # rises when tasks come, go or change their document

    @classmethod
    def add(cls, store: Store, record: Record) -> Ledger:
        return cls(
            store,
            store.value("INSERT INTO projects (record) VALUES (?) RETURNING key", record.model_dump_json()),
        )

    def rows(self, sql: str, *values: Any) -> list[Row]:
        """Run a query whose first parameter is this project."""
        return self.store.rows(sql, self.key, *values)

    def value(self, sql: str, *values: Any) -> Any:
        return self.store.value(sql, self.key, *values)

    def write(self, sql: str, *values: Any) -> int:
        return self.store.write(sql, self.key, *values)

    def update(self, **changes: Any) -> None:
        with self.store.transaction():
            record = self.record.model_copy(update=changes)
            self.write("UPDATE projects SET record = ?2 WHERE key = ?1", record.model_dump_json())
            self.record = record

    @property
    def revision(self) -> int:
        return self.value("SELECT revision FROM projects WHERE key = ?")

    def bump(self) -> None:
        self.write("UPDATE projects SET revision = revision + 1 WHERE key = ?")

    @property
    def document_count(self) -> int:
        return self.value("SELECT coalesce(max(position) + 1, 0) FROM documents WHERE project = ?")

    def parts(self, position: int) -> list[str]:
        return json.loads(
            self.value("SELECT parts FROM documents WHERE project = ? AND position = ?", position)
        )

    def documents(self, columns: str, first: int, end: int) -> Iterator[Row]:
        for start in range(first, end, ROWS_AT_ONCE):
            query = f"SELECT {columns} FROM documents WHERE project = ? AND position >= ? AND position < ?"
            yield from self.rows(f"{query} ORDER BY position", start, min(start + ROWS_AT_ONCE, end))

    def texts(self, first: int, end: int) -> Iterator[str]:
        """What is indexed. An overlong document is read only so far, so that it cannot stall the project."""
        for (parts,) in self.documents("parts", first, end):
            yield PART_SEPARATOR.join(json.loads(parts))[:MAX_DOCUMENT_CHARACTERS]

    def task_of(self, position: int) -> int | None:
        return self.value("SELECT id FROM tasks WHERE project = ? AND position = ?", position)

    def known(self, side: str, ids: Collection[int]) -> dict[int, Row]:
        """Those of these tasks that we have, each with its document's digest and whether it has annotations."""
        rows = self.rows(
            """SELECT t.*, (SELECT digest FROM documents d WHERE d.project = ?1 AND d.position = t.position) digest,
                   EXISTS (SELECT 1 FROM annotations a
                           WHERE a.project = ?1 AND a.side = ?2 AND a.task = t.id AND NOT retracted) annotated
               FROM tasks t WHERE project = ?1 AND side = ?2 AND id IN (SELECT value FROM json_each(?3))""",
            side,
            json.dumps(list(ids)),
        )
        return {row["id"]: row for row in rows}

    def holds(self, task: Json) -> bool:
        """Whether we know this task of our own project as it is."""
        row = self.known(OWN, [task["id"]]).get(task["id"])
        return row is not None and (row["helper"], row["digest"]) == _identity(
            self.record.layout, task["data"]
        )

    def put_tasks(self, tasks: Sequence[Json]) -> None:
        """Note new and edited tasks of our own project. An edit makes a new document."""
        layout = self.record.layout
        identities = [_identity(layout, task["data"]) for task in tasks]
        with self.store.transaction():
            known, position = self.known(OWN, [task["id"] for task in tasks]), self.document_count
            documents, rows, names = [], [], dict.fromkeys(self.record.field_names)
            for task, (helper, digest) in zip(tasks, identities, strict=True):
                old, data = known.get(task["id"]), task["data"]
                if old is not None and (old["helper"], old["digest"]) == (helper, digest):
                    continue
                if old is not None:
                    self.write("DELETE FROM queue WHERE project = ? AND task = ?", task["id"])
                rows.append(
                    (self.key, task["id"], None if helper else position, helper, data.get(SOURCE_KEY))
                )
                if helper is None:
                    parts, fields = layout.texts(data), layout.fields(data)
                    draw = draw_of(PART_SEPARATOR.join(parts))
                    documents.append(
                        (self.key, position, draw, digest, json.dumps(parts), json.dumps(fields))
                    )
                    names |= dict.fromkeys(fields)
                    position += 1
            self.store.write_each("INSERT INTO documents VALUES (?, ?, ?, ?, ?, ?)", documents)
            self.store.write_each("INSERT OR REPLACE INTO tasks VALUES (?, 'own', ?, '', ?, ?, ?)", rows)
            self.store.write_each(
                "UPDATE helpers SET unsent = NULL WHERE id = ?", [row[3:4] for row in rows if row[3]]
            )
            if documents or any(row[1] in known for row in rows):
                self.update(field_names=list(names))
                self._tasks_changed()

    def put_source_tasks(self, ids: Sequence[int]) -> None:
        insert = "INSERT OR IGNORE INTO tasks (project, side, id) VALUES (?, 'source', ?)"
        self.store.write_each(insert, [(self.key, task) for task in ids])

    def remove_tasks(self, side: str, ids: Collection[int]) -> None:
        """Tasks that Label Studio has confirmed are gone, and with them their annotations."""
        with self.store.transaction():
            for task in self.known(side, ids):
                self.put_annotations(side, task, [])
                self.forget_task(side, task)

    def forget_task(self, side: str, task: int) -> None:
        with self.store.transaction():
            self.write("DELETE FROM tasks WHERE project = ? AND side = ? AND id = ?", side, task)
            if side == OWN:
                self.write("DELETE FROM queue WHERE project = ? AND task = ?", task)
                # Label Studio may give the id to another task, which must not inherit these.
                self.write(
                    "UPDATE annotations SET task = -task WHERE project = ? AND side = 'own' AND task = ?",
                    task,
                )
            self._tasks_changed()

    def put_annotations(self, side: str, task: int, annotations: Sequence[Json], as_of: str = "") -> None:
        """Make these a task's annotations, retracting any others."""
        with self.store.transaction():
            for annotation in annotations:
                self.put_annotation(side, task, annotation, confirmed=True)
            if self.write(
                """UPDATE annotations SET retracted = 1 WHERE project = ? AND side = ? AND task = ? AND NOT retracted
                   AND id || created_at NOT IN (SELECT value FROM json_each(?))""",
                side,
                task,
                json.dumps([f"{annotation['id']}{annotation['created_at']}" for annotation in annotations]),
            ):
                self.bump()
            self.write(
                "UPDATE tasks SET updated_at = ?4 WHERE project = ?1 AND side = ?2 AND id = ?3",
                side,
                task,
                as_of,
            )

    def put_annotation(self, side: str, task: int, annotation: Json, confirmed: bool) -> None:
        """A webhook's word is not `confirmed`: it may be late, so it can neither undo an edit nor a deletion."""
        author = annotation.get("completed_by")
        author = author.get("id") if isinstance(author, dict) else author
        name = str(annotation.get("created_username") or "").rpartition(",")[0].strip()
        key = annotation["id"], annotation["created_at"]
        seconds = annotation.get("lead_time")
        with self.store.transaction():
            if self.write(
                """INSERT INTO annotations VALUES (?1, ?2, ?3, ?4, ?5, ?6,
                       (SELECT helper FROM tasks WHERE project = ?1 AND side = ?5 AND id = ?6), ?7, '', ?8, ?9, ?10, 0)
                   ON CONFLICT DO UPDATE SET updated_at = ?4, task = ?6, author = ?7, seconds = ?8, skipped = ?9,
                       result = ?10, retracted = 0
                   WHERE CASE WHEN ?11 THEN retracted OR updated_at != ?4 OR task != ?6
                              ELSE NOT retracted AND updated_at < ?4 END""",
                *key,
                annotation["updated_at"],
                side,
                task,
                str(author),
                seconds if isinstance(seconds, int | float) else None,
                bool(annotation.get("was_cancelled")),
                json.dumps(annotation.get("result")),
                confirmed,
            ):
                self.bump()
            if name:
                naming = "UPDATE annotations SET author_name = ?4 WHERE project = ?1 AND id = ?2 AND created_at = ?3"
                self.write(naming, *key, name)

    def annotations(self) -> list[Row]:
        """Those that stand, oldest first, each with its document's position or its helper task's rules."""
        return self.rows(
            """SELECT a.*, h.rules, h.ticked, h.review_of,
                   CASE a.side
                       WHEN 'own' THEN (SELECT position FROM tasks WHERE project = ?1 AND side = 'own' AND id = a.task)
                       ELSE (SELECT position FROM tasks INDEXED BY tasks_by_source
                             WHERE project = ?1 AND source = a.task)
                   END position
               FROM annotations a LEFT JOIN helpers h ON h.id = a.helper
               WHERE a.project = ?1 AND NOT retracted ORDER BY a.updated_at, a.id"""
        )

    def _tasks_changed(self) -> None:
        self.tasks_version += 1
        self.bump()


def _identity(layout: Layout, data: Json) -> tuple[str | None, int | None]:
    """A helper task's id, or else a digest of the document."""
    if isinstance(data.get(HELPER_KEY), str) and data[HELPER_KEY]:
        return data[HELPER_KEY], None
    return None, _hash(json.dumps([layout.texts(data), layout.fields(data)], sort_keys=True))
