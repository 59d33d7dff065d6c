import gzip
import json
import re
from importlib.util import find_spec

import numpy as np
import pytest
import re2
from sklearn.feature_extraction.text import CountVectorizer

from dpbd_backend.errors import DpbdError
from dpbd_backend.learning import label_model as module
from dpbd_backend.learning.label_model import label_model
from dpbd_backend.learning.votes import Votes

needs_snorkel = pytest.mark.skipif(not find_spec("snorkel"), reason="the snorkel extra is not installed")
every_model = pytest.mark.parametrize(
    "name", ["default", "majority", pytest.param("snorkel", marks=needs_snorkel)]
)


def synthetic(precisions, balance, documents=20_000, breadth=0.35):
    """Independent rules, taking the classes in turn, each matching about `breadth` of its class."""
    random = np.random.default_rng(0)
    gold = random.choice(len(balance), documents, p=balance)
    classes = np.arange(len(precisions)) % len(balance)
    matches = []
    for precision, own in zip(precisions, classes, strict=True):
        elsewhere = breadth * balance[own] * (1 - precision) / precision / (1 - balance[own])
        matches.append(np.flatnonzero(random.random(documents) < np.where(gold == own, breadth, elsewhere)))
    return Votes.from_matches(matches, classes, documents, len(balance)), gold


def accuracy(name, votes, gold, labels=None):
    """On covered documents without a label, with ties broken at random in expectation."""
    probabilities = label_model(name).fit(votes, labels or {}).predict_proba(votes)
    best = probabilities == probabilities.max(axis=1, keepdims=True)
    scored = votes.covered
    scored[list(labels or {})] = False
    return (best[np.arange(len(gold)), gold] / best.sum(axis=1))[scored].mean()


def hardest_labels(votes, gold, count):
    tally = np.sort(votes.tally().toarray(), axis=1)
    margins = np.where(votes.covered, tally[:, -1] - tally[:, -2], np.inf)
    return {int(index): gold[index] for index in np.argsort(margins, kind="stable")[:count]}


def predict(matches, classes, labels=None, weights=None):
    votes = Votes.from_matches(matches, classes, 100, 2)
    return label_model().fit(votes, labels or {}, weights).predict_proba(votes)


@every_model
@pytest.mark.parametrize("labels", [{}, {0: 1, 5: 2}])
@pytest.mark.parametrize("matches", [[], [[]], [[0, 1]], [[0, 1], [0, 1]], [list(range(6))] * 3])
def test_any_votes_give_probabilities(name, matches, labels):
    votes = Votes.from_matches(matches, [1] * len(matches), 6, 3)
    model = label_model(name).fit(votes, labels)
    probabilities = model.predict_proba(votes)
    assert (probabilities.shape, probabilities.dtype) == ((6, 3), np.float32)
    assert probabilities.sum(axis=1) == pytest.approx(1, abs=1e-5)
    assert model.precisions_.shape == (len(matches),)
    assert ((model.precisions_ >= 0) & (model.precisions_ <= 1)).all()
    assert model.predict_proba(votes.take(np.zeros(6, bool))).shape == (0, 3)


@every_model
def test_good_rules_give_good_labels(name):
    votes, gold = synthetic([0.85] * 9, [1 / 3] * 3, documents=2000)
    assert accuracy(name, votes, gold) > 0.85


@every_model
def test_rows_that_may_not_train_change_nothing(name):
    votes, gold = synthetic([0.9, 0.7, 0.8, 0.6], [0.5, 0.5], documents=400)
    rows = np.arange(400) < 300
    labels = {index: gold[index] for index in range(20)}
    wrong = {index: 1 - gold[index] for index in range(300, 400)}
    masked = label_model(name).fit(votes, labels | wrong, rows=rows)
    without = label_model(name).fit(votes.take(rows), labels)
    assert np.array_equal(masked.predict_proba(votes), without.predict_proba(votes))


@pytest.mark.parametrize("balance", [[0.5, 0.5], [0.25] * 4])
def test_precisions_are_recovered_from_votes_alone(balance):
    precisions = np.linspace(0.6, 0.95, 24)
    votes, gold = synthetic(precisions, balance)
    assert label_model().fit(votes, {}).precisions_ == pytest.approx(precisions, abs=0.06)
    assert accuracy("default", votes, gold) > accuracy("majority", votes, gold)


def test_precisions_are_recovered_for_skewed_classes_given_labels():
    precisions = np.array([0.99, 0.6, 0.95, 0.9, 0.97, 0.75])
    votes, gold = synthetic(precisions, [0.9, 0.1])
    model = label_model().fit(votes, dict(enumerate(gold[:5000])))
    assert model.precisions_ == pytest.approx(precisions, abs=0.06)
    assert model.predict_proba(votes)[~votes.covered, 1].mean() == pytest.approx(
        gold[~votes.covered].mean(), abs=0.02
    )


def test_labels_on_conflicts_do_not_drag_precisions_down():
    votes, gold = synthetic([0.85] * 8, [0.5, 0.5])
    labels = hardest_labels(votes, gold, 300)
    _, labelled, answers = votes.training(labels, None)
    assert labelled.hits(answers).sum() / labelled.matrix.nnz == pytest.approx(0.5)
    before, after = (label_model().fit(votes, given).precisions_.mean() for given in ({}, labels))
    assert after == pytest.approx(before, abs=0.01)


