import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from dpbd_backend import DpbdError, Span
from dpbd_backend.learning import logistic, space
from dpbd_backend.learning.calibration import best_scale
from dpbd_backend.learning.examples import Examples, name_examples
from dpbd_backend.learning.linear import softmax
from dpbd_backend.learning.metrics import evaluate
from dpbd_backend.learning.model import Model
from tests.learning.topics import CLASSES, accuracy, documents, label, workbench, write_encoder

TEXTS, GOLD = documents(600)
NEW_TEXTS, NEW_GOLD = documents(300, seed=1)
NUMBERS = ["0", "1", "2"]


@pytest.fixture(scope="module")
def encoder(tmp_path_factory):
    return write_encoder(tmp_path_factory.mktemp("encoder"))


def test_class_names_or_descriptions_are_enough_to_start(encoder):
    assert accuracy(workbench(TEXTS, encoder=encoder).predict_proba(NEW_TEXTS), NEW_GOLD) > 0.9
    described = workbench(
        TEXTS, NUMBERS, encoder=encoder, descriptions={"0": "soup", "1": "goal", "2": "hotel"}
    )
    assert accuracy(described.predict_proba(NEW_TEXTS), NEW_GOLD) > 0.9


@pytest.mark.parametrize("names", [NUMBERS, ["A", "B", "C"], ["LABEL_0", "LABEL_1", "LABEL_2"]])
def test_names_that_say_nothing_are_ignored(names, encoder):
    assert np.allclose(workbench(TEXTS[:50], names, encoder=encoder).predict_proba(), 1 / 3)


def test_names_in_one_character_of_another_script_count():
    assert (
        len(name_examples(space.TopicSpace(space.Reading(workbench(TEXTS[:9]).corpus)), ["好", "差"], {}))
        == 2
    )


def test_labels_overrule_misleading_names(encoder):
    bench = workbench(TEXTS, CLASSES[1:] + CLASSES[:1], encoder=encoder)
    label(bench, GOLD, range(20))
    assert accuracy(bench.predict_proba(NEW_TEXTS), NEW_GOLD) > 0.9


@pytest.mark.parametrize("end_model", ["default", "bag-of-words"])
def test_rules_alone_teach_documents_that_no_rule_covers(end_model):
    bench = workbench(TEXTS, NUMBERS, end_model=end_model)
    for word, name in zip(["soup", "goal", "hotel", "rice", "coach", "visa"], NUMBERS * 2, strict=True):
        bench.judge(f'"{word}" -> {name}', "accept")
    bench.fit()
    uncovered = ~bench.fitted.votes.covered
    assert accuracy(bench.predict_proba()[uncovered], GOLD[uncovered]) > 0.85


def test_the_bag_of_words_handles_two_classes_out_of_three():
    bench = workbench(TEXTS, end_model="bag-of-words")
    label(bench, GOLD, np.flatnonzero(GOLD > 0)[:60])
    known = NEW_GOLD > 0
    assert accuracy(bench.predict_proba(NEW_TEXTS)[known], NEW_GOLD[known]) > 0.9


def test_a_highlight_teaches_more_than_its_label():
    def belief(spans):
        bench = workbench(["soup goal", *TEXTS], NUMBERS)
        bench.demonstrate(0, "0", spans)
        bench.demonstrate(1 + GOLD.argmax(), "2")
        return bench.predict_proba(["soup we it was", "goal we it was"])[:, 0]

    (soup, goal), (plain_soup, plain_goal) = belief([Span(0, 4)]), belief([])
    assert soup - goal > plain_soup - plain_goal + 0.01


def test_character_n_grams_read_words_never_seen():
    bench = workbench(TEXTS, NUMBERS)
    label(bench, GOLD, range(60))
    assert bench.predict_proba(["cheesecake", "goalkeeper", "airports"]).argmax(axis=1).tolist() == [0, 1, 2]


@pytest.mark.parametrize("noise", [0.0, 0.4])
def test_confidence_follows_accuracy(noise):
    random = np.random.default_rng(0)
    texts, gold = documents(3_000)
    gold = np.where(random.random(len(gold)) < noise, random.integers(3, size=len(gold)), gold)
    bench = workbench(texts[:600], NUMBERS)
    label(bench, gold, range(300))
    assert evaluate(gold[600:], bench.predict_proba(texts[600:])).calibration_error.value < 0.1


