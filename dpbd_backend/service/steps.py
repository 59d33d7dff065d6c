"""What each model said of the dev or audit rows, so that any two can be compared on the same labels.

Predictions are kept rather than scores: an audit label that comes later then measures every earlier model.
Test rows are never kept here.
"""

from __future__ import annotations

import base64
import json
import zlib
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpbd_backend.learning.metrics import FEWEST_ROWS, Figure, Z, macro_scores, proportion
from dpbd_backend.service.artefact import Artefact
from dpbd_backend.service.ledger import Ledger
from dpbd_backend.service.project import View
from dpbd_backend.service.store import timestamp

END_MODEL, LABEL_MODEL, LABELS_ONLY = "end_model", "label_model", "labels_only"
NO_VOTE = -1
Gold = Mapping[int, int]  # document -> class number


@dataclass(frozen=True, eq=False)
class Step:
    revision: int
    made_at: str
    classes: int  # a checksum of their names, since predictions are class numbers
    seconds: float  # of annotation that trained it
    label_seconds: float  # the part spent on documents, not on rules
    answers: int
    answered_until: str
    last_edit: int
    undone: list[int]
    coverage: float
    packed: dict[str, str]

    @cached_property
    def documents(self) -> list[int]:
        return np.cumsum(_unpacked(self.packed["documents"])).tolist()

    def predictions(self, model: str, gold: Gold) -> dict[int, int]:
        """A model's class for those of these documents that it spoke of."""
        if model not in self.packed:
            return {}
        said = zip(self.documents, _unpacked(self.packed[model]).tolist(), strict=True)
        return {index: label for index, label in said if label != NO_VOTE and index in gold}

    def accuracy(self, model: str, gold: Gold) -> Figure:
        said = self.predictions(model, gold)
        return proportion(sum(gold[index] == label for index, label in said.items()), len(said))

    def scores(self, model: str, gold: Gold, class_count: int) -> dict[str, Figure]:
        confusion = np.zeros((class_count, class_count), dtype=int)
        for index, label in self.predictions(model, gold).items():
            confusion[gold[index], label] += 1
        return {"accuracy": self.accuracy(model, gold), **vars(macro_scores(confusion))}


def gain(before: Step, after: Step, gold: Gold) -> Figure:
    """The change in the end model's accuracy on the same rows, with Agresti and Min's (2005) interval."""
    old, new = before.predictions(END_MODEL, gold), after.predictions(END_MODEL, gold)
    changes = [(new[index] == gold[index]) - (old[index] == gold[index]) for index in old.keys() & new.keys()]
    if (size := len(changes)) < FEWEST_ROWS:
        return Figure(None, size)
    won, lost = ((changes.count(change) + 0.5) / (size + 2) for change in (1, -1))
    reach = Z * ((won + lost - (won - lost) ** 2) / (size + 2)) ** 0.5
    return Figure(sum(changes) / size, size, max(-1, won - lost - reach), min(1, won - lost + reach))


def tracked_documents(view: View) -> list[int]:
    return sorted(view.splits.gold.get("dev", view.splits.audit))


def record_step(ledger: Ledger, view: View, artefact: Artefact) -> None:
    """`view` is the one that the artefact was trained on."""
    fitted, replay, documents = artefact.fitted, view.replay, tracked_documents(view)
    covered, live = fitted.votes.covered, view.splits.live
    held_out = replay.evidence.held_out
    answers = [a for a in replay.answers if not (a.demonstration and a.demonstration.index in held_out)]
    by_rules = np.where(covered[documents], fitted.label_probabilities[documents].argmax(axis=1), NO_VOTE)
    found = {
        "classes": _checksum(artefact.classes),
        "seconds": sum(answer.seconds or 0 for answer in answers),
        "label_seconds": sum(answer.seconds or 0 for answer in answers if answer.demonstration),
        "answers": len(answers),
        "answered_until": max((answer.made_at for answer in answers), default=""),
        "last_edit": max((edit.id for edit in replay.edits), default=0),
        "undone": [edit.id for edit in replay.edits if edit.undone_by is not None],
        "coverage": float(covered[live].mean()) if live.any() else 0.0,
        "packed": {
            "documents": _packed(np.diff(documents, prepend=0)),
            END_MODEL: _packed(fitted.probabilities[documents].argmax(axis=1)),
            LABEL_MODEL: _packed(by_rules),
        },
    }
    ledger.write(
        "INSERT OR REPLACE INTO steps VALUES (?, ?, ?, ?)", artefact.revision, timestamp(), json.dumps(found)
    )


def record_labels_only(ledger: Ledger, revision: int, predictions: list[int]) -> None:
    ledger.write(
        "UPDATE steps SET figures = json_set(figures, ?3, ?4) WHERE project = ?1 AND revision = ?2",
        revision,
        f"$.packed.{LABELS_ONLY}",
        _packed(np.array(predictions)),
    )


def read_steps(ledger: Ledger, classes: list[str]) -> list[Step]:
    """Oldest first, leaving out those of models with other classes."""
    rows = ledger.rows("SELECT revision, made_at, figures FROM steps WHERE project = ? ORDER BY revision")
    steps = (Step(revision, made_at, **json.loads(found)) for revision, made_at, found in rows)
    checksum = _checksum(classes)
    return [step for step in steps if step.classes == checksum]


def _checksum(classes: list[str]) -> int:
    return zlib.crc32(json.dumps(classes).encode())


def _packed(numbers: np.ndarray) -> str:
    return base64.b64encode(zlib.compress(numbers.astype("<i4").tobytes())).decode()


def _unpacked(text: str) -> np.ndarray:
    return np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype="<i4")
