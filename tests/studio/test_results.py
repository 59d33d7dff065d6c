import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpbd_backend.corpus import Corpus
from dpbd_backend.evidence import Link, Span, Verdict
from dpbd_backend.rules import Matcher
from dpbd_backend.studio.config import classification_config
from dpbd_backend.studio.layout import read_layout
from dpbd_backend.studio.results import choice_id, hint_results, read_demonstration, read_verdicts
from tests.live.stack import choice, highlight

LAYOUT = read_layout(classification_config(["good", "bad"]))
TEXT = "🙂 A great\r\nbook for 20 at www.example.org"
GOOD = choice("label", "good")


def read(*result, text=TEXT):
    return read_demonstration(list(result), LAYOUT, 7, [text])


def relation(source, target, direction="right"):
    return {"type": "relation", "from_id": source["id"], "to_id": target["id"], "direction": direction}


def test_highlights_concepts_and_links_are_read():
    great, book = highlight(TEXT, "great", "praise"), highlight(TEXT, "book")
    named = {"id": book["id"], "from_name": "concept", "type": "textarea", "value": {"text": [" @my  item "]}}
    shown = read(great, book, named, GOOD, relation(great, book, "left"), relation(great, book, "bi"))
    assert (shown.index, shown.label) == (7, "good")
    assert shown.spans == (Span(4, 9, "praise"), Span(11, 15, "my item"))
    assert shown.links == (Link(1, 0), Link(0, 1, directed=False))


def test_a_highlight_across_lines_survives_the_way_label_studio_records_it():
    across = highlight(TEXT, "great\r\nbook")
    across["value"]["text"] = "great\\n\\nbook"
    assert read(across, GOOD).spans == (Span(4, 15),)


def test_what_no_longer_fits_is_dropped_and_the_class_kept():
    great, gone = highlight(TEXT, "great"), {"id": "gone"}
    outside = great | {"id": "out", "value": {"start": 500, "end": 510}}
    assert read(great, outside, relation(great, gone), GOOD).links == ()
    assert read(great, outside, GOOD, text="The task was edited").spans == ()


@pytest.mark.parametrize("result", [[], [choice("label", "removed class")], [choice("rules", "good")]])
def test_no_known_class_is_no_demonstration(result):
    assert read(*result) is None


def test_our_hints_are_evidence_only_once_a_person_links_them():
    hints = hint_results(Matcher(Corpus.build([TEXT]), {"item": ("book",)}), 0, LAYOUT, [TEXT])
    assert [hint["value"]["text"] for hint in hints] == ["book", "www.example.org", "20"]
    assert read(*hints, GOOD).spans == ()
    great = highlight(TEXT, "great")
    assert read(great, *hints, relation(great, hints[0]), GOOD).spans == (Span(4, 9), Span(11, 15, "item"))


def test_an_untouched_tick_is_weaker_than_one_that_was_made():
    ticks = choice("rules", choice_id("kept"), choice_id("made"))
    verdicts = read_verdicts(
        [ticks], LAYOUT, ["kept", "made", "removed", "left"], ["kept", "removed"], proposed=False
    )
    assert verdicts == [Verdict.PROBABLY, Verdict.ACCEPT, Verdict.PROBABLY_NOT, Verdict.PROBABLY_NOT]


def test_proposals_take_graded_verdicts():
    ticks = choice("rules", choice_id("a"), choice_id("b", Verdict.PROBABLY), choice_id("c", Verdict.UNSURE))
    verdicts = read_verdicts([ticks], LAYOUT, "abcd", [], proposed=True)
    assert verdicts == [Verdict.ACCEPT, Verdict.PROBABLY, Verdict.UNSURE, Verdict.REJECT]


KEYS = ["start", "end", "text", "labels", "choices"]
scraps = st.recursive(
    st.none()
    | st.booleans()
    | st.integers(-5, 60)
    | st.floats()
    | st.text(max_size=3)
    | st.sampled_from(["@", "good"]),
    lambda inner: st.lists(inner, max_size=2) | st.dictionaries(st.sampled_from(KEYS), inner),
    max_leaves=6,
)
offsets = st.fixed_dictionaries({"start": st.integers(-5, 60), "end": st.integers(-5, 60), "labels": scraps})
items = st.fixed_dictionaries(
    {},
    optional={
        "from_name": st.sampled_from(["spans", "hints", "concept", "label", "rules"]) | scraps,
        "type": st.just("relation") | scraps,
        "value": offsets | scraps,
        "meta": scraps,
        **dict.fromkeys(["id", "from_id", "to_id"], st.sampled_from("ab") | scraps),
    },
)


@settings(max_examples=400, deadline=None, derandomize=True, database=None)
@given(st.lists(items | scraps, max_size=6))
def test_any_result_reads_as_something_valid(result):
    shown = read(GOOD, *result)
    assert all(0 <= span.start < span.end <= len(TEXT) and span.concept != "" for span in shown.spans)
    assert all(max(link.source, link.target) < len(shown.spans) for link in shown.links)
    assert read_verdicts(result, LAYOUT, ["a"], [], proposed=False) == [Verdict.PROBABLY_NOT]
