"""From an encoder's vectors to the few directions in which a corpus's documents differ."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dpbd_backend.corpus.embeddings import Vectors
from dpbd_backend.corpus.encoder import unit

DIMENSIONS = 256
EARLIER_MODEL_WEIGHT = 0.7  # of several models, the last counts most


@dataclass(frozen=True, eq=False)
class Projection:
    # Short phrases lie apart from documents, so each kind is measured from its own mean.
    document_mean: np.ndarray
    phrase_mean: np.ndarray
    matrix: np.ndarray  # (the models' dimensions end to end, DIMENSIONS)

    @classmethod
    def learn(cls, documents: Vectors, words: Vectors) -> Projection:
        """Principal components, once each model's vectors have been given the same spread."""
        joined = _joined(documents)
        mean = joined.mean(axis=0)
        widths = [part.shape[1] for part in documents]
        spreads = [np.sqrt(unit(part).var(axis=0).sum()) + 1e-6 for part in documents]
        weights = [*[EARLIER_MODEL_WEIGHT] * (len(widths) - 1), 1]
        scales = np.repeat(np.divide(weights, spreads), widths).astype(np.float32)
        # Words keep a tiny corpus from leaving out directions that new documents will have.
        phrases = _joined(words)
        centred = np.vstack([joined - mean, 0.03 * (phrases[:DIMENSIONS] - phrases.mean(axis=0))]) * scales
        directions = np.linalg.eigh(centred.T @ centred)[1][:, ::-1][:, :DIMENSIONS]
        return cls(mean, phrases.mean(axis=0), scales[:, None] * directions)

    def of_documents(self, vectors: Vectors) -> np.ndarray:
        return unit((_joined(vectors) - self.document_mean) @ self.matrix)

    def of_phrases(self, vectors: Vectors) -> np.ndarray:
        return unit((_joined(vectors) - self.phrase_mean) @ self.matrix)


def _joined(vectors: Vectors) -> np.ndarray:
    return np.hstack([unit(part) for part in vectors])
