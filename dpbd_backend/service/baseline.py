"""Has the end model trained on people's labels alone now and then, to show what highlights and rules add."""

from __future__ import annotations

import time
from typing import Any

from dpbd_backend.service.project import Project, View
from dpbd_backend.service.runners import PREPARE, Job, Runner
from dpbd_backend.service.snapshot import evidence_to_json
from dpbd_backend.service.steps import record_labels_only, tracked_documents

REST = 3  # after a job, wait this many times as long as it took
LONGEST_REST_SECONDS = 60


class Baseline:
    """Its jobs go on the background queue, so that no annotator waits for one."""

    def __init__(self, project: Project, runner: Runner) -> None:
        self.project, self.runner = project, runner
        self.job: Job | None = None
        self.finished = 0
        self._considered: View | None = None
        self._measured: Any = None
        self._started_at = self._rest_until = 0.0

    def step(self) -> None:
        project, now = self.project, time.monotonic()
        if job := self.job:
            if not job.over():
                return
            self.job, self._rest_until = (
                None,
                now + min(REST * (now - self._started_at), LONGEST_REST_SECONDS),
            )
            record_labels_only(project.ledger, job.order["revision"], job.collect()["predictions"])
            self.finished += 1
        view = project.trained_on
        if view is None or view is self._considered or project.artefact is None or now < self._rest_until:
            return
        self._considered = view
        labels, documents = view.replay.evidence.labels(), tracked_documents(view)
        inputs = labels, documents, project.record.options, project.artefact.fitted.features_note
        if labels and documents and inputs != self._measured:
            order = {
                "kind": "labels_only",
                "workbench": project.described(view),
                "evidence": evidence_to_json(view.replay.evidence),
                "revision": view.replay.revision,
                "documents": documents,
            }
            self.job = Job(project.data_dir, order).start(self.runner, PREPARE)
            self._measured, self._started_at = inputs, now
