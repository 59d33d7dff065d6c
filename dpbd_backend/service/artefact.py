"""What a retrain leaves in the data folder. It is written once, under a new name, and can be deleted."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from dpbd_backend.corpus.folders import published, usable
from dpbd_backend.learning.fitted import Fitted
from dpbd_backend.learning.model import Model
from dpbd_backend.rules import Candidate, Rule
from dpbd_backend.sampling import Document, Question
from dpbd_backend.workbench import Workbench


@dataclass(frozen=True, eq=False)
class Artefact:
    folder: Path
    revision: int  # of the evidence that it came from
    classes: list[str]
    fitted: Fitted
    items: list[Document | Question]  # what to ask next
    unprepared: list[str]  # embedding blocks still to compute

    @cached_property
    def model(self) -> Model:
        return Model.load(self.folder / "model")

    @staticmethod
    def write(folder: Path, revision: int, bench: Workbench, items: Sequence[Document | Question]) -> None:
        plan = {
            "revision": revision,
            "classes": bench.classes,
            "items": [_item_to_json(item) for item in items],
            "unprepared": bench.unprepared(),
        }
        with published(folder) as draft:
            assert bench.fitted is not None
            bench.fitted.save(draft / "fitted")
            bench.model.save(draft / "model")
            (draft / "plan.json").write_text(json.dumps(plan))

    @classmethod
    def read(cls, folder: Path) -> Artefact | None:
        """None if it is missing or damaged, and so has to be made again."""
        if not usable(folder):
            return None
        plan = json.loads((folder / "plan.json").read_text())
        items = [_item_from_json(item) for item in plan["items"]]
        return cls(
            folder,
            plan["revision"],
            plan["classes"],
            Fitted.load(folder / "fitted"),
            items,
            plan["unprepared"],
        )


def _item_to_json(item: Document | Question) -> Any:
    if isinstance(item, Document):
        return {"index": int(item.index), "ask_why": bool(item.ask_why)}
    return [vars(candidate) | {"rule": str(candidate.rule)} for candidate in item.candidates]


def _item_from_json(data: Any) -> Document | Question:
    if isinstance(data, dict):
        return Document(**data)
    candidates = (Candidate(**each | {"rule": Rule.parse(each["rule"])}) for each in data)
    return Question([replace(candidate, examples=tuple(candidate.examples)) for candidate in candidates])
