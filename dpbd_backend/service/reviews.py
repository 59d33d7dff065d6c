"""Gives each demonstration that has highlights one review, at the very head of the stream."""

from __future__ import annotations

import threading

from dpbd_backend.service.project import Project, View
from dpbd_backend.service.replay import Answer
from dpbd_backend.studio.helper_tasks import review_data
from dpbd_backend.studio.queue import REVIEW_SCORE, prediction
from dpbd_backend.studio.results import choice_id, choices_result


class Reviews:
    def __init__(self, project: Project) -> None:
        self.project = project
        # A webhook and a poll can bring the same demonstration at once.
        self._planning = threading.Lock()
        self._warmed: View | None = None

    def step(self, annotation: int | None = None) -> None:
        """Review every demonstration that lacks one, or only that of one annotation."""
        if self.project.corpus is None:
            return
        view, reviewed = self.project.view(), self.project.helpers.reviewed()
        for answer in view.replay.answers:
            shown = answer.demonstration
            if annotation not in (None, answer.id) or answer.key in reviewed or not shown or not shown.spans:
                continue
            if shown.index not in view.replay.evidence.held_out and (helper := self._plan(view, answer)):
                self.project.helpers.send(helper)

    def warm_up(self) -> None:
        """Load the language and match the judged rules now, so that no annotator waits for that."""
        view = self.project.view()
        if view is not self._warmed:
            view.bench.corpus.tokeniser.lemma("")
            for judgement in view.replay.evidence.judgements:
                view.bench.matcher.documents(judgement.rule.condition)
            self._warmed = view

    def _plan(self, view: View, answer: Answer) -> str | None:
        helpers, layout, shown = self.project.helpers, self.project.record.layout, answer.demonstration
        assert shown is not None
        with self._planning:
            if answer.key in helpers.reviewed():
                return None
            candidates = view.bench.candidates(shown, helpers.pending())
            ticks = [choice_id(str(candidate.rule)) for candidate in candidates if candidate.likely]
            texts = layout.fit(self.project.ledger.parts(shown.index))
            task = {
                "data": review_data(view.bench.matcher, layout, texts, shown, candidates),
                "predictions": [prediction(REVIEW_SCORE, choices_result(layout.rules, layout, ticks))],
            }
            return helpers.plan(task if candidates else None, candidates, answer.key)
