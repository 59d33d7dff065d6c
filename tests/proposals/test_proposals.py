from itertools import islice

import numpy as np
import pytest

from dpbd_backend import DpbdError, Rule, Workbench
from dpbd_backend.learning.options import Options
from dpbd_backend.learning.spaces import Spaces
from dpbd_backend.proposals import modes
from dpbd_backend.proposals.catalogue import Catalogue
from dpbd_backend.proposals.usefulness import Described, Usefulness
from tests.learning.topics import CLASSES, TOPICS, documents, label, workbench, write_encoder

TEXTS, GOLD = documents(600)


def started(**options):
    bench = workbench(TEXTS, **options)
    label(bench, GOLD, range(15))
    return bench


def proposed(bench, screens, pending=()):
    return [candidate for screen in islice(bench.proposals(pending), screens) for candidate in screen]


def precision(bench, rule):
    return (GOLD[bench.matches(rule)] == CLASSES.index(rule.label)).mean()


def catalogued(bench):
    catalogue = Catalogue(Spaces(bench.corpus, bench.options.encoder, False).current(), bench.matcher)
    return catalogue.fixed, catalogue.changing()


@pytest.mark.parametrize("embedded", [False, True])
def test_a_stop_word_waits_however_well_it_marks_a_class(embedded, tmp_path):
    texts = [text + " whereas" * (number == 0) for text, number in zip(TEXTS, GOLD.tolist(), strict=True)]
    bench = workbench(texts, encoder=write_encoder(tmp_path) if embedded else "none")
    label(bench, GOLD, range(15))
    assert '"whereas" -> food' not in [str(candidate.rule) for candidate in proposed(bench, 1)]


def test_the_families_and_their_matches(tmp_path):
    extra = ["It isn't worth $5, see www.example.com", "she runs", "we were running"] * 6
    bench = workbench([*TEXTS[:200], *extra], encoder=write_encoder(tmp_path))
    bench.define_concept("meal", ["soup", "rice"])
    names = []
    for entries in catalogued(bench):
        for row, condition in enumerate(entries.conditions):
            names.append(str(condition))
            rule = Rule.parse(f"{condition} -> food")
            assert bench.matches(rule).tolist() == sorted(entries.matches[[row]].indices), rule
    assert {'"soup"', 'lemma("run")', '"isn\'t worth"', 'starts("she")', "<URL>", "@meal"} <= set(names)
    assert any(name.startswith("similar(") for name in names)
    assert '"worth"' not in names  # it is always negated


@pytest.mark.parametrize("language", ["zh", "en"])
def test_phrases_are_spelt_without_spaces_where_the_script_has_none(language):
    bench = Workbench(["送餐太慢了", "味道很好吃"] * 10, ["差", "好"], language=language)
    assert '"太慢"' in map(str, catalogued(bench)[0].conditions)


@pytest.mark.parametrize("mode", ["default", "verified"])
def test_a_screen_is_good_varied_and_grouped(mode):
    bench = started(mode=mode)
    screen = proposed(bench, 1)
    labels = [candidate.rule.label for candidate in screen]
    assert len(screen) == 8
    assert labels == sorted(labels)
    assert set(labels) == set(CLASSES)
    assert np.mean([precision(bench, candidate.rule) > 0.9 for candidate in screen]) >= 0.75
    for candidate in screen:
        assert not candidate.likely
        assert candidate.matched == len(bench.matches(candidate.rule))
        assert set(candidate.examples) <= set(bench.matches(candidate.rule))


def test_nothing_judged_or_pending_is_repeated_or_restated():
    bench = started()
    first = [candidate.rule for candidate in proposed(bench, 2)]
    for rule, verdict in zip(first, ["accept", "reject", "unsure", "probably"] * 2, strict=False):
        bench.judge(rule, verdict)
    bench.fit()
    later = [candidate.rule for candidate in proposed(bench, 4, pending=first[8:])]
    matches = [set(bench.matches(rule)) for rule in first + later]
    assert len(later) == 32
    assert max(len(a & b) / len(a | b) for i, a in enumerate(matches) for b in matches[:i]) < 0.7


