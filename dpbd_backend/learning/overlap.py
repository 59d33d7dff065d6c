"""Counting once what near-duplicate rules say twice."""

from __future__ import annotations

from dataclasses import dataclass, replace
from math import ceil

import numpy as np
from scipy import sparse

from dpbd_backend.learning.votes import Votes

LEAST_SIMILARITY = 0.3
# Comparing rules costs a step for each pair of votes on a document. Past this budget, documents are sampled.
FREE_PAIRS = 1_000_000
PAIRS_PER_VOTE = 4


@dataclass(frozen=True, eq=False)
class Overlap:
    """Ties each rule to the most similar earlier rule of its class, whose votes it may only repeat."""

    weights: np.ndarray  # (rules,) what a vote is worth before any discount
    parents: sparse.csr_array  # (rules, rules) one at [parent, rule]
    discounts: np.ndarray  # (rules,) the share of a vote that is lost where its parent votes too

    @classmethod
    def measure(cls, votes: Votes, weights: np.ndarray) -> Overlap:
        matrix = votes.matrix
        pairs = np.square(np.diff(matrix.indptr), dtype=float).sum()
        if (step := ceil(pairs / (FREE_PAIRS + PAIRS_PER_VOTE * matrix.nnz))) > 1:
            matrix = votes.sample(ceil(votes.covered.sum() / step)).matrix
        together = (matrix.T @ matrix).tocoo()
        parent, rule = together.coords
        sizes = together.diagonal()
        jaccard = together.data / (sizes[parent] + sizes[rule] - together.data)
        possible = (parent < rule) & (votes.rule_classes[parent] == votes.rule_classes[rule])
        ties = np.flatnonzero(possible & (jaccard >= LEAST_SIMILARITY) & (weights[parent] > 0))
        ties = ties[np.lexsort((-weights[parent[ties]], -jaccard[ties]))]
        ties = ties[np.unique(rule[ties], return_index=True)[1]]
        discounts = np.zeros(votes.rule_count, np.float32)
        # Squared, so that rules which merely share a topic keep nearly all their say.
        discounts[rule[ties]] = jaccard[ties] ** 2
        ones = np.ones(len(ties), np.float32)
        return cls(weights, sparse.csr_array((ones, (parent[ties], rule[ties])), together.shape), discounts)

    def discount(self, votes: Votes) -> Votes:
        """The same votes, each holding what it is worth in place of a one."""
        if not self.parents.nnz and (self.weights == 1).all():
            return votes
        matrix = votes.matrix.copy()
        matrix.data *= self.weights.take(matrix.indices)
        if self.parents.nnz:
            repeated = matrix.minimum((matrix @ self.parents).sorted_indices())
            repeated.data *= self.discounts[repeated.indices]
            matrix = matrix - repeated
        return replace(votes, matrix=matrix)
