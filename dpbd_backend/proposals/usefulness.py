"""The usefulness model: how likely a person is to accept a rule, learnt from the verdicts so far."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

MEMBERS = 16
# Log odds for each trait before any verdict, and how far verdicts may move them. The traits are a
# constant, the estimated precision's lead over the bar, what the words mean, and the log of coverage.
USUAL_SLOPES = np.array([0.0, 1.0, 0.3, 0.0])
SLOPE_SPREADS = np.array([0.7, 0.15, 0.2, 0.2])
VECTOR_SPREAD = 1.5
NEWTON_STEPS = 4
MOST_A_CLASS = 200  # the newest verdicts, for the part that is learnt class by class


@dataclass(frozen=True, eq=False)
class Described:
    """Rules as the usefulness model sees them."""

    traits: np.ndarray  # (rules, len(USUAL_SLOPES)); they mean the same for every class
    vectors: np.ndarray  # (rules, dimensions); what they say of usefulness differs by class
    classes: np.ndarray  # (rules,)


class Usefulness:
    """An ensemble of logistic models, each fitted to a Bayesian bootstrap of the verdicts.

    Each member also has its own draw from the prior (Osband et al. 2018), so that members
    disagree about rules that are unlike any judged.
    """

    def __init__(self, class_count: int, seed: int) -> None:
        self.class_count, self.seed = class_count, seed

    def fit(self, rules: Described, useful: np.ndarray, weights: np.ndarray) -> Usefulness:
        """`useful` is from 0 to 1 for each judged rule, and `weights` says how sure that is."""
        random = np.random.default_rng(self.seed)
        dimensions = rules.vectors.shape[1]
        centres = USUAL_SLOPES + SLOPE_SPREADS / 2 * _paired(random, len(USUAL_SLOPES)).T
        drawn = (VECTOR_SPREAD / 2 * _paired(random, dimensions)).astype(np.float32)
        counts = (weights[:, None] * random.exponential(size=(len(weights), MEMBERS))).T

        self.slopes_, traits = centres.copy(), rules.traits
        for _ in range(NEWTON_STEPS):
            expected = expit(self.slopes_ @ traits.T)  # (members, rules)
            slope = (counts * (useful - expected)) @ traits - (self.slopes_ - centres) / SLOPE_SPREADS**2
            # The floor keeps a step from overshooting when the prior is confidently wrong.
            bends = counts * np.maximum(expected * (1 - expected), 0.1)
            curvature = (traits.T * bends[:, None, :]) @ traits + np.diag(SLOPE_SPREADS**-2.0)
            self.slopes_ += np.linalg.solve(curvature, slope[..., None])[..., 0]

        # One more Newton step, in dual form, explains what is left by each class's own vectors.
        errors = useful - expit(self.slopes_ @ traits.T + (rules.vectors @ drawn).T)
        self.directions_ = np.repeat(drawn[None], self.class_count, axis=0)
        for label in np.unique(rules.classes):
            rows = np.flatnonzero(rules.classes == label)[-MOST_A_CLASS:]
            vectors, counted = rules.vectors[rows], counts[:, rows]
            kernel = VECTOR_SPREAD**2 * vectors @ vectors.T
            systems = 0.2 * counted[..., None] * kernel + np.eye(len(rows))
            duals = np.linalg.solve(systems, (counted * errors[:, rows])[..., None])[..., 0]
            self.directions_[label] += VECTOR_SPREAD**2 * vectors.T @ duals.T
        return self

    def predict(self, rules: Described) -> tuple[np.ndarray, np.ndarray]:
        """(rules,) the ensemble's mean, mu, and its standard deviation, sigma."""
        odds = (rules.traits @ self.slopes_.T).astype(np.float32)
        for label in np.unique(rules.classes):
            rows = np.flatnonzero(rules.classes == label)
            odds[rows] += rules.vectors[rows] @ self.directions_[label]
        chances = expit(np.ascontiguousarray(odds.T))
        return chances.mean(axis=0), chances.std(axis=0)


def _paired(random: np.random.Generator, size: int) -> np.ndarray:
    """(size, members) normal draws in opposite pairs, which leave the ensemble's mean where it was."""
    half = random.normal(size=(size, MEMBERS // 2))
    return np.hstack([half, -half])
