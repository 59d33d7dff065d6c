"""Lists of documents worth a look, and why each has its label."""

from __future__ import annotations

import json
from collections import defaultdict
from typing import Any

import numpy as np
from flask import abort, render_template, request

from dpbd_backend.dashboard.editor import read_query
from dpbd_backend.dashboard.page import Page, Paging
from dpbd_backend.errors import DpbdError
from dpbd_backend.evidence import Demonstration
from dpbd_backend.rules import Or
from dpbd_backend.rules.wording import excerpt, marked

CLASSES_LISTED = 5
FAINT = 30  # a class this many times less likely than the best is not listed


def documents(page: Page) -> str:
    survey, condition, error, pending = page.survey, None, None, False
    lists = {
        "All": np.flatnonzero(survey.visible),
        "Conflicts": np.flatnonzero(survey.visible & survey.conflicted),
        "Uncovered": np.flatnonzero(survey.visible & (survey.vote_counts == 0)),
        "Likely mistakes": np.array(list(doubts := likely_mistakes(page)), dtype=int),
    }
    if query := request.args.get("query", "").strip():
        try:
            condition = read_query(page, query)[0]
            pending, matches = not survey.ready(condition), survey.matches(condition)
            lists = {name: found[np.isin(found, matches)] for name, found in lists.items()}
        except DpbdError as refusal:
            error = str(refusal)
    show = show if (show := request.args.get("show", "")) in lists else "All"
    paging = Paging(len(lists[show]))
    lines = page.lines(lists[show][paging.rows], condition)
    notes = {
        "Likely mistakes": doubts,
        "Conflicts": {line.index: _dispute(page, line.index) for line in lines},
    }
    shown = {"lines": lines, "notes": notes.get(show, {}), "error": error, "pending": pending}
    return render_template("documents.html", lists=lists, show=show, paging=paging, **shown)


def document(page: Page, index: int) -> str:
    view, survey = page.view, page.survey
    if index >= len(survey.visible) or not view.splits.live[index]:
        abort(404, "There is no such document. Its task may have been edited or deleted.")
    if not survey.visible[index]:
        return render_template("document.html", index=index, reserved=view.splits.names[index])
    text, rules = view.bench.corpus[index], list(survey.in_use)
    fired = [rules[column] for column in survey.votes.matrix[[index]].indices]
    answers = [a for a in view.replay.answers if a.demonstration and a.demonstration.index == index]
    return render_template(
        "document.html",
        index=index,
        task=page.project.ledger.task_of(index),
        text=marked(text, survey.matcher.spans(Or(tuple(rule.condition for rule in fired)), index)),
        fired=[(rule, excerpt(survey.matcher, rule.condition, index)) for rule in fired],
        answers=[
            (answer, _reasons(text, answer.demonstration)) for answer in answers if answer.demonstration
        ],
        line=page.lines(np.array([index]))[0],
        fields=json.loads(next(page.project.ledger.documents("fields", index, index + 1))[0]),
        **_models(page, index),
    )


def likely_mistakes(page: Page) -> dict[int, str]:
    """Labelled documents whose label is disputed, each with the reason, the most doubtful first.

    The end model has trained on these labels, so it disputes only the plainest slips.
    """
    survey, artefact, given = page.survey, page.view.artefact, defaultdict(set)
    for shown in page.view.replay.evidence.demonstrations:
        given[shown.index].add(shown.label)
    found, covered = [], artefact.fitted.votes.covered if artefact else None
    for index, labels in given.items():
        label, reasons, doubt = survey.people[index], [], 0.0
        if len(labels) > 1:
            reasons, doubt = [f"Annotators chose {' and '.join(sorted(labels))}."], 0.5
        opinions = {"The model says": artefact.fitted.probabilities[index]} if artefact else {}
        if artefact and covered is not None and covered[index]:
            opinions["The rules say"] = artefact.fitted.label_probabilities[index]
        for who, belief in opinions.items():
            if belief.max() > 2 * belief[label]:
                reasons.append(f"{who} {survey.classes[belief.argmax()]}.")
                doubt += belief.max() - belief[label]
        if reasons:
            found.append((-doubt, index, " ".join(reasons)))
    return {index: reason for _, index, reason in sorted(found)}


def _dispute(page: Page, index: int) -> str:
    votes = page.survey.votes
    labels = votes.rule_classes[votes.matrix.indices[slice(*votes.matrix.indptr[index : index + 2])]]
    counts = zip(*np.unique(labels, return_counts=True), strict=True)
    return "Votes: " + ", ".join(f"{count} for {page.survey.classes[label]}" for label, count in counts)


def _reasons(text: str, shown: Demonstration) -> dict[str, Any]:
    words = [text[span.start : span.end] for span in shown.spans]
    return {
        "highlights": [(said, span.concept) for said, span in zip(words, shown.spans, strict=True)],
        "links": [
            (words[link.source], "→" if link.directed else "↔", words[link.target]) for link in shown.links
        ],
    }


def _models(page: Page, index: int) -> dict[str, Any]:
    artefact, classes = page.view.artefact, page.survey.classes
    if artefact is None:
        return {}

    def likeliest(belief: np.ndarray) -> list[tuple[str, float]]:
        order = np.argsort(-belief, kind="stable")[:CLASSES_LISTED]
        return [(classes[n], float(belief[n])) for n in order if belief[n] >= belief.max() / FAINT]

    fitted = artefact.fitted
    end_model = likeliest(fitted.probabilities[index])
    return {
        "end_model": end_model,
        "label_model": likeliest(fitted.label_probabilities[index]) if fitted.votes.covered[index] else [],
        "features": artefact.model.strongest_features(page.view.bench.corpus[index], label=end_model[0][0]),
    }
