"""The default label model: each vote counts by its rule's estimated precision."""

from __future__ import annotations

from typing import Self

import numpy as np
from scipy.special import logit, softmax

from dpbd_backend.learning.votes import Votes


class WeightedVote:
    def fit(
        self,
        votes: Votes,
        labels: dict[int, int],
        weights: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> Self:
        _, labelled, answers = votes.training(labels, rows)
        self.precisions_ = (labelled.hits(answers) + 8.5) / (labelled.match_counts + 10)
        strengths = np.maximum(logit(self.precisions_) + np.log(max(votes.class_count - 1, 1)), 0)
        self.strengths_ = strengths if weights is None else strengths * weights
        return self

    def predict_proba(self, votes: Votes) -> np.ndarray:
        return softmax(votes.tally(self.strengths_).toarray(), axis=1)
