"""The threads that keep a project going: they follow Label Studio, train, and order the stream."""

from __future__ import annotations

import logging
import threading
import time
import traceback
from collections.abc import Callable

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.indexer import Indexer
from dpbd_backend.service.preparer import Preparer
from dpbd_backend.service.project import Project
from dpbd_backend.service.retrainer import Retrainer
from dpbd_backend.service.runners import Runner
from dpbd_backend.service.stream import Stream
from dpbd_backend.service.sync import Sync

JOB_CHECK_SECONDS = 0.05
IDLE_SECONDS = 1.5
URGENT_POLL_SECONDS = 0.4
URGENT_REST, IDLE_REST, LONGEST_REST_SECONDS = 1, 9, 3.0
LONGEST_PAUSE_SECONDS = 1.0  # Label Studio waits no longer for a webhook
LONGEST_RETRY_SECONDS = 15.0
log = logging.getLogger("dpbd")


class Loops:
    def __init__(self, project: Project, runner: Runner) -> None:
        self.project, self.runner = project, runner
        self.sync = Sync(project)
        self.indexer, self.preparer = Indexer(project, runner), Preparer(project, runner)
        self.retrainer, self.stream = Retrainer(project, runner), Stream(project, self._pause)
        self.writing = threading.RLock()  # held while we write to Label Studio's queue and config
        self._stopping = threading.Event()
        self._retry: dict[str, tuple[float, float]] = {}  # by activity: when, and the wait that led there
        self._threads = [
            threading.Thread(target=loop, daemon=True) for loop in (self._follow, self._train, self._order)
        ]

    def start(self) -> None:
        for thread in self._threads:
            thread.start()

    def stop(self, wait: float) -> None:
        self._stopping.set()
        self.project.changed.set()
        for thread in self._threads:
            if thread.is_alive():
                thread.join(wait)

    def catch_up(self) -> None:
        """Sync now. If Label Studio is away, that shows among the problems, and what we have still serves."""
        self._retry.pop("sync", None)
        self._try("sync", lambda: self.sync.poll(thorough=True))

    def _follow(self) -> None:
        while not self._stopping.is_set():
            if self.sync.urgent:
                self._poll(rest=URGENT_REST)
            elif self.project.record.active:
                with self.project.studio.idle_turn:
                    self._poll(rest=IDLE_REST)
            self._stopping.wait(URGENT_POLL_SECONDS if self.sync.urgent else IDLE_SECONDS)

    def _poll(self, rest: float) -> None:
        """Poll, then rest for a multiple of the time that took, to bound our share of Label Studio's time."""
        if not self._pause():
            started = time.monotonic()
            self._try("sync", self.sync.poll)
            rest = URGENT_REST if self.sync.urgent else rest
            self._stopping.wait(min(rest * (time.monotonic() - started), LONGEST_REST_SECONDS))

    def _train(self) -> None:
        while not self._stopping.is_set():
            self.project.changed.clear()
            # While `create` is still sending documents, indexing them would only make small shards.
            if self.project.record.evaluation_share is not None:
                if not self._try("training", self._index_and_retrain):
                    self._try("index check", self.indexer.check)
                elif self.project.corpus is not None:
                    self._try("embedding", self.preparer.step)
            urgent, busy = self.indexer.jobs or self.retrainer.job, self.preparer.jobs
            self.project.changed.wait(
                JOB_CHECK_SECONDS if urgent else 5 * JOB_CHECK_SECONDS if busy else IDLE_SECONDS
            )

    def _index_and_retrain(self) -> None:
        if self.indexer.step() and self.project.corpus is not None:
            self.retrainer.step()
            if self.project.record.active:
                self.sync.reviews.warm_up()

    def _order(self) -> None:
        while not self._stopping.wait(JOB_CHECK_SECONDS):
            artefact = self.project.artefact
            if (
                artefact
                and artefact.revision != self.project.queued_revision
                and self.project.corpus is not None
            ):
                with self.writing:
                    if self.project.record.active:
                        self._try("queue", self.stream.step)

    def _pause(self) -> bool:
        """Keep off Label Studio while an annotator waits for it. Returns whether we are stopping."""
        until = time.monotonic() + LONGEST_PAUSE_SECONDS
        while self.sync.annotator_waiting and time.monotonic() < until:
            time.sleep(JOB_CHECK_SECONDS)
        return self._stopping.is_set()

    def _try(self, activity: str, work: Callable[[], None]) -> bool:
        """Do some work unless it is waiting for a retry. Returns False only if it failed just now."""
        retry_at, wait = self._retry.get(activity, (0.0, 0.25))
        if time.monotonic() < retry_at:
            return True
        try:
            work()
        except Exception as error:
            wait = min(2 * wait, LONGEST_RETRY_SECONDS)
            self._retry[activity] = time.monotonic() + wait, wait
            if not self._stopping.is_set():
                self._report(activity, error)
            return False
        # A job that was merely queued again has not yet shown that the fault is over.
        under_way = {"training": self.indexer.jobs or self.retrainer.job, "embedding": self.preparer.jobs}
        if not under_way.get(activity) or self._progressed(activity):
            self._retry.pop(activity, None)
            self.project.problems.pop(activity, None)
        return True

    def _progressed(self, activity: str) -> bool:
        worker = self.retrainer if activity == "training" else self.preparer
        return worker.succeeded_at > self._retry.get(activity, (0.0,))[0]

    def _report(self, activity: str, error: Exception) -> None:
        expected = isinstance(error, DpbdError | OSError)
        problem = (
            str(error) if expected else f"{type(error).__name__} during {activity}; see the server's log."
        )
        if self.project.problems.get(activity) != problem:
            log.warning(
                "Project %s: %s%s", self.project.id, problem, "" if expected else "\n" + where_raised(error)
            )
        self.project.problems[activity] = problem


def where_raised(error: BaseException) -> str:
    """A traceback without the error's own message, which could quote a document."""
    return "".join(traceback.format_tb(error.__traceback__)) + type(error).__name__
