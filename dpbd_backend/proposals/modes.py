"""What to ask about, and which unasked rules to use: the paper's three modes, and our default."""

from __future__ import annotations

import numpy as np

CONFIDENT = 0.7  # the paper's r
STRADDLE = 1.96
UNSEEN_A_CLASS = 25  # the bounded mode's m, for each class
MOST_UNSEEN = 2_000
USING_UNSEEN = ("confident", "bounded")


def precision_bars(shares: np.ndarray) -> np.ndarray:
    """(classes,) the precision that makes a rule useful, given each class's share of the documents.

    It is the paper's 0.7 for two even classes: two fifths of the way from chance to certainty. However
    rare its class, a rule must also be right clearly more often than wrong.
    """
    return np.maximum(shares + 0.4 * (1 - shares), 0.6)


def priorities(mode: str, mu: np.ndarray, sigma: np.ndarray, doubt: np.ndarray) -> np.ndarray:
    """(rules,) the highest is asked first. `doubt` is the model's uncertainty, summed over the matches."""
    if mode == "verified":
        return mu
    if mode in USING_UNSEEN:
        return np.exp(4 * (STRADDLE * sigma - np.abs(mu - CONFIDENT)))
    # Likely to be accepted but not certain to be, and with much left to settle.
    return mu**2 * (1.2 - mu) * np.sqrt(doubt)


def unseen_in_use(mode: str, mu: np.ndarray, coverage: np.ndarray, classes: np.ndarray) -> np.ndarray:
    """The positions of the unasked rules that vote, best first."""
    confident = np.flatnonzero((mu > CONFIDENT) & (mode in USING_UNSEEN))
    best = confident[np.argsort(-((2 * mu - 1) * coverage)[confident], kind="stable")]
    if mode == "bounded":
        # Class by class, or a common class would take every place.
        places = np.zeros(len(best), dtype=int)
        for label in np.unique(classes[best]):
            places[classes[best] == label] = np.arange(np.count_nonzero(classes[best] == label))
        best = best[places < UNSEEN_A_CLASS]
    return best[:MOST_UNSEEN]
