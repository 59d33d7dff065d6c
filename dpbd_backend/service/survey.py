"""Figures for rules, to steer by. Test and audit rows give them neither labels nor examples."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from dpbd_backend.evidence import Standing
from dpbd_backend.learning.metrics import Figure, proportion
from dpbd_backend.learning.votes import Votes
from dpbd_backend.rules import Concept, Condition, Rule, Similar
from dpbd_backend.service.project import View

UNKNOWN = -1
DUPLICATE_OVERLAP = 0.9  # of the documents that either rule matches
FEWEST_MISTAKES = 3  # before a rule is called harmful


@dataclass(frozen=True)
class Record:
    """How a rule did on the labelled documents that it matches."""

    hits: int
    size: int

    @property
    def figure(self) -> Figure:
        return proportion(self.hits, self.size)


@dataclass(frozen=True)
class RuleFigures:
    matches: np.ndarray  # the live documents that it matches
    overlap: int  # of those, the ones that another rule in use matches
    conflict: int  # and the ones where a rule in use votes for another class
    dev: Record
    people: Record

    @property
    def harmful(self) -> bool:
        hits = self.dev.hits + self.people.hits
        mistakes = self.dev.size + self.people.size - hits
        return mistakes >= FEWEST_MISTAKES and mistakes > hits


class Survey:
    """The rules in use at one revision, and the labels that a person may look at."""

    def __init__(self, view: View, can_match: Callable[[View, Condition], bool]) -> None:
        self.view, self._can_match = view, can_match
        self.classes, evidence = view.bench.classes, view.replay.evidence
        self.matcher = view.bench.matcher.using(evidence.concepts)
        self.size = int(view.splits.live.sum())
        self.visible = view.splits.live & ((view.splits.names == "train") | (view.splits.names == "dev"))
        self.dev, self.people = (
            self._numbered(view.splits.gold.get("dev", {})),
            self._numbered(evidence.labels()),
        )
        self.known = np.where(self.dev != UNKNOWN, self.dev, self.people)
        self.standings: dict[Rule, Standing] = evidence.standings()
        fitted = view.artefact and view.artefact.fitted
        trained = list(zip(fitted.rules, fitted.seen, fitted.precisions, strict=True)) if fitted else []
        self.estimates = {rule: float(precision) for rule, _, precision in trained}
        # Matching these could load the encoder, so their matches are read from the model's votes.
        self._columns = {
            rule.condition: column
            for column, (rule, _, _) in enumerate(trained)
            if any(isinstance(part, Similar) for part in rule.condition.walk())
        }
        self.unreviewed = {rule for rule, seen, _ in trained if not seen and rule not in self.standings}
        accepted = [rule for rule, standing in self.standings.items() if standing.accepted]
        self.in_use = {rule: n for n, rule in enumerate([*accepted, *sorted(self.unreviewed, key=str)])}

    @classmethod
    def of(cls, view: View, can_match: Callable[[View, Condition], bool]) -> Survey:
        if cls not in view.derived:
            view.derived[cls] = cls(view, can_match)
        return view.derived[cls]

    def ready(self, condition: Condition) -> bool:
        """False while a worker embeds the text of a `similar(...)` that no model has used."""
        return condition in self._columns or self._can_match(self.view, condition)

    def matches(self, condition: Condition) -> np.ndarray:
        if self.view.artefact and condition in self._columns:
            found = self.view.artefact.fitted.votes.matrix[:, [self._columns[condition]]].tocsc().indices
        elif self.ready(condition):
            found = self.matcher.documents(condition)
        else:
            found = np.zeros(0, dtype=np.int32)
        return found[self.view.splits.live[found]]

    def figures(self, rule: Rule, replacing: Rule | None = None) -> RuleFigures:
        """Neither the rule itself nor one that it would replace counts towards overlap and conflict."""
        matches, label = self.matches(rule.condition), self.classes.index(rule.label)
        others = self.vote_counts[matches]
        agreeing = self._votes_for(label)[matches]
        for own in {rule, replacing} & self.in_use.keys():
            assert own is not None
            voted = np.isin(matches, self.matches(own.condition), kind="table") if own != rule else 1
            others, agreeing = others - voted, agreeing - voted * (own.label == rule.label)
        records = (
            Record(int((given == label).sum()), int((given != UNKNOWN).sum()))
            for given in (self.dev[matches], self.people[matches])
        )
        return RuleFigures(matches, int((others > 0).sum()), int((others > agreeing).sum()), *records)

    def warnings(self, rule: Rule, figures: RuleFigures) -> list[str]:
        concepts = self.view.replay.evidence.concepts
        found = [
            f"There is no concept {part} any more."
            for part in rule.condition.walk()
            if isinstance(part, Concept) and part.name not in concepts
        ]
        if not len(figures.matches):
            found.append("Matches nothing." if self.ready(rule.condition) else "Its matches are being found.")
        if figures.harmful:
            found.append("May do harm: it is wrong more often than right on labelled documents.")
        if twin := self._twins.get(rule):
            found.append(f"Duplicate: matches much the same documents as {twin}")
        return found

    def mistakes(self, rule: Rule, matches: np.ndarray) -> np.ndarray:
        known = self.known[matches]
        return matches[(known != UNKNOWN) & (known != self.classes.index(rule.label))]

    def shown(self, documents: np.ndarray) -> np.ndarray:
        return documents[self.visible[documents]]

    @cached_property
    def votes(self) -> Votes:
        """Those of the rules in use now, which the newest model may not yet have learnt from."""
        matches = [self.matches(rule.condition) for rule in self.in_use]
        labels = [self.classes.index(rule.label) for rule in self.in_use]
        return Votes.from_matches(matches, labels, len(self.visible), len(self.classes))

    @cached_property
    def vote_counts(self) -> np.ndarray:
        return np.diff(self.votes.matrix.indptr)

    @cached_property
    def conflicted(self) -> np.ndarray:
        """(documents,) whether rules vote for more than one class."""
        return np.bincount(self._tally.indices, minlength=len(self.visible)) > 1

    @cached_property
    def _tally(self) -> sparse.csc_array:
        return self.votes.tally().tocsc()

    def _votes_for(self, label: int) -> np.ndarray:
        counts, column = np.zeros(len(self.visible), np.int32), slice(*self._tally.indptr[label : label + 2])
        counts[self._tally.indices[column]] = self._tally.data[column]
        return counts

    @cached_property
    def _twins(self) -> dict[Rule, Rule]:
        """For a rule in use, an earlier one of the same class with much the same matches."""
        rules, sizes, labels = list(self.in_use), self.votes.match_counts, self.votes.rule_classes
        shared = (self.votes.matrix.T @ self.votes.matrix).tocoo()
        a, b = shared.coords
        alike = shared.data >= DUPLICATE_OVERLAP * (sizes[a] + sizes[b] - shared.data)
        keep = alike & (a > b) & (labels[a] == labels[b])
        return {rules[later]: rules[earlier] for later, earlier in zip(a[keep], b[keep], strict=True)}

    def _numbered(self, labels: dict[int, str]) -> np.ndarray:
        numbers = {name: number for number, name in enumerate(self.classes)}
        found = np.full(len(self.visible), UNKNOWN, dtype=np.int32)
        found[list(labels)] = [numbers.get(label, UNKNOWN) for label in labels.values()]
        return np.where(self.visible, found, UNKNOWN)
