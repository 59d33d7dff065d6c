"""What the service relies on: a fit follows from the evidence alone, and can be handed to another process."""

from copy import deepcopy

import numpy as np
import pytest

from dpbd_backend import Question, Span
from dpbd_backend.evidence import Origin
from dpbd_backend.learning.fitted import Fitted
from dpbd_backend.learning.trainer import Trainer
from tests.learning.topics import CLASSES, accuracy, documents, label, workbench, write_encoder

TEXTS, GOLD = documents(300)
FIRST_WORD = Span(0, TEXTS[0].index(" "))


def worked(**options):
    bench = workbench(TEXTS, **options)
    for first in (0, 5, 10):
        label(bench, GOLD, range(first, first + 5))
        for number, candidate in enumerate(next(bench.proposals())):
            bench.judge(candidate.rule, "accept" if number % 4 else "reject")
        bench.fit()
    return bench


@pytest.mark.parametrize("mode", ["default", "bounded"])
def test_the_same_evidence_gives_the_same_fit_and_queue(mode, tmp_path):
    options = {"mode": mode, "encoder": write_encoder(tmp_path)}
    old, new = worked(**options), workbench(TEXTS, **options)
    new.evidence = deepcopy(old.evidence)
    assert new.next(40) == old.next(40) == old.next(40)
    assert new.fitted.rules == old.fitted.rules
    assert np.array_equal(new.fitted.probabilities, old.fitted.probabilities)
    assert {judgement.origin for judgement in old.evidence.judgements} == {Origin.PROPOSED}


def test_a_loaded_fit_ranks_candidates_with_no_training(tmp_path, monkeypatch):
    worker, server = worked(), workbench(TEXTS, background=True)
    worker.fitted.save(tmp_path)
    monkeypatch.delattr(Trainer, "train")
    server.evidence, server.fitted = deepcopy(worker.evidence), Fitted.load(tmp_path)
    assert server.fitted.rules == worker.fitted.rules
    assert (server.fitted.votes.matrix != worker.fitted.votes.matrix).nnz == 0
    assert np.array_equal(server.predict_proba(), worker.predict_proba())
    shown = 20, CLASSES[GOLD[20]], [Span(0, len(TEXTS[20]))]
    assert server.demonstrate(*shown) == worker.demonstrate(*shown) != []


def test_held_out_documents_train_nothing_and_are_not_shown():
    def fitted(wrongly_labelled):
        bench = workbench(TEXTS, mode="bounded")
        bench.evidence.held_out = set(range(100, 200))
        label(bench, GOLD, range(15))
        for index in wrongly_labelled:
            bench.demonstrate(index, CLASSES[GOLD[index] - 1], [Span(0, 5)])
        return bench

    clean, tempted = fitted([]), fitted(range(100, 200))
    assert np.array_equal(clean.predict_proba(), tempted.predict_proba())
    items = tempted.next(200)
    assert items == clean.next(200)
    for item in items:
        shown = (
            [i for c in item.candidates for i in c.examples] if isinstance(item, Question) else [item.index]
        )
        assert not clean.evidence.held_out & set(shown)


def test_self_training_leaves_held_out_documents_alone():
    bench = workbench(TEXTS, ["0", "1", "2"])
    bench.evidence.held_out = set(range(20, 300))
    bench.judge('"soup" -> 0', "accept")
    bench.fit()
    assert bench._trained.sample.documents.tolist() == list(range(20))


def test_a_person_s_label_wins_and_a_few_wrong_ones_do_no_harm():
    bench = workbench(TEXTS)
    label(bench, GOLD, range(5, 45))
    label(bench, GOLD - 1, range(5))
    probabilities = bench.predict_proba()
    assert probabilities[0, GOLD[0] - 1] == 1
    assert accuracy(probabilities[45:], GOLD[45:]) > 0.95


def test_the_labels_only_comparison_leaves_rules_and_highlights_out():
    rich, plain = worked(), workbench(TEXTS)
    rich.demonstrate(0, CLASSES[GOLD[0]], [FIRST_WORD])
    label(plain, GOLD, range(15))
    assert np.array_equal(rich.labels_only_proba([200, 100]), plain.predict_proba()[[200, 100]])


def test_the_verified_mode_ticks_nothing():
    def ticks(mode):
        bench = workbench(["soup", *TEXTS], mode=mode)
        label(bench, [0, *GOLD], range(1, 40))
        bench.fit()
        return [candidate.likely for candidate in bench.demonstrate(0, "food", [Span(0, 4)])]

    assert (ticks("default"), ticks("verified")) == ([True], [False])


@pytest.mark.parametrize("texts", [[], [""], ["", " ", "!"], ["the same"] * 12])
@pytest.mark.parametrize(
    "options", [{}, {"end_model": "bag-of-words"}, {"mode": "confident", "encoder": "tiny"}]
)
def test_every_call_works_on_next_to_nothing(texts, options, tmp_path):
    bench = workbench(
        texts, **options | ({"encoder": write_encoder(tmp_path)} if "encoder" in options else {})
    )
    assert len(bench.next(20, questions=False)) == len(texts)
    label(bench, [1], range(min(len(texts), 1)))
    bench.judge('"soup" -> food', "accept")
    bench.fit()
    assert len(list(bench.proposals())) <= 1
    assert bench.predict_proba().shape == (len(texts), 3)
    assert bench.predict_proba(["", "soup"]).sum(axis=1) == pytest.approx(1)
