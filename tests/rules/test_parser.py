from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dpbd_backend import Rule
from dpbd_backend import rules as r
from dpbd_backend.corpus.tokens import CHUNK
from tests.rules.strategies import conditions

seeded = settings(max_examples=300, deadline=None, derandomize=True, database=None)
words = st.text(min_size=1, max_size=8).filter(CHUNK.search)
located = st.one_of(
    st.builds(r.Phrase, words, st.booleans()),
    st.builds(r.Lemma, words),
    st.builds(r.Concept, words | st.sampled_from(["and", "not", "before"])),
    st.builds(r.Entity, st.sampled_from(["MONEY", "WORK_OF_ART"])),
    st.builds(r.Regex, st.sampled_from(["https?://", r"a\/b", r"\\", '"', "->", "a\nb"]), st.booleans()),
)
others = st.builds(r.Field, words, st.text(max_size=5)) | st.builds(r.Similar, words, st.floats(0.01, 1))


@seeded
@given(conditions(located, others), words)
def test_rules_print_and_parse_back(condition, label):
    rule = Rule(condition, label)
    assert Rule.parse(str(rule)) == rule
    assert "\n" not in str(rule)


PIECES = [
    '"a"',
    '"',
    "/",
    "/a/",
    "(",
    ")",
    " ",
    "not ",
    " and ",
    " or ",
    " before ",
    " near ",
    " within ",
    "3",
    "1e999",
]
PIECES += [
    " in sentence",
    "->",
    " x",
    "@",
    "<URL>",
    "<",
    "count",
    "starts",
    "exact",
    "words",
    "similar",
    ",",
    "=",
    "\\",
    "\ud800",
]


@settings(seeded, max_examples=2_000)
@given(
    st.lists(st.sampled_from(PIECES) | st.text(max_size=2), max_size=10).map("".join),
    st.sampled_from(["", " -> x"]),
)
def test_any_text_is_a_rule_or_a_clear_error(text, ending):
    with suppress(r.RuleSyntaxError):
        rule = Rule.parse(text + ending)
        assert Rule.parse(str(rule)) == rule


def test_binding_is_tightest_for_before_then_not_and_or():
    loose = Rule.parse('not "a" before "b" within 2 and "c" or "d" -> x')
    assert loose == Rule.parse('((not ("a" before "b" within 2)) and "c") or "d" -> x')


@pytest.mark.parametrize(
    ("typed", "printed"),
    [
        ("“check out” → spam", '"check out" -> spam'),
        ('"a" AND NOT "b"->sci-tech', '"a" and not "b" -> "sci-tech"'),
        (
            '<money> near @"cost words" in sentence -> "a b"',
            '<MONEY> near @"cost words" in sentence -> "a b"',
        ),
        ('field("stars") = 5 -> 1', 'field("stars") = "5" -> 1'),
        ('"a" before ("b" near "c") -> x', '"a" before "b" near "c" -> x'),
    ],
)
def test_rules_are_read_as_people_type_them(typed, printed):
    assert str(Rule.parse(typed)) == printed


@pytest.mark.parametrize(
    ("text", "position", "cause"),
    [
        ("great -> x", 0, "in quotes"),
        ('"a" "b" -> x', 4, "Expected and, or"),
        ('"a" and "b -> x', 8, "never closed"),
        ('("a" or "b" -> x', 12, "closing bracket"),
        ('"a"', 3, "-> and a class"),
        ('"a" -> two words', 11, "Quote a class"),
        ('"a" or /(?<=x)y/ -> x', 7, "look-around"),
        (r"/\Qa/ -> x", 0, "cannot be run"),
        ('words < 5 before "a" -> x', 10, "before needs words"),
        ('"a" near "b" within 1.5 -> x', 20, "whole number"),
        ('" " -> x', 0, "no words"),
        ("uppercase > 50 -> x", 12, "from 0 to 1"),
        (r'"C:\dir" -> x', 0, "backslash"),
    ],
)
def test_errors_point_at_the_place(text, position, cause):
    with pytest.raises(r.RuleSyntaxError, match=cause) as raised:
        Rule.parse(text)
    assert raised.value.position == position
    assert str(raised.value).splitlines()[-1] == " " * (position + 2) + "^"


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("not " * 2_000 + '"a" -> x', "nest 20 deep"),
        ('"a" or ' * 5_000 + '"a" -> x', "10,000 characters"),
        (f"/{'a' * 3_000}/ -> x", "2,000 characters"),
        (r"/(\pL{500}){2}/ -> x", "too large"),
    ],
    ids=["nesting", "length", "regex length", "regex size"],
)
def test_rules_past_a_limit_are_refused(text, cause):
    with pytest.raises(r.RuleSyntaxError, match=cause):
        Rule.parse(text)
