import json
import random

import pytest

from dpbd_backend import Link, Options, Rule, Span, Workbench
from dpbd_backend.rules import And, Chain
from dpbd_backend.synthesis import Knowledge, synthesizer
from dpbd_backend.synthesis.ranking import MOST_SHOWN, Ranker

CLASSES = ["negative", "positive"]
OTHERS = [
    "A wonderful book for the train.",
    "These electronics are wonderful.",
    "The book was long. Great cover, though.",
    "Great service, dull book.",
    "This is not worth the money.",
    "It is not really worth it, and I loved nothing.",
    "Worth every penny: 20 dollars well spent. Loving it.",
    *(f"Plain filler sentence of kind {letter}." for letter in "abcdefghijklmnopqrst"),
]


def workbench(text, others=OTHERS, **settings):
    return Workbench([text, *others], CLASSES, options=Options(encoder="none"), **settings)


def span(text, words, concept=None):
    return Span(text.index(words), text.index(words) + len(words), concept)


def considered(bench):
    """Every condition that the last demonstration can yield."""
    shown = bench.evidence.demonstrations[-1]
    ranker = Ranker(bench.matcher, shown, Knowledge(CLASSES, {}))
    return {str(draft.condition) for draft in synthesizer.drafts(ranker, shown) if ranker.score(draft)}


def test_the_worked_example():
    bench = workbench(text := "This book was so great! I loved it.")
    bench.define_concept("item", ["book", "electronics"])
    bench.define_concept("padj", ["wonderful"])
    shown = bench.demonstrate(0, "positive", [span(text, "book"), span(text, "great", "padj")], [Link(0, 1)])
    assert bench.evidence.concepts["padj"] == ("wonderful", "great")
    assert considered(bench) >= {
        "@item and @padj",
        "@item before @padj",
        '"book" and @padj',
        "@item before @padj in sentence",
        "@item near @padj within 3",
    }
    assert any(isinstance(candidate.rule.condition, And | Chain) for candidate in shown)
    assert all(0 in bench.matches(candidate.rule) for candidate in shown)


def test_a_highlight_yields_its_words_lemma_and_entity_type():
    bench = workbench(text := "I loved it for 30 dollars")
    bench.demonstrate(0, "positive", [span(text, "loved"), span(text, "30")])
    assert considered(bench) >= {'"loved"', 'lemma("love")', '"30"', "<NUMBER>"}


def test_an_irregular_word_is_named_as_it_was_highlighted():
    bench = workbench(text := "The best book", ["A better book", "Better still", "A dull book"])
    bench.demonstrate(0, "positive", [span(text, "best")])
    assert 'lemma("best")' in considered(bench)
    assert bench.matches('lemma("best") -> positive').tolist() == [0, 1, 2]


def test_a_rule_within_an_accepted_one_is_not_offered():
    bench = workbench(text := "I loved it")
    bench.judge('lemma("love") -> positive', "accept")
    assert bench.demonstrate(0, "positive", [span(text, "loved")]) == []
    assert bench.demonstrate(0, "negative", [span(text, "loved")])


def test_the_parts_of_an_or_are_ticked_in_its_place():
    bench = workbench(text := "wonderful and great")
    shown = bench.demonstrate(0, "positive", [span(text, "wonderful"), span(text, "great")])
    ticked = {str(candidate.rule.condition): candidate.likely for candidate in shown}
    assert [likely for rule, likely in ticked.items() if " or " in rule] == [False]
    assert ticked['"wonderful"']
    assert ticked['"great"']


def test_unlinked_highlights_yield_and_and_or():
    bench = workbench(text := "great and wonderful")
    bench.demonstrate(0, "positive", [span(text, "great"), span(text, "wonderful")])
    for word in ("and", "or"):
        assert considered(bench) & {f'"great" {word} "wonderful"', f'"wonderful" {word} "great"'}


def test_linked_highlights_are_not_offered_as_alternatives():
    bench = workbench(text := "great and wonderful")
    bench.demonstrate(0, "positive", [span(text, "great"), span(text, "wonderful")], [Link(0, 1)])
    assert not any(" or " in condition for condition in considered(bench))


