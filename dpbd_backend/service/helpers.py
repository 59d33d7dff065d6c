"""Sends helper tasks to Label Studio exactly once, and knows which are still open."""

from __future__ import annotations

import json
import time
import uuid
from collections.abc import Sequence

import httpx

from dpbd_backend.rules import Candidate, Rule
from dpbd_backend.service.ledger import Ledger
from dpbd_backend.studio.api import Json, Studio, StudioError
from dpbd_backend.studio.layout import HELPER_KEY

# A call that we lost touch with may still be on its way. After this long, a sync would have seen its task.
RESEND_SECONDS = 30


class Helpers:
    def __init__(self, studio: Studio, ledger: Ledger) -> None:
        self.studio, self.ledger = studio, ledger
        self._sending: set[str] = set()
        # A call may have been under way when the last server stopped, however long ago it was planned.
        ledger.write(
            "UPDATE helpers SET planned_at = ?2 WHERE project = ?1 AND unsent IS NOT NULL", time.time()
        )

    def plan(self, data: Json | None, candidates: Sequence[Candidate], review_of: str | None = None) -> str:
        """Record a helper task. A demonstration that suggests nothing is recorded too, with no task."""
        helper = str(uuid.uuid4())
        rules = [str(candidate.rule) for candidate in candidates]
        ticked = [str(candidate.rule) for candidate in candidates if candidate.likely and review_of]
        unsent = data and json.dumps({"data": data | {HELPER_KEY: helper}})
        values = helper, review_of, json.dumps(rules), json.dumps(ticked), unsent, time.time()
        self.ledger.write("INSERT INTO helpers VALUES (?2, ?1, ?3, ?4, ?5, ?6, ?7)", *values)
        return helper

    def send(self, helper: str) -> int | None:
        """Returns the id of the new task."""
        self._sending.add(helper)
        in_doubt_since = time.time()
        try:
            if not (
                unsent := self.ledger.value("SELECT unsent FROM helpers WHERE project = ? AND id = ?", helper)
            ):
                return None
            task = json.loads(unsent)
            task["id"] = self.studio.add_task(self.ledger.record.own.id, task["data"])
            self.ledger.put_tasks([task])
            return task["id"]
        except StudioError as error:
            # Label Studio's own error means that the call is over, whatever came of it.
            in_doubt_since = 0 if error.status == httpx.codes.INTERNAL_SERVER_ERROR else time.time()
            raise
        finally:
            doubt = "UPDATE helpers SET planned_at = ?3 WHERE project = ?1 AND id = ?2 AND unsent IS NOT NULL"
            self.ledger.write(doubt, helper, in_doubt_since)
            self._sending.discard(helper)

    def overdue(self) -> list[str]:
        """Helpers that Label Studio may lack. Sync first, and then `send` those that it does."""
        query = "SELECT id FROM helpers WHERE project = ? AND unsent IS NOT NULL AND planned_at < ?"
        return [
            row[0]
            for row in self.ledger.rows(query, time.time() - RESEND_SECONDS)
            if row[0] not in self._sending
        ]

    def reviewed(self) -> set[str]:
        return {row[0] for row in self.ledger.rows("SELECT review_of FROM helpers WHERE project = ?")}

    def open_proposals(self) -> list[int | None]:
        """Their tasks, oldest first; None for one that is not in Label Studio yet."""
        return [row["task"] for row in self._open() if row["review_of"] is None]

    def unplaced_reviews(self) -> dict[int, list[str]]:
        """Open reviews that have no prediction yet, each with the rules to tick."""
        unplaced = (row for row in self._open() if row["review_of"] and row["task"] and not row["placed"])
        return {row["task"]: json.loads(row["ticked"]) for row in unplaced}

    def open_reviews(self) -> int:
        return sum(row["review_of"] is not None for row in self._open())

    def pending(self) -> list[Rule]:
        """Rules not to offer: those on open screens, and those on proposal screens that people skipped."""
        skipped = self.ledger.rows(
            """SELECT rules FROM helpers h JOIN annotations a ON a.helper = h.id
               WHERE a.project = ? AND review_of IS NULL AND skipped AND NOT retracted"""
        )
        return [Rule.parse(rule) for row in self._open() + skipped for rule in json.loads(row["rules"])]

    def _open(self) -> list:
        return self.ledger.rows(
            """SELECT h.rules, h.ticked, h.review_of, t.id task,
                   EXISTS (SELECT 1 FROM queue q WHERE q.project = ?1 AND q.task = t.id) placed
               FROM helpers h LEFT JOIN tasks t INDEXED BY tasks_by_helper ON t.helper = h.id AND t.project = ?1
               WHERE h.project = ?1 AND (h.unsent IS NOT NULL OR t.id IS NOT NULL) AND NOT EXISTS (
                   SELECT 1 FROM annotations a
                   WHERE a.project = ?1 AND a.side = 'own' AND a.task = t.id AND NOT retracted)
               ORDER BY h.rowid"""
        )
