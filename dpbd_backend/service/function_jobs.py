"""Has the Python labelling functions applied to each of a project's shards."""

from __future__ import annotations

import json
import time

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.functions import function_of
from dpbd_backend.service.project import Project
from dpbd_backend.service.runners import PREPARE, Job, Runner

RETRY_SECONDS = 20


class FunctionJobs:
    """A fault in the functions is shown among the project's problems, and everything else carries on."""

    def __init__(self, project: Project, runner: Runner) -> None:
        self.project, self.runner = project, runner
        self.job: Job | None = None
        self._retry_at = 0.0
        self._started = False

    def step(self) -> None:
        project = self.project
        if not self._started and project.artefact and any(map(function_of, project.artefact.fitted.rules)):
            project.ledger.bump()  # the functions may have been changed or removed since that model
        self._started = True
        if self.job and self.job.over():
            self._collect(self.job)
        missing = project.shards_without_answers()
        if missing and not self.job and project.corpus and time.monotonic() >= self._retry_at:
            number = missing[0]
            first, end = project.corpus.shard_starts[number : number + 2]
            blank = dict.fromkeys(project.record.field_names, "")
            order = {
                "kind": "answer",
                "module": project.functions,
                "first": first,
                "shard": project.corpus.shards[number].key,
                "fields": [
                    blank | json.loads(row[0]) for row in project.ledger.documents("fields", first, end)
                ],
            }
            self.job = Job(project.data_dir, order).start(self.runner, PREPARE)

    def _collect(self, job: Job) -> None:
        project, self.job = self.project, None
        try:
            project.answer_keys[job.order["first"], job.order["shard"]] = job.collect()["key"]
        except DpbdError as error:
            project.problems["functions"] = str(error)
            self._retry_at = time.monotonic() + RETRY_SECONDS
            return
        project.problems.pop("functions", None)
        if project.corpus and not project.shards_without_answers():
            project.use_shards(project.corpus.shards)
            project.ledger.bump()
            project.changed.set()
