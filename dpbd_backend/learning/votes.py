"""Which rules match which documents. A rule votes for its one class or abstains."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Votes:
    matrix: sparse.csr_array  # (documents, rules) float32: one where the rule matches
    rule_classes: np.ndarray  # (rules,) the class each rule votes for
    class_count: int

    @classmethod
    def from_matches(
        cls,
        matches: Sequence[np.ndarray],
        rule_classes: Sequence[int] | np.ndarray,
        document_count: int,
        class_count: int,
    ) -> Votes:
        """`matches` holds a sorted array of document indices for each rule."""
        classes = np.asarray(rule_classes, dtype=np.intp)
        if len(classes) != len(matches):
            raise ValueError(f"{len(matches)} rules have {len(classes)} classes")
        if ((classes < 0) | (classes >= class_count)).any():
            raise ValueError(f"a rule's class is not among the {class_count} classes")
        documents = np.concatenate([np.empty(0, np.int32), *(np.asarray(m, np.int32) for m in matches)])
        # SciPy trusts these indices, and would write outside its arrays.
        if len(documents) and not 0 <= documents.min() <= documents.max() < document_count:
            raise ValueError(f"a match is not among the {document_count} documents")
        starts = np.cumsum([0, *map(len, matches)], dtype=np.int32)
        ones = np.ones(len(documents), np.float32)
        by_rule = sparse.csc_array((ones, documents, starts), shape=(document_count, len(classes)))
        return cls(by_rule.tocsr(), classes, class_count)

    @property
    def document_count(self) -> int:
        return self.matrix.shape[0]

    @property
    def rule_count(self) -> int:
        return self.matrix.shape[1]

    @property
    def covered(self) -> np.ndarray:
        """(documents,) whether any rule votes."""
        return np.diff(self.matrix.indptr) > 0

    @property
    def match_counts(self) -> np.ndarray:
        """(rules,) how many documents each rule matches."""
        return np.bincount(self.matrix.indices, minlength=self.rule_count)

    def take(self, rows: np.ndarray) -> Votes:
        """The votes on some documents, given by indices or a boolean mask."""
        return Votes(self.matrix[rows], self.rule_classes, self.class_count)

    def sample(self, size: int) -> Votes:
        """The votes on at most `size` covered documents, the same ones each time."""
        rows = np.flatnonzero(self.covered)
        if len(rows) > size:
            rows = np.sort(np.random.default_rng(0).choice(rows, size, replace=False))
        return self.take(rows)

    def tally(self, weights: np.ndarray | None = None) -> sparse.csr_array:
        """(documents, classes) the votes for each class, each counting its rule's weight."""
        values = np.ones(self.rule_count) if weights is None else weights
        rules = np.arange(self.rule_count + 1, dtype=np.int32)
        membership = sparse.csr_array(
            (np.asarray(values, np.float32), self.rule_classes.astype(np.int32), rules),
            shape=(self.rule_count, self.class_count),
        )
        return self.matrix @ membership

    def design(self) -> sparse.coo_array:
        """(classes * documents, rules) times a number for each rule, it sums them by class and document."""
        rules = self.matrix.indices
        documents = np.repeat(np.arange(self.document_count), np.diff(self.matrix.indptr))
        cells = (self.rule_classes * self.document_count).take(rules) + documents
        shape = (self.class_count * self.document_count, self.rule_count)
        return sparse.coo_array((self.matrix.data, (cells, rules)), shape)

    def training(self, labels: dict[int, int], rows: np.ndarray | None) -> tuple[Votes, Votes, np.ndarray]:
        """What may train: the votes on `rows`, the votes on those with a label, and their labels."""
        labelled = np.array(sorted(labels), dtype=np.intp)
        if rows is not None:
            labelled = labelled[rows[labelled]]
        answers = np.array([labels[index] for index in labelled.tolist()], dtype=np.intp)
        return self if rows is None or rows.all() else self.take(rows), self.take(labelled), answers

    def hits(self, answers: np.ndarray) -> np.ndarray:
        """(rules,) how many of each rule's votes agree with `answers`, one class a document."""
        rules = self.matrix.indices
        right = self.rule_classes[rules] == np.repeat(answers, np.diff(self.matrix.indptr))
        return np.bincount(rules[right], minlength=self.rule_count)

    def mean_support(self, probabilities: np.ndarray, default: float) -> np.ndarray:
        """(rules,) the mean probability of each rule's class over its matches; `default` with none."""
        documents, rules = self.matrix.tocoo().coords
        support = np.bincount(rules, probabilities[documents, self.rule_classes[rules]], self.rule_count)
        counts = self.match_counts
        return np.where(counts > 0, support / np.maximum(counts, 1), default)


def softmax_columns(scores: np.ndarray) -> np.ndarray:
    """(classes, documents) probabilities, in place: a million by 150 is too much to copy."""
    scores -= scores.max(axis=0)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=0)
    return scores
