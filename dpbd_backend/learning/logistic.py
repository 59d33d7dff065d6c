"""Softmax regression in its dual form, whose cost follows the examples and not the features."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from dpbd_backend.learning.examples import Examples
from dpbd_backend.learning.linear import Weights, softmax

# Prior variances of the weights.
DENSE_VARIANCE = 10.0
LEXICAL_VARIANCE = 5.0
LARGEST_KERNEL = 1_500  # examples; with more, products go through the features
MOST_STEPS = 50
CURVATURE = 0.4  # about the most that the loss has


@dataclass(frozen=True, eq=False)
class Regression:
    """Minimises weighted cross-entropy, under a Gaussian prior that is centred on given dense weights."""

    examples: Examples
    bias_variance: float = 1.0

    def solve(
        self, prior: np.ndarray, near: np.ndarray | None = None, hidden: np.ndarray | None = None
    ) -> np.ndarray:
        """(examples, classes) dual coefficients, by Nesterov's method.

        `near` is the solution to a similar problem, to start from. `hidden` examples are left out.
        """
        examples = self.examples
        counted = examples.weights[:, None].copy()
        if hidden is not None:
            counted[hidden] = 0
        start = examples.features.dense @ prior
        root = self._smoothness**0.5
        steps = min(MOST_STEPS, int(3 * root) + 5)
        duals = ahead = np.zeros_like(start) if near is None else near * (counted > 0)
        for _ in range(steps if near is None else steps // 2):
            slope = ahead + counted * (softmax(start + self.kernel_times(ahead)) - examples.targets)
            previous, duals = duals, ahead - slope / self._smoothness
            ahead = duals + (root - 1) / (root + 1) * (duals - previous)
        return duals

    def weights(self, prior: np.ndarray, duals: np.ndarray) -> Weights:
        features = self.examples.features
        return Weights(
            prior + features.dense.T @ (DENSE_VARIANCE * duals),
            features.lexical.T @ (LEXICAL_VARIANCE * duals),
            self.bias_variance * (self.examples.whole @ duals),
        )

    def kernel_times(self, duals: np.ndarray) -> np.ndarray:
        """(examples, classes) what these coefficients add to the examples' own scores."""
        if len(self.examples) <= LARGEST_KERNEL:
            return self._kernel @ duals
        features, added = self.examples.features, self.weights(np.zeros((1, 1), np.float32), duals)
        return added.scores(features) - np.outer(1 - self.examples.whole, added.bias)

    @cached_property
    def _kernel(self) -> np.ndarray:
        features, whole = self.examples.features, self.examples.whole
        return (
            DENSE_VARIANCE * (features.dense @ features.dense.T)
            + LEXICAL_VARIANCE * (features.lexical @ features.lexical.T).toarray()
            + self.bias_variance * np.outer(whole, whole)
        )

    @cached_property
    def _smoothness(self) -> float:
        """A bound on the objective's curvature, by power iteration."""
        roots = np.sqrt(self.examples.weights)[:, None]
        vector = np.random.default_rng(0).random(roots.shape, dtype=np.float32)
        for _ in range(12):
            vector = roots * self.kernel_times(roots * vector / (np.linalg.norm(vector) + 1e-12))
        return 1 + CURVATURE * float(np.linalg.norm(vector))
