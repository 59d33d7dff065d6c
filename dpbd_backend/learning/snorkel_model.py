"""Snorkel's label model (Ratner et al. 2019) behind our interface. Needs the `snorkel` extra."""

from __future__ import annotations

from typing import Self

import numpy as np
from snorkel.labeling.model import LabelModel

from dpbd_backend.learning.votes import Votes

ABSTAIN = -1
FEWEST_RULES = 3  # Snorkel refuses fewer


class SnorkelModel:
    """Labels give only the class balance, and weights only leave out rules of weight zero."""

    def fit(
        self,
        votes: Votes,
        labels: dict[int, int],
        weights: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> Self:
        pool, _, answers = votes.training(labels, rows)
        self.used_ = pool.match_counts > 0
        if weights is not None:
            self.used_ &= np.asarray(weights) > 0
        counts = np.bincount(answers, minlength=votes.class_count) + 1
        self.balance_ = counts / counts.sum()
        self.model_ = None
        self.precisions_ = np.full(votes.rule_count, 1 / votes.class_count)
        if self.used_.any():
            self.model_ = LabelModel(cardinality=votes.class_count, verbose=False)
            self.model_.fit(self._dense(pool), class_balance=self.balance_, seed=0, progress_bar=False)
            with np.errstate(invalid="ignore", divide="ignore"):  # the silent rules have no coverage
                self.precisions_[self.used_] = self.model_.get_weights()[: self.used_.sum()]
        return self

    def predict_proba(self, votes: Votes) -> np.ndarray:
        if self.model_ is None or not votes.document_count:
            return np.tile(self.balance_.astype(np.float32), (votes.document_count, 1))
        return self.model_.predict_proba(self._dense(votes)).astype(np.float32)

    def _dense(self, votes: Votes) -> np.ndarray:
        matrix = snorkel_matrix(votes)[:, self.used_]
        silent_rules = max(0, FEWEST_RULES - matrix.shape[1])
        return np.pad(matrix, ((0, 0), (0, silent_rules)), constant_values=ABSTAIN)


def snorkel_matrix(votes: Votes) -> np.ndarray:
    """(documents, rules) the class voted for, or `ABSTAIN`."""
    return np.where(votes.matrix.toarray() > 0, votes.rule_classes, ABSTAIN)
