"""A companion project copies the tasks of a source project, which is only ever read."""

from __future__ import annotations

import json
from collections.abc import Collection, Sequence

from dpbd_backend.service.ledger import OWN, Ledger
from dpbd_backend.studio.api import Json, Studio
from dpbd_backend.studio.config import companion_config, own_config
from dpbd_backend.studio.layout import SOURCE_KEY, read_layout


class Companion:
    """A copy names its source task in its data, so a crash in the middle of copying doubles nothing."""

    def __init__(self, studio: Studio, ledger: Ledger) -> None:
        self.studio, self.ledger = studio, ledger

    def follow_config(self, details: Json) -> None:
        record = self.ledger.record
        layout = read_layout(details["label_config"], record.prefix, record.label_control)
        config = companion_config(details["label_config"], layout)
        if own_config(config).split() != own_config(record.config).split():
            self.studio.update_project(record.own.id, label_config=config)
            self.ledger.update(config=config)
            self.ledger.bump()

    def copy(self, tasks: Sequence[Json]) -> None:
        copies, new = self._copies([task["id"] for task in tasks]), []
        layout = self.ledger.record.layout
        for task in tasks:
            data = layout.importable(task["data"]) | {SOURCE_KEY: task["id"]}
            if task["id"] not in copies:
                new.append({"data": data})
            elif not self.ledger.holds(copy := {"id": copies[task["id"]], "data": data}):
                self.studio.call("PATCH", f"/api/tasks/{copy['id']}/", {"data": data})
                self.ledger.put_tasks([copy])
        if new:
            ids = self.studio.import_tasks(self.ledger.record.own.id, new)
            self.ledger.put_tasks([task | {"id": number} for task, number in zip(new, ids, strict=True)])
        self.ledger.put_source_tasks([task["id"] for task in tasks])

    def remove(self, sources: Collection[int]) -> None:
        """Delete the copies of deleted tasks, but for those that people have worked on here."""
        copies = self.ledger.known(OWN, self._copies(sources).values())
        if unused := [task for task, row in copies.items() if not row["annotated"]]:
            self.studio.delete_tasks(self.ledger.record.own.id, unused)
            self.ledger.remove_tasks(OWN, unused)

    def _copies(self, sources: Collection[int]) -> dict[int, int]:
        query = """SELECT source, id FROM tasks INDEXED BY tasks_by_source
                   WHERE project = ? AND source IN (SELECT value FROM json_each(?))"""
        return dict(map(tuple, self.ledger.rows(query, json.dumps(list(sources)))))