def test_a_rule_with_the_wrong_class_is_found_without_labels():
    votes, _ = synthetic([0.85] * 12, [0.5, 0.5])
    votes.rule_classes[0] = 1
    model = label_model().fit(votes, {})
    assert model.precisions_[0] < 0.3
    assert model.strengths_[0] < model.strengths_[1:].min() / 3


def test_labels_settle_a_conflict_and_can_overrule_a_rule():
    assert predict([range(50), range(50)], [0, 1], dict.fromkeys(range(5), 1))[10, 1] > 0.6
    assert predict([range(50)], [0], dict.fromkeys(range(30), 1))[40, 1] > 0.5


def test_one_contrary_label_does_not_overrule_a_rule():
    assert predict([range(20)], [0], {0: 1})[10, 0] > 0.65


def test_with_no_rules_every_document_gets_the_labels_balance():
    assert predict([], []).tolist() == [[0.5, 0.5]] * 100
    assert predict([], [], {index: int(index < 10) for index in range(100)})[0, 1] == pytest.approx(
        0.1, abs=0.04
    )


def test_rules_for_one_class_leave_other_documents_to_the_others():
    probabilities = predict([range(20), range(15, 30)], [0, 0])
    assert 0.75 < probabilities[0, 0] < probabilities[17, 0] < 0.99
    assert probabilities[50, 1] > 0.5


def test_duplicates_count_once():
    once = predict([range(30), range(20, 50)], [0, 1])
    assert predict([range(30)] * 5 + [range(20, 50)], [0] * 5 + [1]) == pytest.approx(once, abs=0.01)


def test_near_duplicates_do_not_outvote_two_independent_rules():
    near = [range(30), range(1, 31), range(2, 31), range(29)]
    assert predict([*near, range(20, 45), [*range(20, 25), *range(60, 80)]], [0] * 4 + [1, 1])[22, 1] > 0.5


def test_weights_scale_a_rules_say():
    assert predict([range(30), range(30)], [0, 1], weights=[0.5, 1])[0, 1] > 0.6
    assert predict([range(30)], [1], weights=[0])[0].tolist() == [0.5, 0.5]
    for weights in ([0.5, 1], [1, 0.5], [0, 1]):
        assert predict([range(30)] * 2, [1, 1], weights=weights) == pytest.approx(predict([range(30)], [1]))


def test_an_unknown_or_missing_model_is_explained(monkeypatch):
    with pytest.raises(DpbdError, match="default, majority, snorkel"):
        label_model("best")
    monkeypatch.setattr(module, "find_spec", lambda name: None)
    with pytest.raises(DpbdError, match=re.escape("dpbd[snorkel]")):
        label_model("snorkel")


def load(folder):
    with gzip.open(folder / "train.jsonl.gz", "rt", encoding="utf-8") as lines:
        rows = [json.loads(line) for line in lines][:5000]
    classes, gold = np.unique([row["label"] for row in rows], return_inverse=True)
    return [row["text"].lower() for row in rows], classes.tolist(), gold


def assert_keeps_up_with_majority(votes, gold):
    for labels in ({}, hardest_labels(votes, gold, 50)):
        assert accuracy("default", votes, gold, labels) > accuracy("majority", votes, gold, labels) - 0.01


def published_matcher(rule):
    """A test of a lower-case text, or None for a rule that needs a trained model."""
    if "values" in rule:
        return lambda text: any(value in text for value in rule["values"])
    if pattern := rule.get("regex", rule.get("pattern")):
        return re2.compile(pattern).search
    return (lambda text: len(text.split()) < rule["value"]) if rule["kind"].startswith("whitespace") else None


@pytest.mark.parametrize(
    ("rules", "data"),
    [("awasthi_sms", "sms_spam"), ("awasthi_trec", "trec"), ("snorkel_youtube", "youtube_spam")],
)
def test_it_keeps_up_with_majority_vote_on_published_rules(shared_data, rules, data):
    texts, classes, gold = load(shared_data / data)
    matches, rule_classes = [], []
    for rule in json.loads((shared_data / "rules" / f"{rules}.json").read_text(encoding="utf-8")):
        if matcher := published_matcher(rule):
            matches.append(np.flatnonzero([bool(matcher(text)) for text in texts]))
            rule_classes.append(classes.index(rule["label"]))
    assert_keeps_up_with_majority(Votes.from_matches(matches, rule_classes, len(texts), len(classes)), gold)


@pytest.mark.parametrize(
    "data", ["ag_news", "amazon", "banking77", "germeval2018_de", "medical_abstracts", "sms_spam", "trec"]
)
def test_it_keeps_up_with_majority_vote_on_keywords(shared_data, data):
    texts, classes, gold = load(shared_data / data)
    present = CountVectorizer(binary=True, min_df=5).fit_transform(texts).tocsc()
    hits = present.T @ np.eye(len(classes))[gold]
    precise = hits / hits.sum(axis=1, keepdims=True) > np.maximum(
        0.6, (1 + np.bincount(gold) / len(gold)) / 2
    )
    terms, rule_classes = np.nonzero(precise)
    commonest = np.argsort(-hits[terms, rule_classes], kind="stable")[:100]
    matches = [np.sort(present[:, [term]].indices) for term in terms[commonest]]
    votes = Votes.from_matches(matches, rule_classes[commonest], len(texts), len(classes))
    assert_keeps_up_with_majority(votes, gold)
