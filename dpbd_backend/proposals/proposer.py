"""Rates every unasked rule, and fills screens with varied ones."""

from __future__ import annotations

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from scipy.special import logit

from dpbd_backend.evidence import Evidence
from dpbd_backend.learning.linear import margins
from dpbd_backend.learning.trainer import Trained
from dpbd_backend.proposals import modes
from dpbd_backend.proposals.catalogue import Catalogue, Entries, words_of
from dpbd_backend.proposals.usefulness import Described, Usefulness
from dpbd_backend.rules import Candidate, Condition, Rule, Similar

RULES_A_SCREEN = 8
SHORTLIST = 1_500
PRIOR_MATCHES = 3
SAME_MATCHES = 0.7  # the overlap at which one rule restates another
BLAND = 0.1
MOST_JUDGED = 1_000  # the newest, to learn from


@dataclass(frozen=True, eq=False)
class Rated:
    """Each condition with the class that it suits best."""

    entries: Entries
    rules: Described
    precisions: np.ndarray
    coverage: np.ndarray  # matches in the sample


class Proposer:
    """For one trained model and one state of the evidence."""

    def __init__(
        self, catalogue: Catalogue, trained: Trained, evidence: Evidence, mode: str, seed: int
    ) -> None:
        self.catalogue, self.trained, self.evidence, self.mode = catalogue, trained, evidence, mode
        self.classes, self.standings = trained.classes, evidence.standings()
        sample = catalogue.space.sample
        # Held-out documents keep their columns, with no belief in any class, and so count for nothing.
        self._training = np.isin(sample.documents, trained.sample.documents).astype(np.float32)
        self._beliefs = np.zeros((len(sample), len(self.classes)), np.float32)
        self._beliefs[self._training > 0] = trained.beliefs
        self._shares = (self._beliefs.sum(axis=0) + 1) / (self._training.sum() + len(self.classes))
        leanings = catalogue.word_vectors @ trained.weights.dense
        self._leanings = leanings / (np.sqrt((leanings**2).sum() / max(leanings.size, 1)) + 1e-6)

        judged = list(self.standings)
        self._judged = self._rate(catalogue.describe([rule.condition for rule in judged]), judged)
        self._accepted = np.array([self.standings[rule].accepted for rule in judged], dtype=bool)
        useful = np.array([self.standings[rule].usefulness for rule in judged])
        weights = np.array([self.standings[rule].weight for rule in judged])
        weights[:-MOST_JUDGED] = 0
        usefulness = Usefulness(len(self.classes), seed).fit(self._judged.rules, useful, weights)
        self._parts = [self._rate(catalogue.fixed), self._rate(catalogue.changing())]
        self.conditions = [condition for part in self._parts for condition in part.entries.conditions]
        self.mu, self.sigma = np.hstack([usefulness.predict(part.rules) for part in self._parts])
        self.labels = np.concatenate([part.rules.classes for part in self._parts])
        self.coverage = np.concatenate([part.coverage for part in self._parts])

    def unseen(self) -> dict[Rule, float]:
        """The unasked rules that the mode uses, and the trust in each. None restates a refused rule."""
        rows = modes.unseen_in_use(self.mode, self.mu, self.coverage, self.labels)
        matches, refused = self._matches(rows), self._judged.entries.matches[np.flatnonzero(~self._accepted)]
        rows = rows[~_restating(matches, refused)]
        rules = {self._rule(row): float(2 * self.mu[row] - 1) for row in rows.tolist() if self._usable(row)}
        return {rule: trust for rule, trust in rules.items() if rule not in self.standings}

    def priorities(self, opaque_cost: float = 1.0) -> np.ndarray:
        """`opaque_cost` is how many times longer a verdict takes when matches must be read."""
        votes = self._judged.entries.matches[np.flatnonzero(self._accepted)].sum(axis=0)
        doubt = (self._training * (1 - margins(self._beliefs)) * 0.5**votes).astype(np.float32)
        doubts = np.concatenate([part.entries.matches @ doubt for part in self._parts])
        opaque = np.concatenate([part.entries.opaque for part in self._parts])
        ranks = modes.priorities(self.mode, self.mu, self.sigma, doubts) / np.where(opaque, opaque_cost, 1)
        # However a word such as "and" leans, a person can see no reason to trust it.
        ranks[np.concatenate([part.entries.bland for part in self._parts])] *= BLAND
        return ranks * (self.coverage >= self.catalogue.source.fewest_matches)

    def screens(self, priorities: np.ndarray, pending: Collection[Rule] = ()) -> Iterator[list[Candidate]]:
        """Screens without end, until nothing is left to ask. Each is grouped by class."""
        labels = {i: label for i, label in self.evidence.labels().items() if i not in self.evidence.held_out}
        hidden = np.array(sorted(self.evidence.held_out), dtype=np.int32)
        precisions = np.concatenate([part.precisions for part in self._parts])
        picks = self._picks(priorities, pending)
        while rows := [row for _, row in zip(range(RULES_A_SCREEN), picks, strict=False)]:
            rows.sort(key=lambda row: self.labels[row])
            yield [self._candidate(row, labels, precisions[row], hidden) for row in rows]

    def _picks(self, priorities: np.ndarray, pending: Collection[Rule]) -> Iterator[int]:
        """The best in turn, holding back classes that have many rules and rules like those just picked."""
        waiting = self.catalogue.describe([rule.condition for rule in pending])
        asked = sparse.vstack([self._judged.entries.matches, waiting.matches], format="csr")
        known = {_gist(condition) for condition in (*self._judged.entries.conditions, *waiting.conditions)}
        counts = 1.0 + np.bincount(self._judged.rules.classes, 0.3 + 0.7 * self._accepted, len(self.classes))
        order = np.argsort(-priorities / counts[self.labels], kind="stable")
        order = order[priorities[order] > 0]
        for first in range(0, len(order), SHORTLIST):
            rows = np.sort(order[first : first + SHORTLIST])
            matches, vectors, ranks = self._matches(rows), self._vectors(rows), priorities[rows]
            while ranks.any():
                best = int((ranks / counts[self.labels[rows]]).argmax())
                row, ranks[best], own = int(rows[best]), 0, matches[[best]]
                gist = _gist(self.conditions[row])
                if gist in known or not self._usable(row) or self._adds_nothing(own, asked, self.labels[row]):
                    continue
                known.add(gist)
                asked = sparse.vstack([asked, own], format="csr")
                counts[self.labels[row]] += 1
                ranks = ranks * (1.01 - np.clip(vectors @ vectors[best], 0, 1) ** 2)
                yield row

    def _adds_nothing(self, own: sparse.csr_array, asked: sparse.csr_array, label: int) -> bool:
        """Whether a rule restates one already asked, or lies within an accepted rule of its class."""
        column = own.toarray()[0] * self._training
        shared, size = asked @ column, column.sum()
        alike = shared >= SAME_MATCHES * (size + asked @ self._training - shared)
        within = self._accepted & (self._judged.rules.classes == label)
        return bool(alike.any() or (shared[: len(within)][within] >= 0.9 * size).any())

    def _rate(self, entries: Entries, rules: list[Rule] | None = None) -> Rated:
        """With `rules`, each condition keeps the class that its rule gives it."""
        coverage = entries.matches @ self._training
        expected = entries.matches @ self._beliefs + PRIOR_MATCHES * self._shares
        bars = modes.precision_bars(self._shares)
        if rules is None:
            classes = (expected / bars).argmax(axis=1)
        else:
            classes = np.array([self.classes.index(rule.label) for rule in rules], dtype=np.intp)
        precisions = expected[np.arange(len(entries)), classes] / (coverage + PRIOR_MATCHES)
        wording = entries.wording.tocoo()
        leanings = wording.data * self._leanings[wording.col, classes[wording.row]]
        traits = [
            np.ones(len(entries)),
            2 * (logit(np.clip(precisions, 0.02, 0.98)) - logit(np.minimum(bars, 0.97))[classes]),
            np.bincount(wording.row, leanings, len(entries)) - np.sqrt(2 * np.log(len(self.classes))),
            np.log((coverage + 1) / 20),
        ]
        return Rated(
            entries, Described(np.column_stack(traits), entries.vectors, classes), precisions, coverage
        )

    def _usable(self, row: int) -> bool:
        """A held-out document is not quoted in a rule, and a spelling that finds nothing is not offered."""
        matches = self.catalogue.source.matcher.documents(condition := self.conditions[row])
        if isinstance(condition, Similar):
            corpus = self.catalogue.space.corpus
            hidden = self.evidence.held_out.intersection(matches.tolist())
            return all(corpus[index].split() != condition.text.split() for index in hidden)
        return len(matches) >= self.coverage[row] / 2

    def _candidate(
        self, row: int, labels: Mapping[int, str], precision: float, hidden: np.ndarray
    ) -> Candidate:
        matches = self.catalogue.source.matcher.documents(self.conditions[row])
        return Candidate.describe(self._rule(row), matches, labels, precision, hidden=hidden)

    def _rule(self, row: int) -> Rule:
        return Rule(self.conditions[row], self.classes[self.labels[row]])

    def _split(self, rows: np.ndarray) -> list[tuple[Entries, np.ndarray]]:
        fixed, changing = (part.entries for part in self._parts)
        return [(fixed, rows[rows < len(fixed)]), (changing, rows[rows >= len(fixed)] - len(fixed))]

    def _matches(self, rows: np.ndarray) -> sparse.csr_array:
        stacked = sparse.vstack([entries.matches[own] for entries, own in self._split(rows)], format="csr")
        return stacked[np.argsort(np.argsort(rows >= len(self.catalogue.fixed), kind="stable"))]

    def _vectors(self, rows: np.ndarray) -> np.ndarray:
        """`rows` must rise."""
        return np.vstack([entries.vectors[own] for entries, own in self._split(rows)])


def _restating(matches: sparse.csr_array, others: sparse.csr_array) -> np.ndarray:
    """(rules,) whether each has nearly the same matches as one of the others."""
    shared = (matches @ others.T).tocoo()
    either = np.diff(matches.indptr)[shared.row] + np.diff(others.indptr)[shared.col] - shared.data
    return np.bincount(shared.row, shared.data >= SAME_MATCHES * either, matches.shape[0]) > 0


def _gist(condition: Condition) -> str:
    """The same for a word, its lemma rule and its opening rule, which a person would take for repeats."""
    return " ".join(words_of(condition)) or str(condition)
