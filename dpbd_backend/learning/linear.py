"""The two sides of a linear classifier: rows of features, and weights on them."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse


@dataclass(frozen=True, eq=False)
class Features:
    dense: np.ndarray  # (rows, dimensions) float32
    lexical: sparse.csr_array  # (rows, lexicon)

    @classmethod
    def stack(cls, many: Sequence[Features]) -> Features:
        lexical = sparse.vstack([part.lexical for part in many], format="csr")
        return cls(np.vstack([part.dense for part in many]), lexical)

    def __len__(self) -> int:
        return len(self.dense)

    def take(self, rows: np.ndarray) -> Features:
        return Features(self.dense[rows], self.lexical[rows])


@dataclass(frozen=True, eq=False)
class Weights:
    dense: np.ndarray  # (dimensions, classes)
    lexical: np.ndarray  # (lexicon, classes)
    bias: np.ndarray  # (classes,)

    def scores(self, features: Features) -> np.ndarray:
        return features.dense @ self.dense + features.lexical @ self.lexical + self.bias

    def times(self, factor: float) -> Weights:
        return Weights(*(part * np.float32(factor) for part in (self.dense, self.lexical, self.bias)))


def softmax(scores: np.ndarray) -> np.ndarray:
    """Probabilities by row. No share is so small that arithmetic on it turns slow or its log infinite."""
    # NumPy reduces short rows slowly, so with few classes the work is done column by column.
    scores = np.asfortranarray(scores) if scores.shape[1] < 32 else scores
    shares = scores - scores.max(axis=1, keepdims=True)
    np.exp(np.maximum(shares, -30, out=shares), out=shares)
    shares /= shares.sum(axis=1, keepdims=True)
    return shares


def margins(values: np.ndarray) -> np.ndarray:
    """(rows,) how far each row's largest value is above its second."""
    rest, rows = np.array(values, order="C"), np.arange(len(values))
    first = rest.argmax(axis=1)
    rest[rows, first] = -np.inf
    return values[rows, first] - rest[rows, rest.argmax(axis=1)]


def averaging(matches: sparse.csr_array) -> sparse.csr_array:
    """Rows scaled to sum to one, so that a product with them takes means."""
    shares = 1 / np.maximum(matches.sum(axis=1), 1e-9)
    values = matches.data * np.repeat(shares, np.diff(matches.indptr)).astype(np.float32)
    return sparse.csr_array((values, matches.indices, matches.indptr), shape=matches.shape)