def test_a_long_highlight_yields_its_parts_with_their_negation():
    bench = workbench(text := "Honestly it is not worth the trouble at all")
    bench.demonstrate(0, "negative", [span(text, "it is not worth the trouble")])
    assert '"not worth"' in considered(bench)
    assert not considered(bench) & {'"worth"', '"worth the trouble"'}


def test_links_chain_and_follow_the_order_of_the_text():
    bench = workbench(text := "The book has a great cover")
    spans = [span(text, words) for words in ("book", "great", "cover")]
    bench.demonstrate(0, "positive", spans, [Link(1, 0), Link(1, 2)])
    assert '"book" before "great" before "cover"' in considered(bench)


def test_a_sloppy_drag_is_widened_to_whole_words():
    bench = workbench(text := "So (wonderful), truly")
    shown = bench.demonstrate(0, "positive", [span(text, "(wonderf", "padj"), span(text, " ")])
    assert bench.evidence.concepts == {"padj": ("wonderful",)}
    assert [candidate.matched for candidate in shown] == [3]


def test_a_filed_highlight_stays_words_even_if_it_looks_like_a_regex():
    bench = workbench(text := "see /./ here")
    bench.demonstrate(0, "positive", [span(text, "/./", "odd")])
    assert bench.matches(Rule.parse("@odd -> positive")).tolist() == [0]


def test_a_judged_rule_is_not_offered_again_in_any_guise():
    bench = workbench(text := "A wonderful film")
    bench.judge(Rule.parse("/wonderful/ -> positive"), "reject")
    assert bench.demonstrate(0, "positive", [span(text, "wonderful")]) == []


def test_labels_move_a_rule_down_and_show_in_its_record():
    others = ["cheap thing"] * 6 + ["sturdy thing"] * 6 + ["plain"] * 100
    bench = workbench(text := "it is cheap and sturdy", others)
    for index in range(1, 5):
        bench.demonstrate(index, "negative")
    shown = bench.demonstrate(0, "positive", [span(text, "cheap"), span(text, "sturdy")])
    assert (str(shown[0].rule), shown[0].likely) == ('"sturdy" -> positive', True)
    assert not any(candidate.likely for candidate in shown if "cheap" in str(candidate.rule))


def test_thirty_linked_highlights_stay_bounded():
    chance = random.Random(0)
    words = [f"word{letter}{other}" for letter in "abcdef" for other in "vwxyz"]
    bench = workbench(text := " ".join(words), [" ".join(chance.sample(words, 5)) for _ in range(300)])
    links = [Link(a, b) for a in range(30) for b in range(a)]
    shown = bench.demonstrate(0, "positive", [span(text, word) for word in words], links)
    assert 0 < len(shown) <= MOST_SHOWN
    assert len(considered(bench)) < 200
    assert len({bench.matches(candidate.rule).tobytes() for candidate in shown}) == len(shown)


def test_chinese_highlights_yield_runs_of_characters():
    bench = workbench(
        text := "味道非常好吃，送餐很快", ["好吃", "很好吃", "难吃", "太慢了"] * 5, language="zh"
    )
    shown = bench.demonstrate(0, "positive", [span(text, "非常好吃")])
    assert Rule.parse('"好吃" -> positive') in [candidate.rule for candidate in shown]


@pytest.mark.parametrize("dataset", ["amazon", "youtube"])
def test_real_demonstrations_each_yield_rules_that_match_their_document(shared_data, dataset):
    rows = map(json.loads, (shared_data / "ruler_demonstrations.jsonl").read_text().splitlines())
    rows = [
        row for row in rows if row["dataset"] == dataset and row["user_label"] is not None and row["spans"]
    ]
    bench = workbench(rows[0]["text"], [row["text"] for row in rows[1:]])
    for index, row in enumerate(rows):
        spans = [Span(each["start"], each["end"], each["concept"]) for each in row["spans"]]
        groups = [each["link"] for each in row["spans"]]
        links = [Link(groups.index(group), at) for at, group in enumerate(groups) if group is not None]
        shown = bench.demonstrate(index, CLASSES[row["user_label"]], spans, links)
        assert 0 < len(shown) <= MOST_SHOWN
        assert all(index in bench.matches(candidate.rule) for candidate in shown)
