from itertools import count, islice, repeat

import numpy as np
import pytest

from dpbd_backend import Document, Question, Span
from dpbd_backend.evidence import Timing
from dpbd_backend.sampling.costs import Costs
from dpbd_backend.sampling.documents import uncertainty
from dpbd_backend.sampling.scheduler import Tally, schedule
from tests.learning.topics import documents, label, workbench, write_encoder

TEXTS, GOLD = documents(400)


def mix(items):
    questions = sum(isinstance(item, Question) for item in items)
    return questions, sum(isinstance(item, Document) and item.ask_why for item in items)


def scheduled(costs, reading, acceptance=0.5):
    return mix(
        list(islice(schedule(count(), repeat(["rule"]), Tally(0, 0, 0, acceptance), costs, reading), 200))
    )


def test_rules_get_more_turns_when_they_are_cheap_beside_labels_and_are_accepted():
    usual = scheduled(Costs(), 15)
    for other in (scheduled(Costs(), 5), scheduled(Costs(verdict=4), 15)):
        assert 0 < other[0] < usual[0]
        assert 0 < other[1] < usual[1]
    assert scheduled(Costs(), 15, acceptance=0.1)[0] < usual[0] / 3


def test_costs_are_learnt_from_timings_despite_breaks():
    random = np.random.default_rng(0)
    counts = [(random.integers(5, 100), random.integers(3), 0) if i % 3 else (0, 0, 8) for i in range(400)]
    timings = [Timing(3 + 0.1 * w + 5 * h + 4 * r, w, h, r) for w, h, r in counts] + [Timing(3_600, 10)] * 3
    costs = Costs.learn([*timings, Timing(0), Timing(float("nan"))])
    assert costs.reading(np.array(50)) == pytest.approx(8, rel=0.15)
    assert (costs.highlight, costs.judging(8)) == pytest.approx((5, 35), rel=0.15)
    assert Costs.learn([]) == Costs()


def test_one_at_a_time_gives_the_mix_of_a_batch():
    bench, served = workbench([f"{text} " * 8 for text in TEXTS[:200]]), []
    label(bench, GOLD, range(9))
    batch = mix(bench.next(24))
    for _ in range(24):
        served.append(item := bench.next(1)[0])
        if isinstance(item, Question):
            for number, candidate in enumerate(item.candidates):
                bench.judge(candidate.rule, "accept" if number % 2 else "unsure")
        else:
            bench.demonstrate(item.index, bench.classes[GOLD[item.index]], [Span(0, 1)] * item.ask_why)
    assert mix(served) == batch
    assert min(batch) >= 2


def test_proposals_wait_until_there_is_something_to_go_on():
    bench = workbench([f"{text} " * 8 for text in TEXTS[:200]])
    label(bench, GOLD, np.flatnonzero(GOLD == 0)[:3])
    assert mix(bench.next(40))[0] == 0
    label(bench, GOLD, np.flatnonzero(GOLD == 1)[:3])
    assert [isinstance(item, Question) for item in bench.next(7)] == [False] * 6 + [True]


def test_slow_verdicts_bring_fewer_screens():
    bench = workbench([f"{text} " * 8 for text in TEXTS[:200]])
    label(bench, GOLD, range(12))
    usual = mix(bench.next(40))[0]
    bench.evidence.timings = [Timing(90, rules=8), Timing(16, words=72)] * 20
    assert mix(bench.next(40))[0] < usual / 2


def test_uncertain_documents_come_first_with_no_duplicates_side_by_side():
    bench = workbench(TEXTS[:150] * 3)
    label(bench, GOLD, range(12))
    first = [item.index for item in bench.next(10, questions=False)]
    doubt = uncertainty(bench.fitted.probabilities)
    assert doubt[first].mean() > np.percentile(doubt, 70)
    assert len({index % 150 for index in first} - set(range(12))) == 10


def test_every_waiting_document_is_asked_about_once():
    bench = workbench([*TEXTS[:50], "", "..."])
    label(bench, GOLD, [0, 1])
    bench.evidence.skipped, bench.evidence.held_out = {2}, {3}
    order = [item.index for item in bench.next(99, questions=False)]
    assert sorted(order) == list(range(4, 52))
    assert not {50, 51} & set(order[:20])


def test_a_rare_class_with_no_telling_name_is_found_early(tmp_path):
    texts, gold = documents(1_000, shares=[0.6, 0.38, 0.02])
    bench = workbench(texts, ["0", "1", "2"], encoder=write_encoder(tmp_path))
    for _ in range(3):
        label(bench, gold, [item.index for item in bench.next(4, questions=False)])
        bench.fit()
    assert "2" in bench.evidence.labels().values()
