import re
from dataclasses import replace

import numpy as np
import pytest

from dpbd_backend.dashboard.progress import trend
from dpbd_backend.service.ledger import draw_of
from dpbd_backend.service.quality import figures
from dpbd_backend.service.splits import Splits
from dpbd_backend.service.steps import END_MODEL, Step, _packed, gain
from tests.dashboard.offline import Filled, read, tickets

RULES = ['"invoice" -> billing', '"parcel" -> delivery', '"password" -> account', '"app" -> bug']


def taught(backend, labels, **arguments):
    texts, true = tickets()
    filled = Filled(backend, texts, labels, mode="default", **arguments)
    with filled.ledger.store.transaction():
        for index in filled.split("train")[:20]:
            filled.label(index, true[index])
        filled.write(*RULES)
    filled.trained()
    return filled


def test_test_labels_change_no_prediction_and_nothing_that_people_steer_by(backend, client):
    _, labels = tickets()
    honest = taught(backend, labels)
    test = honest.split("test")
    wrong = {name: honest.classes[number - 1] for number, name in enumerate(honest.classes)}
    altered = taught(
        backend, [wrong[label] if index in test else label for index, label in enumerate(labels)]
    )
    # People's labels on test rows must count for as little as gold ones.
    with altered.ledger.store.transaction():
        for index in test[:10]:
            altered.label(index)
    first, second = honest.trained().artefact, altered.trained().artefact

    assert np.array_equal(first.fitted.probabilities, second.fitted.probabilities)
    assert np.array_equal(first.fitted.label_probabilities, second.fitted.label_probabilities)
    assert first.items == second.items
    assert read(client, honest.path, "accuracy") != read(client, altered.path, "accuracy")
    for section in ("classes", "confusion", "thresholds"):
        assert read(client, honest.path, section) == read(client, altered.path, section)
    for path, arguments in [
        ("rules", {}),
        ("rule", {"rule": RULES[3]}),
        ("editor/preview", {"condition": '"the"', "label": "bug"}),
        ("documents", {"query": "my"}),
        ("documents", {"show": "Likely mistakes"}),
    ]:
        assert read(client, honest.path + path, **arguments) == read(client, altered.path + path, **arguments)


@pytest.mark.parametrize(("gold", "split"), [(True, "test"), (False, "audit")])
def test_rows_kept_for_measuring_are_never_shown(backend, client, gold, split):
    filled = Filled(backend, *tickets(), gold=gold)
    hidden = filled.split(split)
    filled.label(hidden[0])
    pages = [client.get(f"{filled.path}documents?page={number}").text for number in range(1, 7)]
    listed = {int(index) for index in re.findall(r'/documents/(\d+)"', "".join(pages))}
    assert listed == set(range(300)) - set(hidden)
    page = read(client, f"{filled.path}documents/{hidden[0]}")
    assert "set aside" in page
    assert filled.texts[hidden[0]] not in page
    assert "Labelled" not in read(client, filled.path + "history", show="Labels")


def test_duplicates_share_a_split_and_are_measured_once(backend):
    texts, labels = tickets()
    filled = Filled(backend, texts + [f" {text.upper()}" for text in texts], labels * 2)
    view = filled.project.view()
    assert list(view.splits.names[:300]) == list(view.splits.names[300:])
    assert view.replay.evidence.held_out == {*filled.split("dev"), *filled.split("test")}
    assert figures(filled.project, view)["end_model"]["accuracy"]["size"] == len(filled.split("test")) / 2


def test_only_audit_rows_that_were_asked_about_give_an_accuracy(backend, client):
    filled = taught(backend, tickets()[1], gold=False)
    audit = filled.project.view().splits.audit
    for index in audit[-15:]:
        filled.label(index)  # somebody's own choice
    for index in audit[:9]:
        filled.audit(index)
    assert "Not known yet Too few random rows have labels (n = 9)" in read(client, filled.path, "accuracy")
    for index in audit[9:12]:
        filled.audit(index)
    predicted = filled.trained().artefact.fitted.probabilities.argmax(axis=1)
    right = sum(filled.classes[predicted[index]] == filled.labels[index] for index in audit[:12])
    assert re.match(rf"Accuracy {right / 12:.0%} \d+%–\d+% · n = 12", read(client, filled.path, "accuracy"))
    # The first model was trained before any audit label, and is measured on them all the same.
    assert "After 0 s" in read(client, filled.path, "curve")


def test_intervals_cover_the_true_accuracy_about_95_times_in_100(backend):
    """One trained model; each trial draws the project's test rows afresh, as other texts would."""
    texts, labels = tickets()
    filled = Filled(backend, [f"{text} {copy}" for copy in range(6) for text in texts], labels * 6, share=0.1)
    view, ledger, covered = filled.project.view(), filled.ledger, []
    predicted = np.array(filled.classes)[view.artefact.fitted.probabilities.argmax(axis=1)]
    truth = (predicted == filled.labels).mean()
    for trial in range(300):
        draws = [draw_of(f"{trial} {index}") for index in range(len(predicted))]
        ledger.write("DELETE FROM gold WHERE project = ?")
        rows = [(ledger.key, draw, index, filled.labels[index]) for index, draw in enumerate(draws)]
        ledger.store.write_each("INSERT INTO gold VALUES (?1, ?2, ?4)", rows)
        ledger.store.write_each(
            "UPDATE documents SET draw = ?2 WHERE project = ?1 AND position = ?3", [row[:3] for row in rows]
        )
        redrawn = replace(view, splits=Splits.read(ledger, len(draws)))
        accuracy = figures(filled.project, redrawn)["end_model"]["accuracy"]
        covered.append(accuracy["low"] <= truth <= accuracy["high"])
    print(f"covered {np.mean(covered):.3f} of trials")
    assert 0.92 <= np.mean(covered) <= 0.98


def step(answers, right):
    """A model that is right where told, if every true class is 1."""
    packed = {"documents": _packed(np.minimum(np.arange(len(right)), 1)), END_MODEL: _packed(np.array(right))}
    return Step(answers, "", 0, answers, answers, answers, "", 0, [], 0, packed)


def test_intervals_of_a_change_cover_the_true_change():
    random, gold, covered = np.random.default_rng(0), dict.fromkeys(range(150), 1), []
    for _ in range(1000):
        luck = random.random(150)
        change = gain(step(1, luck < 0.7), step(2, (luck > 0.06) & (luck < 0.8)), gold)
        covered.append(change.low <= 0.04 <= change.high)
    assert 0.93 <= np.mean(covered) <= 0.98


@pytest.mark.parametrize(
    ("answers", "rows", "before", "after", "verdict"),
    [
        (45, 400, 0.6, 0.8, "early"),
        (90, 400, 0.6, 0.8, "rising"),
        (90, 400, 0.8, 0.8, "level"),
        (90, 400, 0.8, 0.6, "falling"),
        (90, 20, 0.8, 0.8, "unclear"),
        (90, 5, 0.2, 1.0, "unclear"),
    ],
)
def test_quality_has_levelled_off_only_if_the_rows_rule_out_a_gain(answers, rows, before, after, verdict):
    steps = [step(40, np.arange(rows) < before * rows), step(answers, np.arange(rows) < after * rows)]
    assert trend(steps, dict.fromkeys(range(rows), 1)).verdict == verdict
