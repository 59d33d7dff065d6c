import json
from dataclasses import asdict

import numpy as np
import pytest
from scipy.stats import binomtest
from sklearn.metrics import confusion_matrix, precision_recall_fscore_support

from dpbd_backend.learning.metrics import (
    Evaluation,
    Figure,
    calibration_error,
    class_scores,
    evaluate,
    macro_scores,
    proportion,
)

TRIALS = 1000


def calibrated(rows, classes, seed=0):
    random = np.random.default_rng(seed)
    probabilities = random.dirichlet(np.full(classes, 1 / classes), rows)
    return random.multinomial(1, probabilities).argmax(axis=1), probabilities.astype(np.float32)


def population(balance, accuracy):
    """(gold, predicted) shares, with classes of unequal difficulty."""
    random = np.random.default_rng(0)
    mistakes = random.dirichlet(np.full(len(balance), 0.3), len(balance)) + 1e-9
    np.fill_diagonal(mistakes, 0)
    errors = (1 - accuracy) * random.uniform(0.5, 1.5, len(balance))
    given_gold = np.diag(1 - errors) + errors[:, None] * mistakes / mistakes.sum(axis=1, keepdims=True)
    return np.array(balance)[:, None] * given_gold


def samples(shares, rows):
    return np.random.default_rng(1).multinomial(rows, shares.ravel(), TRIALS).reshape(-1, *shares.shape)


def coverage(figures, truth):
    return np.mean([figure.low <= truth <= figure.high for figure in figures if figure.value is not None])


def test_values_match_scikit_learn():
    gold, probabilities = calibrated(500, 5)
    predicted, result = probabilities.argmax(axis=1), evaluate(gold, probabilities)
    assert result.accuracy.value == (gold == predicted).mean()
    assert result.confusion == confusion_matrix(gold, predicted).tolist()
    for name, values in zip(
        vars(result.macro), precision_recall_fscore_support(gold, predicted), strict=False
    ):
        assert [getattr(scores, name).value for scores in result.by_class] == pytest.approx(values)
        assert getattr(result.macro, name).value == pytest.approx(values.mean())


@pytest.mark.parametrize("hits", [0, 7, 40])
def test_a_share_has_wilsons_interval(hits):
    figure = proportion(hits, 40)
    assert (figure.low, figure.high) == pytest.approx(binomtest(hits, 40).proportion_ci(method="wilson"))


@pytest.mark.parametrize(
    ("balance", "accuracy", "rows"),
    [
        ([0.5, 0.5], 0.8, 50),
        ([0.5, 0.5], 0.95, 200),
        ([0.9, 0.1], 0.9, 200),
        ([0.4, 0.3, 0.2, 0.08, 0.02], 0.7, 300),
        ([1 / 77] * 77, 0.7, 400),
        ([1 / 77] * 77, 0.85, 2000),
    ],
)
def test_intervals_cover_the_truth_about_95_times_in_100(balance, accuracy, rows):
    shares = population(balance, accuracy)
    hits, predicted, gold = shares.diagonal(), shares.sum(axis=0), shares.sum(axis=1)
    drawn = samples(shares, rows)
    assert 0.93 <= coverage([proportion(each.trace(), rows) for each in drawn], hits.sum()) <= 0.975
    most = 0.98 if rows > 10 * len(balance) else 0.998  # with few rows a class, the intervals are cautious
    macros = [macro_scores(each) for each in drawn]
    for name, sizes in {"precision": predicted, "recall": gold, "f1": (predicted + gold) / 2}.items():
        assert 0.93 <= coverage([getattr(macro, name) for macro in macros], (hits / sizes).mean()) <= most
    if len(balance) < 10:
        truth = 2 * hits[1] / (predicted[1] + gold[1])
        assert 0.93 <= coverage([class_scores(each)[1].f1 for each in drawn], truth) <= 0.975


@pytest.mark.parametrize("gap", [0, 0.05, 0.2])
def test_the_calibration_interval_covers_the_true_gap(gap):
    random = np.random.default_rng(0)
    confidences = random.uniform(0.5, 1, (TRIALS, 300))
    figures = [calibration_error(random.random(300) < each - gap, each) for each in confidences]
    assert coverage(figures, gap) >= 0.94
    assert np.mean([figure.value for figure in figures]) == pytest.approx(gap, abs=0.05)


@pytest.mark.parametrize("rows", [0, 1, 9])
def test_too_few_rows_give_no_number(rows):
    result = evaluate(*calibrated(rows, 3))
    assert result.accuracy == result.macro.f1 == result.calibration_error == Figure(None, rows)


def test_a_rare_class_gives_no_number_and_a_perfect_score_is_not_certain():
    gold = [0] * 60 + [1] * 3
    result = evaluate(gold, np.eye(3)[gold])
    assert result.by_class[1].recall == Figure(None, 3)
    assert result.by_class[2].f1 == Figure(None, 0)
    assert (result.macro.f1.value, result.macro.f1.high) == (1, 1)
    assert result.macro.f1.low < 0.8


def test_a_threshold_trades_coverage_for_accuracy():
    probabilities = np.array([[0.9, 0.1]] * 20 + [[0.55, 0.45]] * 20, np.float32)
    points = {point.confidence: point for point in evaluate([0] * 30 + [1] * 10, probabilities).thresholds}
    assert (points[0].coverage.value, points[0].accuracy.value) == (1, 0.75)
    assert (points[0.9].coverage.value, points[0.9].accuracy.value) == (0.5, 1)
    assert points[0.95].accuracy == Figure(None, 0)


def test_an_evaluation_goes_through_json_and_back():
    result = evaluate(*calibrated(2000, 77))
    assert Evaluation.from_dict(json.loads(json.dumps(asdict(result), allow_nan=False))) == result


@pytest.mark.parametrize("gold", [[0], [0, -1], [0, 2]])
def test_gold_that_does_not_fit_is_refused(gold):
    with pytest.raises(ValueError, match="gold needs"):
        evaluate(gold, np.eye(2))
