"""The one path from Label Studio to the ledger. Polling is the base; webhooks only make it prompt."""

from __future__ import annotations

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from dpbd_backend.service.companion import Companion
from dpbd_backend.service.follower import Follower, ProjectGoneError
from dpbd_backend.service.ledger import OWN, SOURCE
from dpbd_backend.service.project import Project
from dpbd_backend.service.reviews import Reviews
from dpbd_backend.studio.api import Json
from dpbd_backend.studio.layout import read_layout

BUSY_SECONDS = 120
NEXT_TASK_SECONDS = 0.3
# Any more would be too late to be the next screen, and would only tie up threads. A poll reviews them.
MOST_SUBMITS_WAITING = 4


class Sync:
    def __init__(self, project: Project) -> None:
        self.project, self.ledger = project, project.ledger
        self.reviews = Reviews(project)
        self.own = Follower(project.studio, self.ledger, OWN, self._follow_config, self.ledger.put_tasks)
        companion = Companion(project.studio, self.ledger)
        self.source = project.record.source and Follower(
            project.studio, self.ledger, SOURCE, companion.follow_config, companion.copy, companion.remove
        )
        self.lock = threading.RLock()  # one poll at a time
        self.submits_waiting = 0  # annotators whose submit is waiting on our webhook
        self._counting = threading.Lock()
        self._unheard_at = float("-inf")
        self._submitted_at = float("-inf")
        self._heard = 0

    @property
    def urgent(self) -> bool:
        """Whether people are at work here, and only polling will tell us what they do."""
        return time.monotonic() - self._unheard_at < BUSY_SECONDS

    @property
    def annotator_waiting(self) -> bool:
        """Whether somebody is between their submit and their next screen."""
        return self.submits_waiting > 0 or time.monotonic() - self._submitted_at < NEXT_TASK_SECONDS

    def poll(self, thorough: bool = False) -> None:
        with self.lock:
            if not self.project.record.active:
                return
            overdue, before = self.project.helpers.overdue(), self._unheard()
            try:
                self.own.poll(thorough or bool(overdue))
                if self._unheard() > before:
                    # A webhook should have told us first, so do not count on the next one.
                    self._unheard_at = time.monotonic()
                for helper in overdue:
                    self.project.helpers.send(helper)
                self.reviews.step()
                self._poll_source(thorough)
            finally:
                self.project.changed.set()

    def hear(self, event: Json) -> None:
        """Act on a webhook at once, since the annotator is waiting. The next poll confirms what it said."""
        action, task, annotation = event.get("action"), event.get("task", {}), event.get("annotation", {})
        if action == "TASKS_DELETED":
            self.own.suspect(_ids(event.get("tasks")))
        elif action in ("ANNOTATION_CREATED", "ANNOTATION_UPDATED") and _ids([task]):
            self._unheard_at = float("-inf")
            self.own.suspect(_ids([task]))
            if _well_formed(task, annotation) and self.ledger.holds(task):
                with self._submit_waiting():
                    with self.ledger.store.transaction():
                        self.ledger.put_annotation(OWN, task["id"], annotation, confirmed=False)
                        self._heard += action == "ANNOTATION_CREATED"
                    if self.submits_waiting <= MOST_SUBMITS_WAITING:
                        self.reviews.step(annotation["id"])
                    else:
                        self._unheard_at = time.monotonic()
        self.project.changed.set()

    def _poll_source(self, thorough: bool) -> None:
        try:
            if self.source:
                self.source.poll(thorough)
                self.project.problems.pop("source", None)
        except ProjectGoneError as error:
            self.project.problems["source"] = str(error)

    def _follow_config(self, details: Json) -> None:
        record = self.project.record
        if (details["label_config"], details["title"]) != (record.config, record.title):
            changed = (
                read_layout(details["label_config"], record.prefix, record.label_control) != record.layout
            )
            with self.ledger.store.transaction():
                self.ledger.update(config=details["label_config"], title=details["title"])
                if changed:
                    self.ledger.bump()

    def _unheard(self) -> int:
        """Rises with each annotation that a poll brings before any webhook does."""
        with self.ledger.store.transaction():
            stored = self.ledger.value("SELECT count(*) FROM annotations WHERE project = ? AND side = 'own'")
            return stored - self._heard

    @contextmanager
    def _submit_waiting(self) -> Iterator[None]:
        with self._counting:
            self.submits_waiting += 1
        try:
            yield
        finally:
            with self._counting:
                self.submits_waiting -= 1
                self._submitted_at = time.monotonic()


def _ids(tasks: Any) -> list[int]:
    listed = tasks if isinstance(tasks, list) else []
    ids = (task.get("id") for task in listed if isinstance(task, dict))
    return [number for number in ids if type(number) is int and 0 < number < 2**63]


def _well_formed(task: Json, annotation: Any) -> bool:
    stamped = _ids([annotation]) and all(
        isinstance(annotation.get(key), str) for key in ("created_at", "updated_at")
    )
    return bool(stamped) and isinstance(task.get("data"), dict)
