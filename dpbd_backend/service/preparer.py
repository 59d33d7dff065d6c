"""Has the background work done: embeddings and entities, a block to a job, and what the dashboard shows."""

from __future__ import annotations

import time
from itertools import zip_longest
from typing import Any

from dpbd_backend.service.artefact import Artefact
from dpbd_backend.service.baseline import Baseline
from dpbd_backend.service.errands import Errands
from dpbd_backend.service.function_jobs import FunctionJobs
from dpbd_backend.service.project import Project
from dpbd_backend.service.runners import PREPARE, Job, Runner

RETRAIN_SECONDS = 20  # between retrains that only take in new blocks
ENCODER_RETRY_SECONDS = 300


class Preparer:
    def __init__(self, project: Project, runner: Runner) -> None:
        self.project, self.runner = project, runner
        self.functions, self.baseline = FunctionJobs(project, runner), Baseline(project, runner)
        self.errands = Errands(project, runner)
        self.jobs: list[Job] = []
        self.waiting: list[dict[str, Any]] = []
        self._planned_for: Artefact | None = None
        self._done: list[dict[str, Any]] = []  # since the last retrain that we asked for
        self._announced_at = self.succeeded_at = 0.0
        self._no_encoder: str | None = None  # why the workers could not get it
        self._encoder_retry_at = 0.0

    @property
    def remaining(self) -> int:
        artefact = self.project.artefact
        unplanned = artefact.unprepared if artefact and self._planned_for is None else ()
        unread = () if "functions" in self.project.problems else self.project.shards_without_answers()
        work = [*self.waiting, *(job.order["what"] for job in self.jobs)]
        expected = sum(what["kind"] != "embed" for what in work) if self._no_encoder else len(work)
        return expected + len(unplanned) + bool(self._done) + len(unread)

    def features_note(self, artefact: Artefact) -> str:
        """Which features a model uses. Its own job cannot know that embeddings will not come."""
        return (self._no_encoder if artefact.unprepared else None) or artefact.fitted.features_note

    def step(self) -> None:
        self.functions.step()
        self.baseline.step()
        for job in [job for job in self.jobs if job.over()]:
            self.jobs.remove(job)
            self._collect(job)
        if self._done and (not self.remaining or time.monotonic() - self._announced_at > RETRAIN_SECONDS):
            self.project.ledger.bump()
            self._done, self._announced_at = [], time.monotonic()

        view = self.project.view()
        if view.artefact is None:
            return
        if view.artefact is not self._planned_for:
            self._planned_for = view.artefact
            blocks = [{"kind": "embed", "block": name} for name in view.artefact.unprepared]
            entities = [
                {"kind": "find_entities", "shard": number, "first": first}
                for number, shard in enumerate(view.bench.corpus.entities)
                for first in shard.missing()
            ]
            taken = self._done + [job.order["what"] for job in self.jobs]
            self.waiting = [
                what for pair in zip_longest(blocks, entities) for what in pair if what and what not in taken
            ]
        # No more than the workers can take at once, so that an index job never waits long behind these.
        while (what := self._due()) and len(self.jobs) < max(1, self.runner.workers(PREPARE)):
            order = what | {"what": what, "workbench": self.project.described(view)}
            self.jobs.append(Job(self.project.data_dir, order).start(self.runner, PREPARE))
            self.waiting.remove(what)

    def _due(self) -> dict[str, Any] | None:
        embedding = time.monotonic() >= self._encoder_retry_at
        return next((what for what in self.waiting if embedding or what["kind"] != "embed"), None)

    def _collect(self, job: Job) -> None:
        # If it failed, it is first in line to be tried again.
        self.waiting.insert(0, job.order["what"])
        outcome = job.collect()
        self.succeeded_at = time.monotonic()
        if job.order["kind"] == "embed":
            self._no_encoder = outcome.get("no_encoder")
        if "no_encoder" in outcome:
            self._encoder_retry_at = time.monotonic() + ENCODER_RETRY_SECONDS
        else:
            self._done.append(self.waiting.pop(0))
