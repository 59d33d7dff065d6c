"""Rules' precisions from their votes alone, by expectation maximisation (after Dawid and Skene 1979)."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from scipy.special import logit

from dpbd_backend.learning.overlap import Overlap
from dpbd_backend.learning.votes import Votes, softmax_columns

PRIOR_VOTES = 10  # how many observed votes an earlier estimate of a precision is worth
# Few, because on real text later rounds drift from the classes towards topics.
ROUNDS = 5
MOST_DOCUMENTS = 20_000
MOST_CELLS = 1_000_000  # documents times classes


class Agreement:
    """A document's votes are taken as draws from its class's distribution over the rules.

    Their number is not modelled, since it says more about the document's length than its class.
    """

    def __init__(self, overlap: Overlap) -> None:
        self.overlap = overlap

    def fit(self, votes: Votes, prior: np.ndarray) -> Agreement:
        """`prior` holds each rule's precision before any evidence."""
        votes = votes.sample(min(MOST_DOCUMENTS, MOST_CELLS // votes.class_count))
        self.rates_ = self.overlap.discount(votes).matrix.sum(axis=0)
        self.precisions_ = prior
        # A lone vote is right as often as its rule is, whatever the other rules are like.
        company = votes.take(np.flatnonzero(np.diff(votes.matrix.indptr) > 1))
        counts = votes.match_counts
        lone = counts - company.match_counts
        expected_hits = self._counter(company)
        for _ in range(ROUNDS):
            hits = expected_hits() + lone * self.precisions_
            self.precisions_ = (hits + PRIOR_VOTES * prior) / (counts + PRIOR_VOTES)
        return self

    def expected_hits(self, votes: Votes) -> np.ndarray:
        """(rules,) how many of each rule's votes are right, in expectation."""
        return self._counter(votes)()

    def _counter(self, votes: Votes) -> Callable[[], np.ndarray]:
        """A function giving the expected hits on these votes under the precisions of the moment."""
        worth = self.overlap.discount(votes)
        design, gather, chance = worth.design(), votes.design().T, 1 / votes.class_count
        # A class is as common among covered documents as among votes, which cancels one draw.
        draws = np.maximum(worth.matrix.sum(axis=1) - 1, 0)

        def count() -> np.ndarray:
            inside = self.rates_ * self.precisions_ / chance
            outside = self.rates_ * (1 - self.precisions_) / (1 - chance)
            # (classes,) how readily a document of each class draws votes
            totals = (
                outside.sum() + np.bincount(votes.rule_classes, inside - outside, votes.class_count) + 1e-9
            )
            scores = design @ (logit(self.precisions_) - logit(chance)).astype(np.float32)
            scores = scores.reshape(votes.class_count, -1)
            scores -= np.outer(np.log(totals / totals.mean()).astype(np.float32), draws)
            return np.atleast_1d(gather @ softmax_columns(scores).ravel())

        return count
