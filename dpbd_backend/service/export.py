"""A label for every document."""

from __future__ import annotations

import io
import json
import zipfile

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from dpbd_backend.errors import DpbdError
from dpbd_backend.learning.votes import Votes
from dpbd_backend.rules import Rule
from dpbd_backend.service.artefact import Artefact
from dpbd_backend.service.project import NotReadyError, Project, View
from dpbd_backend.studio.layout import PART_SEPARATOR
from dpbd_backend.studio.queue import LABELS_VERSION
from dpbd_backend.studio.results import choices_result

RULE_SEPARATOR = " | "


def trained(view: View) -> Artefact:
    if view.artefact is None:
        raise NotReadyError("There is no model for these documents yet. Try again once it has trained.")
    return view.artefact


def labels_table(project: Project, threshold: float = 0.0) -> pa.Table:
    """One row for each live document. A person's label always wins; a model's is left empty below `threshold`."""
    if not 0 <= threshold <= 1:
        raise DpbdError(f"The threshold is {threshold}. Give a probability from 0 to 1, such as 0.9.")
    view = project.view()
    fitted, classes, size = trained(view).fitted, view.bench.classes, len(view.bench.corpus)
    by_person, probabilities = np.zeros(size, dtype=bool), fitted.probabilities.copy()
    for index, label in view.replay.labels().items():
        by_person[index], probabilities[index] = True, np.eye(len(classes))[classes.index(label)]
    best, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    covered, by_rules = fitted.votes.covered, fitted.label_probabilities.argmax(axis=1)
    names = pa.array(classes, pa.large_string())
    unsure = confidence < threshold
    source = np.where(by_person, 0, np.where(covered & (by_rules == best), 1, 2))

    def class_names(numbers: np.ndarray, empty: np.ndarray | None = None) -> pa.Array:
        return names.take(pa.array(numbers, mask=empty))

    columns = _identities(project, size) | {
        "label": class_names(best, unsure),
        "confidence": confidence,
        "source": pa.array(["person", "rules", "model"]).take(pa.array(source, mask=unsure)),
        **{f"p_{name}": probabilities[:, number] for number, name in enumerate(classes)},
        "label_model": class_names(by_rules, ~covered),
        "label_model_confidence": pa.array(fitted.label_probabilities.max(axis=1), mask=~covered),
        "end_model": class_names(fitted.probabilities.argmax(axis=1)),
        "end_model_confidence": fitted.probabilities.max(axis=1),
        "rules": _fired(fitted.rules, fitted.seen, fitted.votes),
        "split": view.splits.names,
    }
    # An edited task keeps its place.
    return pa.table(columns).filter(view.splits.live).sort_by("task")


def as_parquet(table: pa.Table) -> bytes:
    pq.write_table(table, buffer := io.BytesIO())
    return buffer.getvalue()


def model_archive(project: Project) -> bytes:
    """The model's folder, zipped."""
    folder, buffer = trained(project.view()).folder / "model", io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for path in sorted(folder.iterdir()):
            archive.write(path, path.name)
    return buffer.getvalue()


def class_prediction(project: Project, view: View, index: int) -> dict | None:
    """The model's answer for one document, as a Label Studio prediction. Evaluation rows get no suggestion."""
    if view.artefact is None or index >= len(view.bench.corpus) or view.splits.names[index] == "audit":
        return None
    layout, probabilities = project.record.layout, view.artefact.fitted.probabilities[index]
    result = choices_result(layout.label, layout, [view.bench.classes[probabilities.argmax()]])
    return {"model_version": LABELS_VERSION, "score": min(1.0, float(probabilities.max())), "result": result}


def _identities(project: Project, size: int) -> dict[str, pa.Array]:
    """Each document's task and text, and its id: the task's `id` field if it has one, else the task's number."""
    tasks = np.zeros(size, dtype=np.int64)
    query = "SELECT position, coalesce(source, id) FROM tasks WHERE project = ? AND position < ?"
    for position, task in project.ledger.rows(query, size):
        tasks[position] = task
    ids, texts = [], []
    for task, (given, parts) in zip(
        tasks.tolist(), project.ledger.documents("json_extract(fields, '$.id'), parts", 0, size), strict=True
    ):
        ids.append(str(task) if given is None else given)
        texts.append(PART_SEPARATOR.join(json.loads(parts)))
    return {
        "id": pa.array(ids, pa.large_string()),
        "task": pa.array(tasks),
        "text": pa.array(texts, pa.large_string()),
    }


def _fired(rules: list[Rule], seen: np.ndarray, votes: Votes) -> pa.Array:
    named = [str(rule) + ("" if known else " (unreviewed)") for rule, known in zip(rules, seen, strict=True)]
    each = pa.array(named, pa.large_string()).take(votes.matrix.indices)
    lists = pa.LargeListArray.from_arrays(votes.matrix.indptr.astype(np.int64), each)
    return pc.binary_join(lists, pa.scalar(RULE_SEPARATOR, pa.large_string()))