def test_proposals_run_out():
    bench = workbench(["good film", "bad film"] * 10, ["yes", "no"])
    assert 0 < len(proposed(bench, 100)) < 8


@pytest.mark.parametrize("mode", ["default", "verified"])
def test_only_accepted_rules_vote(mode):
    bench = started(mode=mode)
    bench.judge('"soup" -> food', "accept")
    bench.judge('"goal" -> sport', "probably not")
    bench.fit()
    assert bench.fitted.rules == [Rule.parse('"soup" -> food')]


@pytest.mark.parametrize("mode", ["confident", "bounded"])
def test_unseen_rules_are_marked_and_a_rejected_one_never_votes(mode, monkeypatch):
    monkeypatch.setattr(modes, "UNSEEN_A_CLASS", 7)
    bench = started(mode=mode)
    bench.judge('"soup" -> food', "accept")
    bench.fit()
    rules, seen = bench.fitted.rules, bench.fitted.seen
    assert seen.tolist() == [True] + [False] * (len(rules) - 1)
    assert len(rules) > 20
    assert (len(rules) <= 1 + 3 * modes.UNSEEN_A_CLASS) == (mode == "bounded")
    assert np.mean([precision(bench, rule) for rule in rules]) > 0.9
    bench.judge(rules[1], "reject")
    bench.fit()
    assert rules[1] not in bench.fitted.rules


def test_the_paper_s_acquisitions():
    mu, sigma = np.array([0.95, 0.7, 0.6, 0.1]), np.array([0.01, 0.02, 0.2, 0.05])
    assert modes.priorities("verified", mu, sigma, np.ones(4)).argmax() == 0
    assert np.argsort(-modes.priorities("bounded", mu, sigma, np.ones(4))).tolist() == [2, 1, 0, 3]
    assert modes.precision_bars(np.array([0.5, 0.9, 0.01])) == pytest.approx([0.7, 0.94, 0.6])


def test_the_usefulness_model_learns_each_class_s_taste_and_grows_surer():
    random = np.random.default_rng(0)
    vectors = np.eye(6, dtype=np.float32)[random.integers(6, size=400)]
    classes = random.integers(2, size=400)
    rules = Described(np.tile([1.0, 0, 0, 0], (400, 1)), vectors, classes)
    useful = (vectors.argmax(axis=1) < 3) == (classes == 0)
    mu, sigma = Usefulness(2, 0).fit(rules, useful * 1.0, np.ones(400)).predict(rules)
    blank_mu, blank_sigma = Usefulness(2, 0).fit(rules, useful * 1.0, np.zeros(400)).predict(rules)
    assert mu[useful].min() > 0.7
    assert mu[~useful].max() < 0.3
    assert blank_mu == pytest.approx(0.5, abs=1e-3)
    assert sigma.mean() < blank_sigma.mean() / 2


@pytest.mark.parametrize("embedded", [True, False])
def test_a_concept_is_offered_words_of_its_kind(embedded, tmp_path):
    bench = workbench(TEXTS, encoder=write_encoder(tmp_path) if embedded else "none")
    bench.define_concept("meal", ["Soup", "/ric\\w/"])
    suggested = bench.suggest_entries("meal", 6)
    assert len(suggested) == 6
    assert set(suggested) <= set(TOPICS["food"].split()) - {"soup", "rice"}
    with pytest.raises(DpbdError, match="no concept"):
        bench.suggest_entries("drink")


@pytest.mark.parametrize("given", [{"mode": "x"}, {"end_model": "x"}, {"label_model": "x"}, {"encoder": ""}])
def test_unknown_options_are_refused(given):
    with pytest.raises(DpbdError):
        Options(**given)
