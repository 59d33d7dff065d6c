"""Quality figures, each with its sample size and 95% interval.

The intervals hold for rows that were drawn at random and trained nothing. Every result goes
through `dataclasses.asdict` and `json.dumps` as it is.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

Z = 1.959964
FEWEST_ROWS = 10
# Below this many rows for the average class, a mean over classes is too biased to show.
FEWEST_ROWS_A_CLASS = 5
FEWEST_CALIBRATION_ROWS = 50
CALIBRATION_BINS = 10
THRESHOLDS = (0.0, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 0.99)


@dataclass(frozen=True)
class Figure:
    """`value`, `low` and `high` are None when `size` rows are too few to say."""

    value: float | None
    size: int
    low: float | None = None
    high: float | None = None


@dataclass(frozen=True)
class Scores:
    precision: Figure
    recall: Figure
    f1: Figure


@dataclass(frozen=True)
class Threshold:
    """What is left when only predictions at least this confident are kept."""

    confidence: float
    coverage: Figure
    accuracy: Figure


@dataclass(frozen=True)
class Evaluation:
    accuracy: Figure
    macro: Scores  # over the classes that occur among the gold labels or the predictions
    by_class: list[Scores]
    confusion: list[list[int]]  # [gold][predicted]
    thresholds: list[Threshold]
    calibration_error: Figure

    @classmethod
    def from_dict(cls, data: dict[str, Any]) -> Evaluation:
        """The inverse of `dataclasses.asdict`."""

        def scores(figures: dict[str, Any]) -> Scores:
            return Scores(**{name: Figure(**figure) for name, figure in figures.items()})

        return cls(
            Figure(**data["accuracy"]),
            scores(data["macro"]),
            [scores(figures) for figures in data["by_class"]],
            data["confusion"],
            [
                Threshold(point["confidence"], Figure(**point["coverage"]), Figure(**point["accuracy"]))
                for point in data["thresholds"]
            ],
            Figure(**data["calibration_error"]),
        )


def evaluate(gold: Sequence[int] | np.ndarray, probabilities: np.ndarray) -> Evaluation:
    """`gold` holds a class index for each row of `probabilities`, which is (rows, classes)."""
    gold = np.asarray(gold, dtype=np.intp)
    rows, classes = probabilities.shape
    if len(gold) != rows or ((gold < 0) | (gold >= classes)).any():
        raise ValueError(f"gold needs a class from 0 to {classes - 1} for each of {rows} rows")
    predicted, confidence = probabilities.argmax(axis=1), probabilities.max(axis=1)
    right = predicted == gold
    confusion = np.bincount(gold * classes + predicted, minlength=classes**2).reshape(classes, classes)
    return Evaluation(
        accuracy=proportion(right.sum(), rows),
        macro=macro_scores(confusion),
        by_class=class_scores(confusion),
        confusion=confusion.tolist(),
        thresholds=accuracy_by_confidence(right, confidence),
        calibration_error=calibration_error(right, confidence),
    )


def proportion(hits: int, size: int) -> Figure:
    """A share, with Wilson's (1927) interval."""
    if size < FEWEST_ROWS:
        return Figure(None, int(size))
    return Figure(float(hits / size), int(size), *_wilson(hits / size, size))


def class_scores(confusion: np.ndarray) -> list[Scores]:
    counts = zip(confusion.diagonal(), confusion.sum(axis=0), confusion.sum(axis=1), strict=True)
    return [
        Scores(proportion(hits, predicted), proportion(hits, gold), _f1(hits, predicted + gold - hits))
        for hits, predicted, gold in counts
    ]


