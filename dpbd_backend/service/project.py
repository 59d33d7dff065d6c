"""One project in the running server: its ledger, and what is derived from it in memory."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

from dpbd_backend.corpus import Corpus, Shard
from dpbd_backend.errors import DpbdError
from dpbd_backend.learning.options import Options
from dpbd_backend.rules import Field, Rule
from dpbd_backend.service.artefact import Artefact
from dpbd_backend.service.functions import PREFIX, function_fields, function_rules
from dpbd_backend.service.helpers import Helpers
from dpbd_backend.service.ledger import Ledger
from dpbd_backend.service.record import Record
from dpbd_backend.service.replay import Replay
from dpbd_backend.service.splits import Splits
from dpbd_backend.service.store import timestamp
from dpbd_backend.studio.api import Studio
from dpbd_backend.workbench import Workbench


class NotReadyError(DpbdError):
    pass


class Problems(dict[str, str]):
    """What is wrong now, and the time and message of the last thing that was."""

    last: tuple[str, str] | None = None

    def __setitem__(self, activity: str, problem: str) -> None:
        super().__setitem__(activity, problem)
        self.last = timestamp(), problem


@dataclass(frozen=True)
class View:
    """A project at one revision. It can be read from any thread while the project moves on."""

    bench: Workbench  # holds the evidence, and the last fit if that suits the documents and classes
    replay: Replay
    splits: Splits
    artefact: Artefact | None  # the same last fit
    derived: dict[type, Any] = field(default_factory=dict)  # what readers work out from it, kept for the next


class StoredField(Sequence[Any]):
    """A field's values, read from the store only if a rule asks for them."""

    def __init__(self, ledger: Ledger, name: str, size: int) -> None:
        self._ledger, self._name, self._size = ledger, name, size

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, index: Any) -> Any:
        return json.loads(next(self._ledger.documents("fields", index, index + 1))[0]).get(self._name)

    def __iter__(self) -> Iterator[Any]:
        return (json.loads(row[0]).get(self._name) for row in self._ledger.documents("fields", 0, self._size))


class Project:
    def __init__(self, studio: Studio, ledger: Ledger, data_dir: Path, functions: str | None = None) -> None:
        self.studio, self.ledger, self.data_dir = studio, ledger, data_dir
        self.functions = functions  # the module of Python labelling functions
        self.answer_keys: dict[tuple[int, str], str] = {}  # theirs, by a shard's first document and key
        self.trained_on: View | None = None  # what the newest artefact of this run came from
        self.helpers = Helpers(studio, ledger)
        self.corpus: Corpus | None = None
        self.artefact: Artefact | None = None
        self.queued_revision = -1  # of the artefact that Label Studio's queue reflects
        self.problems = Problems()  # by activity, until it next succeeds
        self.changed = threading.Event()  # wakes the training loop
        self._lock = threading.RLock()
        self._bench: tuple[Any, Workbench] | None = None
        self._splits: tuple[Any, Splits] | None = None
        self._view: tuple[Any, View] | None = None
        self._fields: dict[tuple[str, int], list[Any]] = {}
        self._function_rules: list[Rule] = []

    @property
    def record(self) -> Record:
        return self.ledger.record

    @property
    def id(self) -> int:
        """The id that people know it by: that of the Label Studio project in which they annotate."""
        return self.record.own.id

    @property
    def cache_dir(self) -> Path:
        return self.data_dir / "cache"

    def use_shards(self, shards: Sequence[Shard]) -> None:
        size = sum(map(len, shards))
        fields = {name: StoredField(self.ledger, name, size) for name in self.record.field_names}
        answers = function_fields(self.cache_dir, shards, self._answer_keys(shards))
        corpus = Corpus(shards, self.record.language, fields | answers, self.cache_dir) if shards else None
        with self._lock:
            self.corpus, self._function_rules = corpus, function_rules(answers)

    def shards_without_answers(self) -> list[int]:
        """The shards that the labelling functions have yet to read."""
        corpus = self.corpus
        keys = self._answer_keys(corpus.shards) if corpus and self.functions else []
        return [number for number, key in enumerate(keys) if key is None]

    def view(self) -> View:
        with self._lock:
            corpus, record, artefact = self.corpus, self.record, self.artefact
            if corpus is None:
                cause = self.problems.get("training") or "It has no documents yet, or they are being indexed."
                raise NotReadyError(f"Project {self.id} is not ready. {cause}")
            classes = list(record.layout.classes)
            if artefact and (artefact.classes, len(artefact.fitted.probabilities)) != (classes, len(corpus)):
                artefact = None
            key: Any = (corpus, classes, record.options)
            if self._bench is None or self._bench[0] != key:
                self._bench = (
                    key,
                    Workbench(corpus, classes, options=Options(**record.options), background=True),
                )
            key = (corpus, self.ledger.tasks_version, record.evaluation_share)
            if self._splits is None or self._splits[0] != key:
                self._splits = key, Splits.read(self.ledger, len(corpus))
            key = (self._bench[1], self._splits[0], self.ledger.revision, artefact)
            if self._view is None or self._view[0] != key:
                bench, splits = copy(self._bench[1]), self._splits[1]
                replay = Replay(self.ledger, bench.matcher, splits, self._function_rules)
                bench.evidence, bench.fitted = replay.evidence, artefact.fitted if artefact else None
                self._view = key, View(bench, replay, splits, artefact)
            return self._view[1]

    def described(self, view: View) -> dict[str, Any]:
        """What a worker needs to build the same Workbench."""
        corpus = view.bench.corpus
        parts = (
            part for judgement in view.replay.evidence.judgements for part in judgement.rule.condition.walk()
        )
        names = sorted({part.name for part in parts if isinstance(part, Field)} & corpus.fields.keys())
        wanted = [(name, len(corpus)) for name in names if not name.startswith(PREFIX)]
        self._fields = fields = {key: self._fields.get(key) or list(corpus.fields[key[0]]) for key in wanted}
        return {
            "shards": [shard.key for shard in corpus.shards],
            "language": corpus.language,
            "fields": {name: values for (name, _), values in fields.items()},
            "answers": self._answer_keys(corpus.shards),
            "classes": view.bench.classes,
            "options": self.record.options,
        }

    def _answer_keys(self, shards: Sequence[Shard]) -> list[str | None]:
        firsts = accumulate(map(len, shards), initial=0)
        return [
            self.answer_keys.get((first, shard.key)) for shard, first in zip(shards, firsts, strict=False)
        ]
