"""The end model: a linear classifier whose prior comes from class names and from the unlabelled pool."""

from __future__ import annotations

import warnings
from dataclasses import dataclass
from typing import Any

import numpy as np
from sklearn.linear_model import LogisticRegression

from dpbd_backend.corpus.encoder import unit
from dpbd_backend.learning.calibration import best_scale
from dpbd_backend.learning.examples import Examples
from dpbd_backend.learning.linear import Weights, averaging, margins, softmax
from dpbd_backend.learning.logistic import Regression
from dpbd_backend.learning.sample import Sample

# Scores for a cosine of one, with two classes. More classes need more.
NAME_STRENGTH = 9.0
CLUSTER_STRENGTH = 6.0
NAME_SHARE = 0.5  # of the names' prior, once the pool has had its say
ROUNDS = 2
SMOOTHING_STEPS = 3
SMOOTHING = 0.7
USUAL_MARGIN = 3.0
BALANCING_STEPS = 4
SHRINKAGE = 3.0
VOTE_STRENGTH = 1.0
FOLDS = 3
SCALE_SPREAD = 0.3
FEW = 150  # labels, below which each one shapes what is found in the pool
PLENTY = 5_000  # labels, beyond which the pool adds nothing


@dataclass(frozen=True, eq=False)
class Lessons:
    """What the end model learns from."""

    labels: Examples
    names: Examples
    reasons: list[Examples]  # highlights and rules
    votes: np.ndarray  # (sample, classes) the label model's probabilities; zeros where no rule votes


def train(lessons: Lessons, sample: Sample, evenness: float) -> Weights:
    """Fit everything, then scale the scores to suit labels that were hidden in turn."""
    bias_variance = 4 * (1 - evenness) ** 2
    regression = Regression(Examples.stack([lessons.labels, lessons.names, *lessons.reasons]), bias_variance)
    prior, duals = _self_train(regression, lessons, sample, np.zeros(0, np.intp), ROUNDS)
    labels = lessons.labels
    scores = np.zeros_like(labels.targets)
    for fold in range(min(FOLDS, len(labels))):
        hidden = np.arange(fold, len(labels), FOLDS)
        if len(labels) < FEW:
            blind_prior, blind = _self_train(regression, lessons, sample, hidden, rounds=1)
        else:
            blind_prior, blind = prior, regression.solve(prior, duals, hidden)
        scores[hidden] = labels.features.dense[hidden] @ blind_prior + regression.kernel_times(blind)[hidden]
    return regression.weights(prior, duals).times(best_scale(scores, labels.classes, 1.0, SCALE_SPREAD))


def _self_train(
    regression: Regression, lessons: Lessons, sample: Sample, hidden: np.ndarray, rounds: int
) -> tuple[np.ndarray, np.ndarray]:
    """Fit the evidence; then, in turns, find each class's documents in the pool and fit again around them.

    Returns the last prior and its dual coefficients. The `hidden` labels are left out.
    """
    reach = float(np.sqrt(np.log2(lessons.votes.shape[1])))
    prior = named = _name_prior(lessons, NAME_STRENGTH * reach, hidden)
    duals = regression.solve(prior, hidden=hidden)
    taught = len(regression.examples) > len(hidden) and len(sample) > 0
    for _ in range(rounds if taught and len(lessons.labels) < PLENTY else 0):
        beliefs = _beliefs(regression.weights(prior, duals).scores(sample.features), lessons.votes, sample)
        prior = CLUSTER_STRENGTH * reach * _class_directions(beliefs, sample) + NAME_SHARE * named
        duals = regression.solve(prior, duals, hidden)
    return prior, duals


def train_bag_of_words(lessons: Lessons, sample: Sample, labelled: np.ndarray) -> Weights:
    """Ruler's end model: logistic regression on the labels and on the label model's answers.

    `labelled` marks the sample's documents that have a person's label, which replaces their votes.
    """
    class_count, voted = lessons.votes.shape[1], np.flatnonzero(lessons.votes.any(axis=1) & ~labelled)
    features = type(sample.features).stack([lessons.labels.features, sample.features.take(voted)])
    answers = np.concatenate([lessons.labels.classes, lessons.votes[voted].argmax(axis=1)])
    lexical = np.zeros((features.lexical.shape[1], class_count), np.float32)
    bias = np.log1p(np.bincount(answers, minlength=class_count)).astype(np.float32)
    if len(set(answers.tolist())) > 1 and len(lexical):
        sureness = np.concatenate([np.ones(len(lessons.labels)), lessons.votes[voted].max(axis=1)])
        model = fit_quietly(LogisticRegression(max_iter=1_000), features.lexical, answers, sureness)
        # With two classes there is one column of coefficients, and it is the second class's.
        scored = model.classes_[-len(model.coef_) :]
        bias[:] = np.where(np.isin(np.arange(class_count), model.classes_), 0, -30)
        lexical[:, scored], bias[scored] = model.coef_.T, model.intercept_
    return Weights(np.zeros((features.dense.shape[1], class_count), np.float32), lexical, bias)


def fit_quietly(model: LogisticRegression, *data: Any) -> LogisticRegression:
    """Few labels in many classes are normal here, though scikit-learn takes them for a mistake."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "The number of unique classes")
        return model.fit(*data)


def _name_prior(lessons: Lessons, strength: float, hidden: np.ndarray) -> np.ndarray:
    """(dimensions, classes) weights that point at each class's name, as far as labels bear them out."""
    names, labels = lessons.names, lessons.labels
    vectors = names.features.dense
    directions = (vectors - vectors.mean(axis=0) if len(names) > 1 else vectors).T @ names.targets
    shown = np.delete(np.arange(len(labels)), hidden)
    scores = labels.features.dense[shown] @ directions
    return directions * best_scale(scores, labels.classes[shown], strength, strength / 2)


def _beliefs(scores: np.ndarray, votes: np.ndarray, sample: Sample) -> np.ndarray:
    """(sample, classes) soft labels: scores shared among neighbours, joined with votes, and evened out."""
    neighbours, smooth = averaging(sample.graph), scores
    for _ in range(SMOOTHING_STEPS):
        smooth = (1 - SMOOTHING) * scores + SMOOTHING * (neighbours @ smooth)
    smooth = smooth * (USUAL_MARGIN / (margins(smooth).mean() + 1e-6))
    if votes.any():
        smooth += VOTE_STRENGTH * np.log(votes + 0.1 / votes.shape[1])
    beliefs = softmax(smooth)
    # Without this, classes that start with more evidence swallow the others.
    for _ in range(BALANCING_STEPS):
        beliefs /= np.sqrt(beliefs.mean(axis=0) + 1e-6)
        beliefs /= beliefs.sum(axis=1, keepdims=True)
    return beliefs


def _class_directions(beliefs: np.ndarray, sample: Sample) -> np.ndarray:
    """(dimensions, classes) the directions of shrunken linear discriminant analysis."""
    dense = sample.features.dense
    means = dense.T @ beliefs / (beliefs.sum(axis=0) + 1)
    shrunken = sample.covariance + SHRINKAGE / dense.shape[1] * np.eye(dense.shape[1], dtype=np.float32)
    directions = unit(np.linalg.solve(shrunken, means).T).T
    return directions - directions.mean(axis=1, keepdims=True)