def test_the_best_scale_recovers_a_known_temperature():
    random = np.random.default_rng(0)
    scores = random.normal(size=(5_000, 4)).astype(np.float32)
    answers = (0.5 * scores + random.gumbel(size=scores.shape)).argmax(axis=1)
    assert best_scale(scores, answers, usual=1, spread=0.5) == pytest.approx(0.5, abs=0.06)


@pytest.mark.parametrize("largest_kernel", [0, 1_000])
def test_the_dual_solver_agrees_with_scikit_learn(largest_kernel, monkeypatch):
    monkeypatch.setattr(logistic, "LARGEST_KERNEL", largest_kernel)
    features = space.TopicSpace(space.Reading(workbench(TEXTS[:80]).corpus)).sample.features
    examples = Examples.of(features, GOLD[:80], 3, 1.0, whole=True)
    regression, prior = logistic.Regression(examples), np.zeros((features.dense.shape[1], 3), np.float32)
    ours = softmax(regression.weights(prior, regression.solve(prior)).scores(features))
    scaled = np.hstack(
        [
            features.dense * logistic.DENSE_VARIANCE**0.5,
            features.lexical.toarray() * logistic.LEXICAL_VARIANCE**0.5,
            np.ones((80, 1)),
        ]
    )
    peer = LogisticRegression(fit_intercept=False).fit(scaled, GOLD[:80], examples.weights)
    assert np.abs(ours - peer.predict_proba(scaled)).max() < 0.03


@pytest.mark.parametrize("kind", ["embeddings", "lexical", "bag-of-words"])
def test_a_saved_model_gives_the_workbench_s_answers(kind, encoder, tmp_path):
    options = {"embeddings": {"encoder": encoder}, "lexical": {}, "bag-of-words": {"end_model": kind}}[kind]
    bench = workbench(TEXTS, **options)
    label(bench, GOLD, range(40))
    bench.model.save(tmp_path)
    model = Model.load(tmp_path)
    assert model.classes == CLASSES
    assert np.array_equal(model.predict_proba(NEW_TEXTS), bench.predict_proba(NEW_TEXTS))
    assert np.allclose(model.predict_proba(TEXTS), bench.fitted.probabilities, atol=1e-4)
    assert model.predict_proba([]).shape == (0, 3)
    assert "cheese" in model.strongest_features("the cheese was very flight", 1, "food")[0][0]


def test_bad_folders_and_texts_are_refused(tmp_path):
    with pytest.raises(DpbdError, match="does not hold a whole model"):
        Model.load(tmp_path)
    model = workbench(TEXTS[:20]).model
    model.save(tmp_path)
    (tmp_path / "arrays.npz").write_bytes((tmp_path / "arrays.npz").read_bytes()[:500])
    with pytest.raises(DpbdError, match="does not hold a whole model"):
        Model.load(tmp_path)
    for texts in ("one text", [None]):
        with pytest.raises(DpbdError, match="list of strings"):
            model.predict_proba(texts)


def test_a_corpus_larger_than_the_sample_is_scored_in_runs(monkeypatch):
    monkeypatch.setattr(space, "WORKING_SAMPLE", 250)
    monkeypatch.setattr(space, "DOCUMENTS_AT_ONCE", 170)
    bench = workbench(TEXTS, NUMBERS)
    label(bench, GOLD, range(30))
    assert np.allclose(bench.predict_proba(TEXTS), bench.fitted.probabilities, atol=1e-4)
    assert accuracy(bench.fitted.probabilities, GOLD) > 0.95


@pytest.mark.parametrize("end_model", ["default", "bag-of-words"])
def test_many_classes_with_a_label_each(end_model):
    texts = [f"about item{number} and kind{number}" for number in range(150)] * 3
    bench = workbench(texts, [str(number) for number in range(150)], end_model=end_model)
    label(bench, range(150), range(150))
    assert accuracy(bench.predict_proba(texts[:150]), np.arange(150)) > 0.95
