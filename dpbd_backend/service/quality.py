"""Quality figures, measured only on documents that were drawn at random and trained nothing."""

from __future__ import annotations

from dataclasses import asdict
from typing import Any

import numpy as np

from dpbd_backend.learning.metrics import evaluate
from dpbd_backend.service.project import Project, View


def evaluation_rows(project: Project, view: View) -> dict[str, dict[int, str]]:
    """The documents to measure on, with their true classes: "dev" and "test", or else "audit"."""
    rows = view.splits.gold
    if not rows:
        # Only as far as the stream has asked: labels on the rest were somebody's choice, not a random one.
        query = "SELECT position FROM queue q JOIN tasks t ON (t.project, t.side, t.id) = (q.project, 'own', q.task)"
        asked = {row[0] for row in project.ledger.rows(f"{query} WHERE q.project = ?")}
        reach = max((rank for rank, index in enumerate(view.splits.audit, 1) if index in asked), default=0)
        labels = view.replay.evaluation.labels()
        rows = {"audit": {index: labels[index] for index in view.splits.audit[:reach] if index in labels}}
    return {
        split: {index: label for index, label in gold.items() if label in view.bench.classes}
        for split, gold in rows.items()
    }


def steering_rows(project: Project, view: View) -> tuple[str, dict[int, int]]:
    """The split whose figures people may watch as they work, and its class numbers. It is never "test"."""
    rows = evaluation_rows(project, view)
    split, numbers = (
        "dev" if "dev" in rows else "audit",
        {name: n for n, name in enumerate(view.bench.classes)},
    )
    return split, {index: numbers[label] for index, label in rows[split].items()}


def figures(project: Project, view: View, split: str | None = None) -> dict[str, Any] | None:
    """How good the newest model is, by default on the rows to report.

    The label model is measured on the documents that its rules cover.
    """
    if view.artefact is None:
        return None
    fitted, classes = view.artefact.fitted, view.bench.classes
    rows = evaluation_rows(project, view)
    split = split or ("test" if "test" in rows else "audit")
    indices = np.array(list(rows[split]), dtype=int)
    gold = np.array([classes.index(label) for label in rows[split].values()], dtype=int)
    covered = fitted.votes.covered
    return {
        "measured_on": split,
        "coverage": float(covered[view.splits.live].mean()) if view.splits.live.any() else 0.0,
        "label_model": asdict(
            evaluate(gold[covered[indices]], fitted.label_probabilities[indices[covered[indices]]])
        ),
        "end_model": asdict(evaluate(gold, fitted.probabilities[indices])),
    }
