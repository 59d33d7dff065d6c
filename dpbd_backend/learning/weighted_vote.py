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

from dpbd_backend.learning.overlap import Overlap
from dpbd_backend.learning.votes import Votes

# A usual rule matches a tenth of a class, and its precision is this far from chance to certainty.
USUAL_BREADTH = 0.1
USUAL_SKILL = 0.7
BREADTH_EFFECT = 0.15  # the strength that a rule loses by being e times as broad
DAMPING = 0.15  # the correlation assumed between any two votes for one class
PRIOR_VOTES = 10  # how many observed votes an earlier estimate of a precision is worth

AGREEMENT_ROUNDS = 8
AGREEMENT_DOCUMENTS = 20_000
AGREEMENT_CELLS = 1_000_000  # documents times classes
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

        prior = _prior_strengths(pool)
        sample = pool.sample(min(AGREEMENT_DOCUMENTS, AGREEMENT_CELLS // votes.class_count))
        agreement = _Agreement(sample, self.overlap_, prior)
        # Only people's labels can turn a rule's vote against its class.
        self.strengths_ = np.maximum(prior + agreement.plain_shifts(), LEAST_STRENGTH)
        self.precisions_ = agreement.precisions

        if labelled.matrix.nnz:
            self.strengths_ = _fit_labels(self.overlap_.discount(labelled), answers, self.strengths_)
            # Only the surprise counts, so a rule is not blamed for having been checked on conflicts.
            counts = labelled.match_counts
            expected = counts * labelled.mean_support(agreement.predict(labelled), 0)
            surprise = (labelled.hits(answers) - expected) / (counts + PRIOR_VOTES)
            self.precisions_ = np.clip(self.precisions_ + surprise, 0.01, 0.99)
        return self

    def predict_proba(self, votes: Votes) -> np.ndarray:
        worth = self.overlap_.discount(votes)
        probabilities = _softmax(worth.tally(self.strengths_).multiply(_damping(worth)).toarray())
        probabilities[~_has_say(votes, self.overlap_.weights)] = self.uncovered_
        return probabilities


class _Agreement:
    """Precisions from votes alone, by expectation maximisation (after Dawid and Skene 1979).

    A document's votes are taken as draws from its class's distribution over the rules. Their
    number is not modelled, since it says more about the document's length than its class.
    """

    def __init__(self, votes: Votes, overlap: Overlap, strengths: np.ndarray) -> None:
        self.overlap, self.classes, self.class_count = overlap, votes.rule_classes, votes.class_count
        self.chance = 1 / votes.class_count
        self.prior = self.precisions = expit(strengths + logit(self.chance))
        worth = overlap.discount(votes)
        self.rates = worth.matrix.sum(axis=0).astype(float)
        counts = votes.match_counts
        for _ in range(AGREEMENT_ROUNDS):
            support = votes.mean_support(self._posterior(worth), 0)
            self.precisions = (counts * support + PRIOR_VOTES * self.prior) / (counts + PRIOR_VOTES)

    def predict(self, votes: Votes) -> np.ndarray:
        return self._posterior(self.overlap.discount(votes))

    def plain_shifts(self) -> np.ndarray:
        """(rules,) how far agreement moves each rule's strength."""
        shifts = logit(self.precisions) - logit(self.prior)
        return shifts - (1 - TIE_BREAK) * np.clip(shifts, -TOLERANCE, TOLERANCE)

    def _posterior(self, worth: Votes) -> np.ndarray:
        inside = self.rates * self.precisions / self.chance
        outside = self.rates * (1 - self.precisions) / (1 - self.chance)
        # (classes,) votes a document of each class draws, relative to the others
        totals = outside.sum() + np.bincount(self.classes, inside - outside, self.class_count) + 1e-9
        scores = worth.tally(logit(self.precisions) - logit(self.chance)).toarray()
        # A class is as common among covered documents as it is among votes, which cancels one draw.
        draws = np.maximum(worth.matrix.sum(axis=1) - 1, 0)
        scores -= np.outer(draws, np.log(totals / totals.mean()).astype(np.float32))
        return _softmax(scores)


def _prior_strengths(votes: Votes) -> np.ndarray:
    """(rules,) strengths before any evidence: a broad rule tends to be less precise than a narrow one."""
    chance = 1 / votes.class_count
    usual = logit(chance + USUAL_SKILL * (1 - chance)) - logit(chance)
    breadth = (votes.match_counts + 1) / (votes.document_count + 1) / chance
    return usual - BREADTH_EFFECT * np.clip(np.log(breadth / USUAL_BREADTH), -3, 3)


def _fit_labels(worth: Votes, answers: np.ndarray, strengths: np.ndarray) -> np.ndarray:
    """(rules,) strengths by logistic regression, with a Gaussian prior centred on `strengths`.

    Given the votes, it does not matter that documents were chosen for their votes. That they are
    harder in other ways is left to one factor on all scores, which is fitted and thrown away.
    """
    answers, worth = answers[worth.covered], worth.take(worth.covered)
    damping = _damping(worth).toarray()
    documents, rules = worth.matrix.tocoo().coords
    # Row-major positions in a (documents, classes) array.
    cells = documents.astype(np.intp) * worth.class_count + worth.rule_classes[rules]
    right = np.arange(len(answers)) * worth.class_count + answers
    values = worth.matrix.data * damping.ravel()[cells]

    def loss(point: np.ndarray) -> tuple[float, np.ndarray]:
        ease = np.exp(HARDNESS_SPREAD * np.clip(point[-1], -6, 6))
        terms = ease * values * (strengths + STRENGTH_SPREAD * point[:-1])[rules]
        errors = _softmax(
            np.bincount(cells, terms, damping.size).astype(float).reshape(damping.shape)
        ).ravel()
        misfit = -np.log(errors[right] + 1e-300).sum()
        errors[right] -= 1
        slopes = STRENGTH_SPREAD * ease * np.bincount(rules, values * errors[cells], len(strengths))
        return misfit + point @ point / 2, np.append(slopes, HARDNESS_SPREAD * terms @ errors[cells]) + point

    start = np.zeros(len(strengths) + 1)
    best = minimize(loss, start, jac=True, method="L-BFGS-B", options={"maxiter": LABEL_ROUNDS}).x
    return strengths + STRENGTH_SPREAD * best[:-1]


def _uncovered_balance(pool: Votes, weights: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """(classes,) for documents with no votes: the labels of such documents, smoothed."""
    has_rules = np.bincount(pool.rule_classes, weights * pool.match_counts, pool.class_count) > 0
    prior = np.ones(pool.class_count)
    if has_rules.sum() == 1:
        # With rules for one class only, their silence is all the evidence that the others have.
        prior[has_rules] = (np.count_nonzero(~_has_say(pool, weights)) + 1) / (pool.document_count + 1)
    counts = np.bincount(answers, minlength=pool.class_count)
    smoothed = counts + (pool.class_count + PRIOR_VOTES / 2) * prior / prior.sum()
    return smoothed / smoothed.sum()


def _has_say(votes: Votes, weights: np.ndarray) -> np.ndarray:
    """(documents,) whether any rule with a weight votes."""
    return votes.covered if weights.all() else votes.matrix @ weights > 0


def _damping(worth: Votes) -> sparse.csr_array:
    """(documents, classes) n correlated votes are worth n / (1 + correlation * (n - 1)) independent ones."""
    factors = worth.tally()
    factors.data = 1 / (1 + DAMPING * np.maximum(factors.data - 1, 0))
    return factors


def _softmax(scores: np.ndarray) -> np.ndarray:
    """In place, as a million documents by 150 classes is too much to copy."""
    scores -= scores.max(axis=1, keepdims=True)
    np.exp(scores, out=scores)
    scores /= scores.sum(axis=1, keepdims=True)
    return scores
