import pytest

from dpbd_backend.corpus import Corpus
from dpbd_backend.rules import Matcher, parse_condition
from dpbd_backend.rules.wording import excerpt, in_words


@pytest.mark.parametrize(
    ("condition", "words"),
    [
        ('"a" or lemma("run")', "has “a” or a form of “run”"),
        (
            "@item before <MONEY> in sentence",
            "has any item word (book) followed by an amount of money in the same sentence",
        ),
        ('"a" near "b" within 3', "has “a” and “b” within 3 words"),
        ('starts("who") and not "is"', "starts with “who” and does not have “is”"),
        ('count("!") >= 3 or uppercase > 0.5', "has “!” at least 3 times or is over 50% capitals"),
        ('("a" or "b") and "c"', "has (“a” or “b”) and “c”"),
    ],
)
def test_conditions_read_as_plain_words(condition, words):
    assert in_words(parse_condition(condition), {"item": ("book",)}).striptags() == words


def test_users_text_is_escaped_everywhere():
    condition = parse_condition(
        '"<i>" before @"<u>" or field("<s>") = "<q>" or not similar("<p>", 1) or /<a>/'
    )
    html = in_words(condition, {"<u>": ("<em>",)})
    assert all(f"&lt;{tag}&gt;" in html for tag in ("i", "u", "s", "q", "p", "a", "em"))


def test_an_excerpt_is_the_escaped_line_around_the_match():
    matcher = Matcher(Corpus.build(["filler " * 100 + "<b>great</b> " + "filler " * 100]))
    line = excerpt(matcher, parse_condition('"great"'), 0, length=50)
    assert line == "…filler &lt;b&gt;<mark>great</mark>&lt;/b&gt; filler filler filler filler…"
