"""The working sample: the bounded part of the pool that self-training and proposals read."""

from __future__ import annotations

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy import sparse

from dpbd_backend.corpus.encoder import unit
from dpbd_backend.learning.linear import Features

NEIGHBOURS = 10
ROWS_AT_ONCE = 500


@dataclass(frozen=True, eq=False)
class Sample:
    documents: np.ndarray  # rising indices in the corpus
    features: Features
    graph: sparse.csr_array  # joins each document with its nearest neighbours

    @classmethod
    def of(cls, documents: np.ndarray, features: Features) -> Sample:
        size, vectors = len(documents), unit(features.dense)
        count = min(NEIGHBOURS + 1, size)  # a document is its own nearest
        nearest: list[np.ndarray] = [np.zeros((0, count), np.intp)]
        for first in range(0, size, ROWS_AT_ONCE):
            cosines = vectors[first : first + ROWS_AT_ONCE] @ vectors.T
            nearest.append(np.argpartition(cosines, -count, axis=1)[:, -count:].copy())
        links = np.ones(size * count, np.float32), np.vstack(nearest).ravel(), np.arange(size + 1) * count
        graph = sparse.csr_array(links, shape=(size, size))
        return cls(documents, features, sparse.csr_array(graph + graph.T))

    def __len__(self) -> int:
        return len(self.documents)

    def without(self, documents: Collection[int]) -> Sample:
        kept = np.flatnonzero(~np.isin(self.documents, list(documents)))
        if len(kept) == len(self):
            return self
        return Sample(self.documents[kept], self.features.take(kept), self.graph[kept][:, kept])

    def among(self, matches: Sequence[np.ndarray]) -> sparse.csr_array:
        """(len(matches), sample) ones, for each sorted array of corpus indices."""
        rows = [self._rows[found[: np.searchsorted(found, len(self._rows))]] for found in matches]
        rows = [row[row >= 0] for row in rows]
        columns = np.concatenate([np.zeros(0, np.int32), *rows])
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        return sparse.csr_array(
            (np.ones(len(columns), np.float32), columns, starts), shape=(len(rows), len(self))
        )

    @cached_property
    def covariance(self) -> np.ndarray:
        return self.features.dense.T @ self.features.dense / max(len(self), 1)

    @cached_property
    def _rows(self) -> np.ndarray:
        rows = np.full(self.documents.max(initial=0) + 1, -1, np.int32)
        rows[self.documents] = np.arange(len(self))
        return rows
