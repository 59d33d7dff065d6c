"""How good are the labels, and can we stop?"""

from __future__ import annotations

from collections import Counter
from typing import Any

import numpy as np
from flask import render_template, request

from dpbd_backend.dashboard.charts import Chart, Series
from dpbd_backend.dashboard.formats import percent
from dpbd_backend.dashboard.page import Page
from dpbd_backend.dashboard.progress import learning_curve, trend
from dpbd_backend.learning.metrics import Evaluation
from dpbd_backend.service.quality import figures, steering_rows
from dpbd_backend.service.steps import END_MODEL, LABEL_MODEL, gain, read_steps

MODELS = {END_MODEL: "End model", LABEL_MODEL: "Label model"}
CONFUSIONS_LISTED = 10


def overview(page: Page) -> str:
    project, view, classes = page.project, page.view, page.view.bench.classes
    split, gold = steering_rows(project, view)
    if view.artefact is None or (found := figures(project, view, split)) is None:
        return render_template("problem.html", waiting=True, message="The first model is being trained.")
    steps = [step for step in read_steps(project.ledger, classes) if step.revision <= view.artefact.revision]
    measured = {model: Evaluation.from_dict(found[model]) for model in MODELS}
    before = steps[-2] if len(steps) > 1 else None
    model = LABEL_MODEL if request.args.get("model") == LABEL_MODEL else END_MODEL
    return render_template(
        "overview.html",
        models=MODELS,
        model=model,
        split=split,
        rows=len(gold),
        measured=measured,
        reported=(figures(project, view) or {})[END_MODEL],
        coverage=found["coverage"],
        before=before,
        earlier={name: before.scores(name, gold, len(classes)) for name in MODELS} if before else {},
        gain=before and gain(before, steps[-1], gold),
        trend=trend(steps, gold),
        curve=learning_curve(steps, gold),
        thresholds=_thresholds(measured[END_MODEL]),
        balance=_balance(page, view.artefact.fitted.probabilities),
        confusions=_confusions(measured[model]),
        seconds=sum(answer.seconds or 0 for answer in view.replay.answers),
    )


def pulse(page: Page) -> dict[str, str]:
    return {"pulse": page.pulse}


def _thresholds(evaluation: Evaluation) -> Chart:
    points = [
        (each.coverage.value, each.accuracy, f"Confidence {each.confidence:g} or more")
        for each in reversed(evaluation.thresholds)
        if each.coverage.value
    ]
    return Chart([Series.of("End model", points)], "Share of documents kept", percent)


def _balance(page: Page, probabilities: np.ndarray) -> list[dict[str, Any]]:
    survey = page.survey
    predicted = np.bincount(
        probabilities.argmax(axis=1)[page.view.splits.live], minlength=len(survey.classes)
    )
    labels = Counter(page.view.replay.evidence.labels().values())
    rules = Counter(rule.label for rule in survey.in_use)
    return [
        {"name": name, "share": count / max(survey.size, 1), "labels": labels[name], "rules": rules[name]}
        for name, count in zip(survey.classes, predicted.tolist(), strict=True)
    ]


def _confusions(evaluation: Evaluation) -> list[tuple[int, int, int]]:
    """The commonest mistakes: how many, the true class and the predicted one."""
    cells = [
        (count, true, predicted)
        for true, row in enumerate(evaluation.confusion)
        for predicted, count in enumerate(row)
        if count and true != predicted
    ]
    return sorted(cells, key=lambda cell: -cell[0])[:CONFUSIONS_LISTED]
