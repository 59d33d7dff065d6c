"""Small jobs that a page asks for, because they need the encoder and the server never loads one."""

from __future__ import annotations

import json
import threading
from typing import Any

from dpbd_backend.rules import Condition, Similar
from dpbd_backend.service.project import Project, View
from dpbd_backend.service.runners import PREPARE, Job, Runner

ANSWERS_KEPT = 256
MOST_AT_ONCE = 4  # typing must not bury the workers


class Errands:
    """No call waits for a worker: it starts the job, and gives the answer when asked again later."""

    def __init__(self, project: Project, runner: Runner) -> None:
        self.project, self.runner = project, runner
        self._jobs: dict[str, Job] = {}
        self._answers: dict[str, dict[str, Any]] = {}
        self._lock = threading.Lock()

    def suggested_entries(self, view: View, concept: str) -> list[str] | None:
        entries = view.replay.evidence.concepts[concept]
        answer = self._ask(view, {"kind": "suggest_entries", "entries": entries})
        return answer["entries"] if answer else None

    def can_match(self, view: View, condition: Condition) -> bool:
        """Whether the cache has the vector of each `similar(...)` in a condition."""
        texts = sorted({part.text for part in condition.walk() if isinstance(part, Similar)})
        if not texts or view.bench.embeddings is None:
            return True
        return self._ask(view, {"kind": "embed_queries", "texts": texts}) is not None

    def _ask(self, view: View, order: dict[str, Any]) -> dict[str, Any] | None:
        key = json.dumps([order, len(view.bench.corpus), self.project.record.options])
        with self._lock:
            for done in [each for each, job in self._jobs.items() if job.over()]:
                self._answers[done] = self._jobs.pop(done).collect()
            self._answers = dict(list(self._answers.items())[-ANSWERS_KEPT:])
            if key not in self._answers and key not in self._jobs and len(self._jobs) < MOST_AT_ONCE:
                job = Job(self.project.data_dir, order | {"workbench": self.project.described(view)})
                self._jobs[key] = job.start(self.runner, PREPARE)
            return self._answers.get(key)
