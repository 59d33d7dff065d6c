"""Temperature scaling (Guo et al. 2017)."""

from __future__ import annotations

import numpy as np
from scipy.optimize import minimize_scalar

from dpbd_backend.learning.linear import softmax

SLIPS = 0.02  # the share of labels taken to be wrong whatever the document says


def best_scale(scores: np.ndarray, answers: np.ndarray, usual: float, spread: float) -> float:
    """The likeliest factor on scores, given the answers and a Gaussian prior. It is never negative."""

    def misfit(scale: float) -> float:
        right = softmax(np.float32(scale) * scores)[np.arange(len(answers)), answers].astype(float)
        surprise = -np.log((1 - SLIPS) * right + SLIPS / scores.shape[1]).sum()
        return surprise + ((scale - usual) / spread) ** 2 / 2

    bounds = 0, usual + 8 * spread
    return float(minimize_scalar(misfit, bounds=bounds, options={"xatol": usual / 100}).x)
