"""Gives each demonstration that has highlights one review, at the very head of the stream."""

from __future__ import annotations

import threading

from dpbd_backend.service.project import Project, View
from dpbd_backend.service.replay import Answer
from dpbd_backend.service.stream import place_in_queue
from dpbd_backend.studio.helper_tasks import review_data
from dpbd_backend.studio.queue import REVIEW_SCORE
from dpbd_backend.studio.results import choice_id, choices_result


class Reviews:
    def __init__(self, project: Project) -> None:
        self.project = project
        # A webhook and a poll can bring the same demonstration at once.
        self._planning, self._placing = threading.Lock(), threading.Lock()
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
                self._place()
        if annotation is None:
            self._place()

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
            texts = layout.fit(self.project.ledger.parts(shown.index))
            data = review_data(view.bench.matcher, layout, texts, shown, candidates)
            return helpers.plan(data if candidates else None, candidates, answer.key)

    def _place(self) -> None:
        """Give new reviews the prediction that puts them first and ticks their likely rules."""
        project, layout = self.project, self.project.record.layout
        with self._placing:
            for task, ticked in project.helpers.unplaced_reviews().items():
                result = choices_result(layout.rules, layout, [choice_id(rule) for rule in ticked])
                place_in_queue(project, task, None, REVIEW_SCORE, result)
