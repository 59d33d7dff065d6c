"""The default label model: a vote in which each rule counts by how precise it seems to be.

A rule's strength is the log odds that its vote adds to its class. It starts from the rule's
breadth, moves if the other rules plainly confirm or contradict it, and is then fitted to
people's labels. docs/label-model.md gives the reasons.
"""

from __future__ import annotations

from typing import Self

import numpy as np
from scipy import sparse
from scipy.optimize import minimize
from scipy.special import expit, logit

from dpbd_backend.learning.agreement import PRIOR_VOTES, Agreement
from dpbd_backend.learning.overlap import Overlap
from dpbd_backend.learning.votes import Votes, softmax_columns

# A usual rule matches a tenth of a class, and its precision is this far from chance to certainty.
USUAL_BREADTH = 0.1
USUAL_SKILL = 0.7
BREADTH_EFFECT = 0.15  # the strength that a rule loses by being e times as broad
DAMPING = 0.15  # the correlation assumed between any two votes for one class

# Shared topics alone can move a rule this many log odds, so a smaller shift only breaks ties.
TOLERANCE = 2.0
TIE_BREAK = 0.05
LEAST_STRENGTH = 0.1

STRENGTH_SPREAD = 0.6  # prior standard deviations: of a rule's strength,
HARDNESS_SPREAD = 0.5  # and of the log of the factor by which labelled documents are harder
LABEL_ROUNDS = 25


class WeightedVote:
    def fit(
        self,
        votes: Votes,
        labels: dict[int, int],
        weights: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> Self:
        pool, labelled, answers = votes.training(labels, rows)
        weights = np.ones(votes.rule_count) if weights is None else np.asarray(weights, float)
        self.overlap_ = Overlap.measure(pool, weights)
        self.uncovered_ = _uncovered_balance(pool, weights, answers[~_has_say(labelled, weights)])

        prior, chance = _prior_strengths(pool), logit(1 / votes.class_count)
        agreement = Agreement(self.overlap_).fit(pool, expit(prior + chance))
        self.precisions_ = agreement.precisions_
        shifts = logit(self.precisions_) - chance - prior
        shifts -= (1 - TIE_BREAK) * np.clip(shifts, -TOLERANCE, TOLERANCE)
        # Only people's labels can turn a rule's vote against its class.
        self.strengths_ = np.maximum(prior + shifts, LEAST_STRENGTH)

        if labelled.matrix.nnz:
            self.strengths_ = _fit_labels(self._design(labelled), answers, self.strengths_)
            # Only the surprise counts, so a rule is not blamed for having been checked on conflicts.
            surprise = labelled.hits(answers) - agreement.expected_hits(labelled)
            correction = surprise / (labelled.match_counts + PRIOR_VOTES)
            self.precisions_ = np.clip(self.precisions_ + correction, 0.001, 0.999)
        return self

    def predict_proba(self, votes: Votes) -> np.ndarray:
        scores = self._design(votes) @ self.strengths_.astype(np.float32)
        probabilities = softmax_columns(scores.reshape(votes.class_count, -1))
        np.copyto(probabilities, self.uncovered_[:, None], where=~_has_say(votes, self.overlap_.weights))
        return probabilities.T

    def _design(self, votes: Votes) -> sparse.coo_array:
        """n correlated votes for a class are worth n / (1 + correlation * (n - 1)) independent ones."""
        design = self.overlap_.discount(votes).design()
        counts = (design @ np.ones(votes.rule_count, np.float32)).take(design.row)
        design.data = design.data / (1 + DAMPING * np.maximum(counts - 1, 0))
        return design


def _prior_strengths(votes: Votes) -> np.ndarray:
    """(rules,) strengths before any evidence: a broad rule tends to be less precise than a narrow one."""
    chance = 1 / votes.class_count
    usual = logit(chance + USUAL_SKILL * (1 - chance)) - logit(chance)
    breadth = (votes.match_counts + 1) / (votes.document_count + 1) / chance
    return usual - BREADTH_EFFECT * np.clip(np.log(breadth / USUAL_BREADTH), -3, 3)


def _fit_labels(design: sparse.coo_array, answers: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """(rules,) strengths by logistic regression, with a Gaussian prior centred on `strengths`.

    Given the votes, it does not matter that documents were chosen for their votes. That they are
    harder in other ways is left to one factor on all scores, which is fitted and thrown away.
    """
    right = answers * len(answers) + np.arange(len(answers))
    transposed = design.T

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        ease = np.exp(HARDNESS_SPREAD * np.clip(point[-1], -6, 6))
        eased = ease * (strengths + STRENGTH_SPREAD * point[:-1])
        errors = softmax_columns((design @ eased).reshape(-1, len(answers))).ravel()
        misfit = -np.log(errors[right] + 1e-300).sum()
        errors[right] -= 1
        slopes = np.atleast_1d(transposed @ errors)  # SciPy gives a scalar for one rule
        gradient = np.append(STRENGTH_SPREAD * ease * slopes, HARDNESS_SPREAD * eased @ slopes)
        return misfit + point @ point / 2, gradient + point

    start = np.zeros(len(strengths) + 1)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": LABEL_ROUNDS}).x
    return strengths + STRENGTH_SPREAD * best[:-1]


def _uncovered_balance(pool: Votes, weights: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """(classes,) for documents with no votes: the labels of such documents, smoothed."""
    has_rules = np.bincount(pool.rule_classes, weights, pool.class_count) > 0
    prior = np.ones(pool.class_count)
    if has_rules.sum() == 1:
        # With rules for one class only, their silence is all the evidence that the others have.
        prior[has_rules] = (np.count_nonzero(~_has_say(pool, weights)) + 1) / (pool.document_count + 1)
    counts = np.bincount(answers, minlength=pool.class_count)
    smoothed = counts + (pool.class_count + PRIOR_VOTES / 2) * prior / prior.sum()
    return (smoothed / smoothed.sum()).astype(np.float32)


def _has_say(votes: Votes, weights: np.ndarray) -> np.ndarray:
    """(documents,) whether any rule with a weight votes."""
    return votes.covered if weights.all() else votes.matrix @ weights > 0
