"""Temperature scaling (Guo et al. 2017), on scores for labels that the model was not shown."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar

from dpbd_backend.learning.linear import softmax
from dpbd_backend.learning.logistic import Regression

FOLDS = 3
USUAL_SCALE = 1.0
SCALE_SPREAD = 0.3
SLIPS = 0.02  # the share of labels taken to be wrong whatever the document says


def calibrating_scale(regression: Regression, prior: np.ndarray, label_count: int) -> float:
    """The factor on all scores. The first `label_count` examples are the labelled documents."""
    examples = regression.examples
    scores = examples.features.dense[:label_count] @ prior
    for fold in range(min(FOLDS, label_count)):
        hidden, weights = np.arange(fold, label_count, FOLDS), examples.weights.copy()
        weights[hidden] = 0
        scores[hidden] += regression.kernel_times(regression.solve(prior, weights))[hidden]
    return best_scale(scores, examples.classes[:label_count], USUAL_SCALE, SCALE_SPREAD)


def best_scale(scores: np.ndarray, answers: np.ndarray, usual: float, spread: float) -> float:
    """The likeliest factor on scores, given the answers and a Gaussian prior. It is never negative."""

    def misfit(scale: float) -> float:
        right = softmax(np.float32(scale) * scores)[np.arange(len(answers)), answers].astype(float)
        surprise = -np.log((1 - SLIPS) * right + SLIPS / scores.shape[1]).sum()
        return surprise + ((scale - usual) / spread) ** 2 / 2

    bounds = 0, usual + 8 * spread
    return float(minimize_scalar(misfit, bounds=bounds, options={"xatol": usual / 100}).x)
