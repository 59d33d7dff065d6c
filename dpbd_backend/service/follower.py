"""Keeps our ledger equal to one Label Studio project, reading only what changed."""

from __future__ import annotations

import threading
import time
from bisect import bisect_left
from collections.abc import Callable, Collection, Sequence
from datetime import datetime, timedelta
from itertools import islice

import httpx

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.ledger import Ledger
from dpbd_backend.service.record import Followed
from dpbd_backend.studio.api import Json, Studio, StudioError, where

# A task is stamped a little before it is committed, and the Date header drops fractions of a second.
OVERLAP = timedelta(seconds=3)
CHECK_SECONDS = 15  # between comparisons of totals, which catch what leaves no time stamp
REREAD_SECONDS = 900
LATEST_REREAD = 1_000  # annotated tasks
LISTED_AT_ONCE = 2_000


class ProjectGoneError(DpbdError):
    pass


def project_details(studio: Studio, followed: Followed, *fields: str) -> Json:
    """A project's settings, once it is sure to be the project that we know."""
    gone = ProjectGoneError(
        f"Project {followed.id} is no longer in Label Studio at {studio.url}. Its evidence is kept: "
        f"`dpbd export` and `dpbd rules` still work."
    )
    try:
        details = studio.project(followed.id, "title", *fields)
    except StudioError as error:
        raise gone if error.status == httpx.codes.NOT_FOUND else error from None
    if details["created_at"] != followed.created_at:
        raise gone
    return details


