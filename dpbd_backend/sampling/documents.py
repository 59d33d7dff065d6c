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
THRIFT = 0.7  # below one, because a longer document also teaches more
LABEL_NOISE = 0.3
JITTER = 0.1
MOST_LABELS = 3_000
SHORTEST = 2  # percentile of length, below which being shorter earns nothing
CLOSENESS = 1.0
REPRESENTING = 1.0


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
    worth = _Worth(trained, np.array(labelled, np.intp)[spread(len(labelled), MOST_LABELS)])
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
                yield from (int(weighed[rows[best]]) for best in worth.best_few(weighed[rows], gains[rows]))


def uncertainty(probabilities: np.ndarray) -> np.ndarray:
    """Entropy, discounted where one class is clearly ahead: among many classes, both can hold."""
    return entr(probabilities).sum(axis=1) * (1 - margins(probabilities)) ** CLOSENESS + 1e-9


class _Worth:
    """How much a label would lessen the variance of uncertain documents' scores (A-optimal design)."""

    def __init__(self, trained: Trained, labelled: np.ndarray) -> None:
        self.space, pool = trained.space, unit(trained.sample.features.dense)
        known = unit(self.space.dense(labelled))
        self.covariance = np.linalg.inv(
            np.eye(pool.shape[1], dtype=np.float32) + known.T @ known / LABEL_NOISE
        )
        doubtful = pool * np.sqrt(1 - margins(trained.beliefs))[:, None]
        self.at_stake = doubtful.T @ doubtful / max(len(pool), 1)

    def best_few(self, documents: np.ndarray, gains: np.ndarray) -> Iterator[int]:
        """Positions in `documents`, best first; each holds back those that are like it."""
        vectors = unit(self.space.dense(documents))
        moves = vectors @ self.covariance
        lessening = ((moves @ self.at_stake) * moves).sum(axis=1) / (
            (moves * vectors).sum(axis=1) + LABEL_NOISE
        )
        ranks = np.log(gains) + REPRESENTING * np.log(np.maximum(lessening, 0) + 1e-12)
        for _ in documents:
            yield (best := int(ranks.argmax()))
            ranks += np.log(1.001 - np.clip(vectors @ vectors[best], 0, 1))
            ranks[best] = -np.inf
