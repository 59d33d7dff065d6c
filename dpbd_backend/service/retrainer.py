"""Keeps a project's model up with its evidence.

One job runs at a time, and the next starts from whatever is newest then. So a burst of
annotations collapses into one job, and the last of them is always included.
"""

from __future__ import annotations

import shutil
import time
import uuid

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.artefact import Artefact
from dpbd_backend.service.project import Project, View
from dpbd_backend.service.runners import RETRAIN, Job, Runner
from dpbd_backend.service.snapshot import evidence_to_json
from dpbd_backend.service.steps import record_step

ARTEFACTS_KEPT = 3  # a request may still be reading one that was just replaced
FUNCTIONS_AWAITED_SECONDS = 20  # slower labelling functions join a later model, so that work can go on


class Retrainer:
    def __init__(self, project: Project, runner: Runner) -> None:
        self.project, self.runner = project, runner
        self.job: Job | None = None
        self.succeeded_at = 0.0
        self._training_on: View | None = None
        self._awaiting_since: float | None = None
        if project.record.artefact:
            project.artefact = Artefact.read(project.data_dir / project.record.artefact)

    def step(self) -> None:
        if job := self.job:
            if not job.over():
                return
            self.job = None
            job.collect()
            self._adopt(job.order["artefact"])
            self.succeeded_at = time.monotonic()
        if self._awaiting_functions():
            return
        view = self.project.view()
        if len(view.bench.corpus) < self.project.ledger.document_count:
            return  # a model of this revision must cover the documents that came a moment ago
        artefact, revision = view.artefact, view.replay.revision
        if artefact is None or artefact.revision < revision or not artefact.folder.exists():
            order = {
                "kind": "retrain",
                "workbench": self.project.described(view),
                "evidence": evidence_to_json(view.replay.evidence),
                "pending": [str(rule) for rule in self.project.helpers.pending()],
                "revision": revision,
                "artefact": f"artefacts/{self.project.ledger.key}/{revision:09}-{uuid.uuid4().hex[:8]}",
            }
            self.job = Job(self.project.data_dir, order).start(self.runner, RETRAIN)
            self._training_on = view

    def _awaiting_functions(self) -> bool:
        if not self.project.shards_without_answers() or "functions" in self.project.problems:
            self._awaiting_since = None
            return False
        self._awaiting_since = self._awaiting_since or time.monotonic()
        return time.monotonic() - self._awaiting_since < FUNCTIONS_AWAITED_SECONDS

    def _adopt(self, name: str) -> None:
        project = self.project
        if (artefact := Artefact.read(project.data_dir / name)) is None:
            raise DpbdError("A new model was damaged on disk. It will be trained again.")
        if project.artefact is None or project.artefact.revision <= artefact.revision:
            project.ledger.update(artefact=name)
            assert self._training_on is not None
            record_step(project.ledger, self._training_on, artefact)
            project.artefact, project.trained_on = artefact, self._training_on
        for old in sorted(artefact.folder.parent.iterdir())[:-ARTEFACTS_KEPT]:
            if old != project.artefact.folder:
                shutil.rmtree(old, ignore_errors=True)
