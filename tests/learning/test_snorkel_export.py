import runpy

import numpy as np
import pandas as pd
import pytest

from dpbd_backend.corpus import Corpus
from dpbd_backend.corpus.encoder import EncoderError
from dpbd_backend.errors import DpbdError
from dpbd_backend.learning.snorkel_export import labeling_functions, render_module
from dpbd_backend.rules import Matcher, Phrase, Rule

labeling = pytest.importorskip("snorkel.labeling", reason="the snorkel extra is not installed")

CLASSES = ["ham", "junk mail"]
CONCEPTS = {"praise": ("great", "well made", "/love[ds]?/"), "unused": ("private",)}
FRAME = pd.DataFrame(
    {
        "text": [
            "Check\nout my channel: https://example.com/me",
            "This song is GREAT!!! I loved it.",
            "who runs education? FREE for $5",
            "The song ended. Well made, though",
            "",
            "",
        ],
        "size": ["big", "small", "big", None, "small", "big"],
    }
)
RULES = [
    '"check out" -> "junk mail"',
    'exact("FREE") or <URL> -> "junk mail"',
    'lemma("run") and not "cat" -> ham',
    '"song" before @praise in sentence -> ham',
    '@praise near "song" within 3 -> ham',
    'count("!") >= 3 -> "junk mail"',
    'starts("who") -> ham',
    "words < 5 -> ham",
    'field("size") = "big" -> "junk mail"',
]


def apply(functions, frame=FRAME):
    return labeling.PandasLFApplier(functions).apply(frame, progress_bar=False)


def run(source, tmp_path):
    (tmp_path / "exported.py").write_text(source, encoding="utf-8")
    return runpy.run_path(str(tmp_path / "exported.py"))


@pytest.fixture(scope="module")
def expected():
    matcher = Matcher(Corpus.build(FRAME["text"].tolist(), fields={"size": FRAME["size"].tolist()}), CONCEPTS)
    votes = np.full((len(FRAME), len(RULES)), -1)
    for column, rule in enumerate(map(Rule.parse, RULES)):
        votes[matcher.documents(rule.condition), column] = CLASSES.index(rule.label)
    assert (votes >= 0).any(axis=0).all()
    return votes.tolist()


def test_functions_vote_as_the_matcher_does(expected):
    functions = labeling_functions(map(Rule.parse, RULES), CLASSES, CONCEPTS, "en")
    assert apply(functions).tolist() == expected
    assert [function.name for function in functions] == RULES


def test_the_module_votes_as_the_matcher_does(expected, tmp_path):
    source = render_module(RULES, CLASSES, CONCEPTS)
    assert apply(run(source, tmp_path)["lfs"]).tolist() == expected
    assert "private" not in source


def test_users_text_stays_text_in_the_module(tmp_path):
    awkward = "it's \"\"\" {rules} \\ '''"
    rule = Rule(Phrase(awkward), awkward)
    module = run(render_module([rule, "@a -> ham"], ["ham", awkward], {"a": [f"{awkward}\nx"]}), tmp_path)
    assert (module["CLASSES"], module["CONCEPTS"]) == (["ham", awkward], {"a": [f"{awkward}\nx"]})
    assert apply(module["lfs"], pd.DataFrame({"text": [awkward, None]})).tolist() == [[1, -1], [-1, -1]]


def test_similar_rules_use_the_encoder(tmp_path):
    try:
        module = run(render_module(['similar("my card never came", 0.6) -> ham'], CLASSES), tmp_path)
    except EncoderError as error:
        pytest.skip(str(error))
    frame = pd.DataFrame({"text": ["My card still hasn't arrived", "What a great song"]})
    assert apply(module["lfs"], frame).tolist() == [[0], [-1]]


def test_the_language_is_kept(tmp_path):
    module = run(render_module(['"好吃" -> ham'], CLASSES, language="zh"), tmp_path)
    assert apply(module["lfs"], pd.DataFrame({"text": ["很好吃啊", "太慢了"]})).tolist() == [[0], [-1]]


@pytest.mark.parametrize(
    ("rule", "cause"),
    [('"a" -> eggs', "unknown class"), ("@gone -> ham", "no concept"), ('field("x") = "y" -> ham', "'x'")],
)
def test_what_a_rule_lacks_is_named(rule, cause):
    with pytest.raises(DpbdError, match=cause):
        apply(labeling_functions([rule], CLASSES))