class Follower:
    """`side` names both the project in the record and its rows in the ledger."""

    def __init__(
        self,
        studio: Studio,
        ledger: Ledger,
        side: str,
        on_details: Callable[[Json], None],
        on_tasks: Callable[[Sequence[Json]], None],
        on_removed: Callable[[Collection[int]], None] = lambda _: None,
    ) -> None:
        self.studio, self.ledger, self.side = studio, ledger, side
        self._on_details, self._on_tasks, self._on_removed = on_details, on_tasks, on_removed
        self._suspects: set[int] = set()
        self._suspects_lock = threading.Lock()
        self._read_until = self.followed.read_until
        self._checked_at = self._reread_at = float("-inf")
        self._miscount = 0  # by how much Label Studio's count of annotations is known to be wrong

    @property
    def followed(self) -> Followed:
        return getattr(self.ledger.record, self.side)

    def suspect(self, tasks: Collection[int]) -> None:
        """Have the next poll read these tasks, whatever their time stamps say."""
        with self._suspects_lock:
            self._suspects.update(tasks)

    def skip_to_now(self) -> None:
        """Spare the next poll from reading back tasks that we imported ourselves.

        The next check reads every annotated task, in case somebody was at work meanwhile.
        """
        self._read_until = (self.studio.clock() + timedelta(seconds=1)).isoformat()
        self._reread_at = float("-inf")

    def poll(self, thorough: bool = False) -> None:
        try:
            self._poll(thorough)
        except StudioError as error:
            if error.status is None or error.status >= httpx.codes.BAD_GATEWAY:
                # It may have stopped in the middle of a save.
                self._checked_at = self._reread_at = float("-inf")
            if error.status == httpx.codes.NOT_FOUND:
                # This says so, if the whole project is what is missing.
                project_details(self.studio, self.followed)
            raise

    def _poll(self, thorough: bool) -> None:
        checking = thorough or time.monotonic() - self._checked_at > CHECK_SECONDS
        since = (
            [where("updated_at", "greater", datetime.fromisoformat(self._read_until))]
            if self._read_until
            else []
        )
        with self._suspects_lock:
            suspects = set(self._suspects)
        started, found = None, False
        for tasks, answered_at in self.studio.tasks(self.followed.id, *since):
            # Asked after the page came, so a page from a namesake project is never believed.
            if tasks or suspects or checking:
                self._on_details(project_details(self.studio, self.followed, "label_config"))
            started, found = started or answered_at, found or bool(tasks)
            self._absorb(tasks, suspects)
        self._read_whole(suspects)
        with self._suspects_lock:
            self._suspects -= suspects
        if started is not None:
            self._read_until = (started - OVERLAP).isoformat()
        if found or checking:
            self.ledger.update(
                **{self.side: self.followed.model_copy(update={"read_until": self._read_until})}
            )
        if checking:
            self._check_totals()
            self._checked_at = time.monotonic()

    def _absorb(self, tasks: Sequence[Json], suspects: set[int]) -> None:
        self._on_tasks(tasks)
        known = self.ledger.known(self.side, [task["id"] for task in tasks])
        stale = [
            task["id"]
            for task in tasks
            if (row := known.get(task["id"])) and row["updated_at"] != task["updated_at"]
            if row["annotated"] or task["total_annotations"] or task["cancelled_annotations"]
        ]
        self._read_whole([task for task in stale if task not in suspects])

    def _read_whole(self, ids: Collection[int]) -> None:
        if not ids:
            return
        tasks = self.studio.whole_tasks(self.followed.id, list(ids))
        self._on_tasks(tasks)
        with self.ledger.store.transaction():
            for task in tasks:
                self.ledger.put_annotations(self.side, task["id"], task["annotations"], task["updated_at"])
        # Only a second, direct answer makes us believe that a task is gone.
        missing = self.ledger.known(self.side, set(ids) - {task["id"] for task in tasks})
        if gone := self.studio.absent(self.followed.id, list(missing)):
            project_details(self.studio, self.followed)
            self._on_removed(gone)
            self.ledger.remove_tasks(self.side, gone)

    def _check_totals(self) -> None:
        """Deleted tasks and slow imports leave no recent time stamp, but they change the counts."""
        totals = self.studio.totals(self.followed.id)
        if totals.tasks != self.ledger.value(
            "SELECT count(*) FROM tasks WHERE project = ? AND side = ?", self.side
        ):
            rows = self.ledger.rows(
                "SELECT id FROM tasks WHERE project = ? AND side = ? ORDER BY id", self.side
            )
            self._compare([row[0] for row in rows], 0, 2**31)
        due = time.monotonic() - self._reread_at > REREAD_SECONDS
        if due or totals.annotations - self._answered() != self._miscount:
            self._compare_annotations(reread=LATEST_REREAD if due else 0)
            self._miscount = totals.annotations - self._answered()
        if due:
            self._reread_at = time.monotonic()

    def _answered(self) -> int:
        query = "SELECT count(*) FROM annotations WHERE project = ? AND side = ? AND task > 0"
        return self.ledger.value(f"{query} AND NOT retracted AND NOT skipped", self.side)

    def _compare_annotations(self, reread: int) -> None:
        """Go by who has annotated each task, and read so many of the latest again in case they were edited.

        Label Studio saves an annotation first and its task's stamp and counts after, and can stop between.
        """
        ours: dict[int, set[str]] = {}
        for task, author in self.ledger.rows(
            """SELECT task, author FROM annotations WHERE project = ? AND side = ? AND task > 0 AND NOT retracted
               ORDER BY updated_at DESC""",
            self.side,
        ):
            ours.setdefault(task, set()).add(author)
        doubted = set(islice(ours, reread))
        for tasks in self.studio.annotated_tasks(self.followed.id):
            for task in tasks:
                if ours.pop(task["id"], None) != set(map(str, task["annotators"])):
                    doubted.add(task["id"])
            self._absorb(tasks, doubted)
        self._read_whole(doubted | ours.keys())

    def _compare(self, ours: list[int], low: int, high: int) -> None:
        """Find the tasks that only one of us has, by halving the range of ids whose counts differ."""
        within = where("id", "greater_or_equal", low), where("id", "less", high)
        if self.studio.totals(self.followed.id, *within).tasks == len(ours):
            return
        if len(ours) > LISTED_AT_ONCE:
            middle = ours[len(ours) // 2]
            self._compare(ours[: bisect_left(ours, middle)], low, middle)
            self._compare(ours[bisect_left(ours, middle) :], middle, high)
            return
        unlisted = set(ours)
        for tasks, _ in self.studio.tasks(self.followed.id, *within):
            self._absorb(tasks, set())
            unlisted -= {task["id"] for task in tasks}
        self._read_whole(unlisted)