def macro_scores(confusion: np.ndarray) -> Scores:
    """Means over classes, in which a class's undefined score counts as zero.

    The interval is Wilson's, at the sample size that gives the jackknife's variance, and is
    stretched to allow for the jackknife's estimate of bias. At five rows a class it is cautious.
    """
    occurring = (confusion.sum(axis=0) + confusion.sum(axis=1)) > 0
    confusion = confusion[occurring][:, occurring]
    rows, classes = int(confusion.sum()), len(confusion)
    if rows < max(FEWEST_ROWS, FEWEST_ROWS_A_CLASS * classes):
        return Scores(*[Figure(None, rows)] * 3)
    # All the rows in a cell have the same effect, so one from each cell is left out in turn.
    gold, predicted = np.nonzero(confusion)
    repeats = confusion[gold, predicted]
    without_gold, without_predicted = (
        np.vstack([np.zeros(classes), np.eye(classes)[side]]) for side in (gold, predicted)
    )
    # (1 + cells, classes), the first row leaving nothing out
    hits = confusion.diagonal() - without_gold * without_predicted
    predictions, golds = confusion.sum(axis=0) - without_predicted, confusion.sum(axis=1) - without_gold

    def figure(sizes: np.ndarray) -> Figure:
        means = (hits / np.maximum(sizes, 0.5)).mean(axis=1)
        value, left_out = float(means[0]), means[1:]
        centre = repeats @ left_out / rows
        variance = (rows - 1) / rows * repeats @ (left_out - centre) ** 2
        # A small class with no mistakes adds no variance, though its score is far from certain.
        size = min(rows, classes**2 / (1 / np.maximum(sizes[0], 1)).sum())
        if variance > 1e-12:
            size = min(size, max(value * (1 - value) / variance, 1))
        unbiased = np.clip(value + (rows - 1) * (value - centre), 0, 1)
        ends = _wilson(value, size) + _wilson(unbiased, size)
        return Figure(value, rows, min(ends), max(ends))

    return Scores(figure(predictions), figure(golds), figure((predictions + golds) / 2))


def accuracy_by_confidence(
    right: np.ndarray, confidence: np.ndarray, thresholds: Sequence[float] = THRESHOLDS
) -> list[Threshold]:
    points = []
    for threshold in thresholds:
        kept = right[confidence >= threshold]
        points.append(
            Threshold(threshold, proportion(len(kept), len(right)), proportion(kept.sum(), len(kept)))
        )
    return points


def calibration_error(right: np.ndarray, confidence: np.ndarray) -> Figure:
    """The mean gap between confidence and accuracy, over bins of equal width.

    Chance alone opens gaps, so the interval reaches down by as much as chance would explain.
    """
    rows = len(right)
    if rows < FEWEST_CALIBRATION_ROWS:
        return Figure(None, rows)
    bins = np.minimum((confidence * CALIBRATION_BINS).astype(int), CALIBRATION_BINS - 1)
    sizes, hits = np.bincount(bins), np.bincount(bins, right)
    value = float(np.abs(hits - np.bincount(bins, confidence)).sum() / rows)
    accuracies = (hits + 1) / (sizes + 2)
    spreads = np.sqrt(sizes * accuracies * (1 - accuracies)) / rows
    margin, chance = float(Z * np.linalg.norm(spreads)), float(np.sqrt(2 / np.pi) * spreads.sum())
    return Figure(value, rows, max(0.0, value - chance - margin), min(1.0, value + margin))


def _f1(hits: int, involved: int) -> Figure:
    """F1 is 2J / (1 + J), where J is the share of hits among rows with the class as gold or prediction."""
    if involved < FEWEST_ROWS:
        return Figure(None, int(involved))
    share = float(hits / involved)
    value, low, high = (2 * j / (1 + j) for j in (share, *_wilson(share, involved)))
    return Figure(value, int(involved), low, high)


def _wilson(share: float, size: float) -> tuple[float, float]:
    centre = share + Z**2 / (2 * size)
    reach = Z * (share * (1 - share) / size + Z**2 / (4 * size**2)) ** 0.5
    low, high = ((centre + side * reach) / (1 + Z**2 / size) for side in (-1, 1))
    # Rounding must not put an end on the wrong side of a share of zero or one.
    return float(max(0, min(low, share))), float(min(1, max(high, share)))
