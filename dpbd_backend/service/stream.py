"""Puts what a retrain wants asked, and the audit sample, at the head of Label Studio's stream."""

from __future__ import annotations

import json
from collections.abc import Callable, Iterator
from itertools import islice
from sqlite3 import Row

import httpx

from dpbd_backend.sampling import Document, Question
from dpbd_backend.service.follower import project_details
from dpbd_backend.service.project import Project, View
from dpbd_backend.studio import queue
from dpbd_backend.studio.api import Json, StudioError
from dpbd_backend.studio.config import with_concepts
from dpbd_backend.studio.helper_tasks import proposal_data
from dpbd_backend.studio.results import choices_result, hint_results

FRONT = 10  # tasks put in order after each retrain; a write takes Label Studio about 0.1 s
# Label Studio says "no more tasks" if others hold every scored one, so keep far more than there are people.
FEWEST_QUEUED = 30
MOST_OPEN_PROPOSALS = 2
PROPOSALS_DUE = 3  # places from the head of the plan
AUDIT_EVERY = 10
Entry = tuple[int, Callable[[], list[Json]]]  # a task, and how to make its prediction's result


def place_in_queue(project: Project, task: int, known: int | None, score: float, result: list[Json]) -> None:
    """Write a task's prediction, over the `known` one if it has one."""
    try:
        prediction = queue.write_prediction(project.studio, task, known, score, result)
    except StudioError as error:
        if error.status == httpx.codes.BAD_REQUEST and project.studio.absent(project.id, [task]):
            return  # deleted just now; the next sync will see it
        raise
    values = task, prediction, score, json.dumps(result)
    project.ledger.write("INSERT OR REPLACE INTO queue VALUES (?, ?, ?, ?, ?)", *values)


class Stream:
    def __init__(self, project: Project, pause: Callable[[], bool]) -> None:
        """`pause` is called before each write; it may wait, and returns whether to stop."""
        self.project, self.studio, self.ledger, self._pause = project, project.studio, project.ledger, pause

    def step(self) -> None:
        view = self.project.view()
        if view.artefact is None or view.artefact.revision == self.project.queued_revision:
            return
        details = project_details(self.studio, self.project.record.own, "label_config", "model_version")
        self._publish(view, view.artefact.items)
        # A version can be chosen only once a prediction has it.
        if self.project.record.claims_queue and self.ledger.value(
            "SELECT count(*) FROM queue WHERE project = ?"
        ):
            settings = {"model_version": queue.MODEL_VERSION, "sampling": queue.UNCERTAINTY_SAMPLING}
            self.studio.update_project(self.project.id, **settings, show_collab_predictions=True)
            self.ledger.update(claims_queue=False)
        self._offer_concepts(view, details["label_config"])
        self.project.queued_revision = view.artefact.revision

    def _publish(self, view: View, items: list[Document | Question]) -> None:
        rows = self.ledger.rows(
            """SELECT q.*, t.position, EXISTS (
                   SELECT 1 FROM annotations a WHERE a.project = ?1 AND a.side = 'own' AND a.task = q.task
                   AND NOT retracted) done
               FROM queue q JOIN tasks t ON (t.project, t.side, t.id) = (q.project, 'own', q.task)
               WHERE q.project = ?1"""
        )
        known = {row["task"]: row for row in rows}
        current = {
            row["task"]: row["score"] for row in rows if not row["done"] and row["score"] > queue.REVIEW_SCORE
        }
        entries = self._entries(view, items, rows)
        front = dict(islice(entries, FRONT))
        wanted = max(0, FEWEST_QUEUED - len(current.keys() | front.keys()))
        back = dict(islice((entry for entry in entries if entry[0] not in current), wanted))
        scores = queue.new_scores(list(front), list(back), current)
        for task, make_result in (front | back).items():
            result, row = make_result(), known.get(task)
            if task not in scores and row and row["result"] == json.dumps(result):
                continue
            if self._pause():
                return
            score = scores.get(task) or current[task]
            place_in_queue(self.project, task, row["prediction"] if row else None, score, result)

    def _entries(self, view: View, items: list[Document | Question], rows: list[Row]) -> Iterator[Entry]:
        done = {*view.replay.labels(), *view.replay.evidence.skipped}
        audit = [index for index in view.splits.audit if index not in done]
        served = [row["position"] for row in rows if row["done"] and row["position"] is not None]
        documents = len(served)
        audited = sum(
            index < len(view.splits.names) and view.splits.names[index] == "audit" for index in served
        )
        # The scheduler counts open screens as asked already, so they must not sink behind newer items.
        proposals = self.project.helpers.open_proposals()
        yield from ((task, list) for task in proposals if task)
        for place, item in enumerate(items):
            if isinstance(item, Question):
                # A screen is never withdrawn, as somebody may have it open. So it is made only when nearly due,
                # and only once somebody has begun.
                due = place < PROPOSALS_DUE and len(proposals) < MOST_OPEN_PROPOSALS and done
                if due and (task := self._propose(view, item)):
                    proposals.append(task)
                    yield task, list
            elif item.index not in done:
                if audit and documents + 1 >= AUDIT_EVERY * (audited + 1):
                    yield from self._document(view, audit.pop(0), "dpbd-audit")
                    documents, audited = documents + 1, audited + 1
                yield from self._document(view, item.index, None if item.ask_why else "dpbd-class")
                documents += 1
        if sum(isinstance(item, Document) for item in items) < FRONT:
            for index in audit:
                yield from self._document(view, index, "dpbd-audit")

    def _document(self, view: View, index: int, ask: str | None) -> Iterator[Entry]:
        layout = self.project.record.layout

        def result() -> list[Json]:
            line = choices_result(layout.ask, layout, [ask] if ask else [])
            texts = layout.fit(self.ledger.parts(index))
            return (
                line if ask == "dpbd-audit" else line + hint_results(view.bench.matcher, index, layout, texts)
            )

        if (task := self.ledger.task_of(index)) is not None:
            yield task, result

    def _propose(self, view: View, question: Question) -> int | None:
        # Verdicts may have come in while the job ran.
        asked = {*view.replay.evidence.standings(), *self.project.helpers.pending()}
        candidates = [candidate for candidate in question.candidates if candidate.rule not in asked]
        if len(candidates) * 2 < len(question.candidates):
            return None
        data = proposal_data(view.bench.matcher, self.project.record.layout, candidates)
        return self.project.helpers.send(self.project.helpers.plan(data, candidates))

    def _offer_concepts(self, view: View, config: str) -> None:
        concepts = view.replay.evidence.concepts
        if with_concepts(config, concepts) == config:
            return
        # Read afresh, so that a change which the owner made while we wrote the queue is not undone.
        config = project_details(self.studio, self.project.record.own, "label_config")["label_config"]
        try:
            self.studio.update_project(self.project.id, label_config=with_concepts(config, concepts))
        except StudioError as error:
            if error.status != httpx.codes.BAD_REQUEST:
                raise
            # Some versions will not let go of a label that annotations use.
            if (kept := with_concepts(config, concepts, keep_old=True)) != config:
                self.studio.update_project(self.project.id, label_config=kept)
