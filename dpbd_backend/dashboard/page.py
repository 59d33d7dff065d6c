"""What a request to one of a project's pages works with."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any
from urllib.parse import urlencode

import numpy as np
from flask import flash, g, redirect, request, session, url_for
from flask.typing import ResponseReturnValue
from markupsafe import Markup

from dpbd_backend.rules import And, Condition
from dpbd_backend.rules.wording import excerpt, in_words
from dpbd_backend.service.editing import edit
from dpbd_backend.service.edits import Change
from dpbd_backend.service.loops import Loops
from dpbd_backend.service.project import View
from dpbd_backend.service.status import summary
from dpbd_backend.service.survey import UNKNOWN, Survey

EXCERPT_CHARACTERS = 220
ROWS_A_PAGE = 50
LONGEST_NOTICE = 200  # it travels in the cookie


@dataclass(frozen=True)
class Line:
    """A document in a list."""

    index: int
    excerpt: Markup
    label: str | None
    source: str  # of the label
    predicted: str | None


@dataclass(frozen=True)
class Paging:
    total: int
    size: int = ROWS_A_PAGE

    @property
    def last(self) -> int:
        return max(1, -(-self.total // self.size))

    @property
    def number(self) -> int:
        return min(max(request.args.get("page", 1, int), 1), self.last)

    @property
    def rows(self) -> slice:
        return slice((self.number - 1) * self.size, self.number * self.size)


class Page:
    """It reads one revision of the project throughout."""

    def __init__(self, loops: Loops, studio_link: str) -> None:
        self.loops, self.project, self._studio_link = loops, loops.project, studio_link
        self.errands = loops.preparer.errands

    @cached_property
    def view(self) -> View:
        return self.project.view()

    @cached_property
    def survey(self) -> Survey:
        return Survey.of(self.view, self.errands.can_match)

    @cached_property
    def summary(self) -> dict[str, Any]:
        return summary(self.loops, self._studio_link)

    @property
    def pulse(self) -> str:
        """Changes whenever a page may have something new to show."""
        told = [self.summary[key] for key in ("revision", "trained_revision", "state", "blocks_to_prepare")]
        problems = hash(tuple(self.summary["problems"]))
        return " ".join(map(str, [*told, problems, self.loops.preparer.baseline.finished]))

    @property
    def concepts(self) -> dict[str, tuple[str, ...]]:
        return self.view.replay.evidence.concepts

    def in_words(self, condition: Condition) -> Markup:
        return in_words(condition, self.concepts)

    def lines(self, documents: np.ndarray, condition: Condition | None = None) -> list[Line]:
        """Those of these documents that may be shown, with a condition's matches marked."""
        survey, artefact, lines = self.survey, self.view.artefact, []
        for index in survey.shown(documents).tolist():
            text = excerpt(survey.matcher, condition or And(()), index, EXCERPT_CHARACTERS)
            label = None if survey.known[index] == UNKNOWN else survey.classes[survey.known[index]]
            source = "person" if survey.dev[index] == UNKNOWN else "gold"
            predicted = survey.classes[artefact.fitted.probabilities[index].argmax()] if artefact else None
            lines.append(Line(index, text, label, source, predicted))
        return lines

    def sample(self, documents: np.ndarray, condition: Condition, size: int) -> list[Line]:
        """Spread evenly, so that the examples do not flatter a rule."""
        shown = self.survey.shown(documents)
        lines = self.lines(
            shown[np.linspace(0, len(shown) - 1, min(size, len(shown))).astype(int)], condition
        )
        return list({line.excerpt: line for line in lines}.values())

    def change(self, changes: Sequence[Change], notice: str, then: str) -> ResponseReturnValue:
        """Record an edit under the name of whoever is signed in, and go to another page."""
        changed = edit(self.project, session["name"], changes)
        flash(notice[:LONGEST_NOTICE] if changed else "Nothing changed: the project has that already.")
        return redirect(then, 303)


def address(endpoint: str, **values: Any) -> str:
    """Of one of this project's pages."""
    return url_for(f"dashboard.{endpoint}", project=g.page.project.id, **values)


def this_page(**changes: Any) -> str:
    """The address of this page with some arguments changed, at the start of its list unless told otherwise."""
    arguments = request.args.to_dict() | {"page": None} | changes
    return "?" + urlencode({name: value for name, value in arguments.items() if value is not None})
