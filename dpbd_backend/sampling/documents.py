"""Which documents to ask about: uncertain ones that speak for many others and are quick to read."""

from __future__ import annotations

from collections.abc import Iterator

import numpy as np
from scipy.special import entr

from dpbd_backend.corpus.encoder import unit
from dpbd_backend.evidence import Evidence
from dpbd_backend.learning.examples import spread
from dpbd_backend.learning.linear import margins
from dpbd_backend.learning.trainer import Trained
from dpbd_backend.sampling.costs import Costs

SHORTLIST = 1_500
MOST_WEIGHED = 50_000  # documents that are weighed closely; a larger pool is first cut down to these
THRIFT = 0.9  # below one, because a longer document also teaches more
POOL = 2_500  # documents of the sample on which coverage is measured
DOUBT_POWER = 0.15
GAIN_POWER = 0.7
JITTER = 0.1
MOST_LABELS = 3_000
SHORTEST = 2  # percentile of length, below which being shorter earns nothing


def document_order(
    trained: Trained, probabilities: np.ndarray, evidence: Evidence, costs: Costs, seed: int
) -> Iterator[int]:
    """Every document that is still to be asked about, best first."""
    space, labelled = trained.space, sorted(set(evidence.labels()) - evidence.held_out)
    waiting = np.ones(len(space.corpus), bool)
    waiting[[*labelled, *evidence.skipped, *evidence.held_out]] = False
    if not waiting.any():
        return
    jitter = 1 + JITTER * np.random.default_rng(seed).random(len(waiting))
    words = np.maximum(space.corpus.words, np.percentile(space.corpus.words, SHORTEST))
    thrift = jitter * np.where(space.corpus.words > 0, 1, 1e-3) / costs.reading(words) ** THRIFT
    coverage = _Coverage(trained, np.array(labelled, np.intp)[spread(len(labelled), MOST_LABELS)])
    # Documents with embeddings come first, since only they can be compared.
    for group in (np.flatnonzero(waiting & space.placed), np.flatnonzero(waiting & ~space.placed)):
        if len(group) > MOST_WEIGHED:
            group = group[np.argsort(probabilities.max(axis=1)[group], kind="stable")]
        for start in range(0, len(group), MOST_WEIGHED):
            weighed = group[start : start + MOST_WEIGHED]
            gains = uncertainty(probabilities[weighed]) * thrift[weighed]
            order = np.argsort(-gains, kind="stable")
            for first in range(0, len(order), SHORTLIST):
                rows = order[first : first + SHORTLIST]
                rows = rows[np.argsort(weighed[rows])]
                yield from coverage.best_first(weighed[rows], gains[rows])


def uncertainty(probabilities: np.ndarray) -> np.ndarray:
    """Entropy, discounted where one class is clearly ahead: among many classes, both can hold."""
    return entr(probabilities).sum(axis=1) * (1 - margins(probabilities)) + 1e-9


class _Coverage:
    """How well the labelled documents stand for the pool.

    A document that would stand for many others which nothing yet stands for is worth most. That finds
    classes not yet seen, and passes over outliers and near-duplicates.
    """

    def __init__(self, trained: Trained, labelled: np.ndarray) -> None:
        self.space, rows = trained.space, spread(len(trained.sample), POOL)
        self.pool = unit(trained.sample.features.dense[rows])
        self.stakes = (1.001 - margins(trained.beliefs[rows])) ** DOUBT_POWER
        self.covered = self._likeness(labelled).max(axis=0, initial=0)

    def best_first(self, documents: np.ndarray, gains: np.ndarray) -> Iterator[int]:
        """`documents`, which must rise, in greedy order."""
        likeness = self._likeness(documents)

        def worth(rows: int | slice) -> np.ndarray:
            return (np.maximum(likeness[rows] - self.covered, 0) @ self.stakes + 1e-3) * gains[
                rows
            ] ** GAIN_POWER

        # Worth only falls, so a stale figure is a bound, and only the leader needs working out again.
        bounds = worth(slice(None))
        for _ in documents:
            fresh = set()
            while (best := int(bounds.argmax())) not in fresh:
                bounds[best] = worth(best)
                fresh.add(best)
            bounds[best], self.covered = -1, np.maximum(self.covered, likeness[best])
            yield int(documents[best])

    def _likeness(self, documents: np.ndarray) -> np.ndarray:
        cosines = unit(self.space.dense(documents)) @ self.pool.T
        return np.square(np.maximum(cosines, 0, out=cosines), out=cosines)
