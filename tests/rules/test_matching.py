import gzip
import json

import pytest

from dpbd_backend import DpbdError
from dpbd_backend.corpus import Corpus
from dpbd_backend.corpus.strings import Strings
from dpbd_backend.rules import Matcher, Regex, parse_condition
from dpbd_backend.rules.regexes import every_match, regex_spans


def matches(condition, text, language="en"):
    return len(Matcher(Corpus.build([text], language)).documents(parse_condition(condition))) == 1


@pytest.mark.parametrize(
    ("condition", "hit", "miss"),
    [
        ('"cat"', "A CAT.", "education"),
        ('"check out"', "check\r\n  OUT", "check it out"),
        ('":("', "so sad:(", "note: (see below)"),
        ('"$5"', "only $5!", "only $50"),
        ('"don\'t"', "I DON’T care", "I do care"),
        ('"cool"', "Cool\ufeff", "coolant"),
        ('"love"', "great!!!love it", "glove"),
        ('"good"', "good.but slow", "see good.com"),
        ('"café"', "cafe\u0301", "cafe"),
        ('exact("FREE")', "it is FREE", "it is Free"),
        ('lemma("run")', "She ran", "rung"),
        ("<URL>", "at www.example.org/a now", "fine.but no"),
        ("<EMAIL>", "to a@example.org.", "to @someone"),
        ("<NUMBER>", "3.50 each", "some each"),
        ("/https?:/", "HTTP://x", "htp:"),
        ("exact(/[A-Z]{3}/)", "a USB plug", "a usb plug"),
        ('"a" before "b" within 1', "a x b", "a x y b"),
        ('"a" near "b" in sentence', "b then a", "Then b! Then a"),
        ('"so" near "so"', "so so", "so"),
        ('starts("who")', "  Who is it", "and who"),
        ('count("!") >= 3', "wow!!!", "wow!!"),
        ("count(/[0-9]/) >= 5", "call 12345", "call 1234"),
        ("words < 5", "I don't like it.", "one two three four five"),
        ("uppercase > 0.5", "BUY it 123", "Buy it"),
        ("letters < 0.5", "a 123", "abc 1"),
    ],
)
def test_each_form_matches_what_it_says(condition, hit, miss):
    assert matches(condition, hit)
    assert not matches(condition, miss)


def test_other_languages_have_their_own_tokens_and_lemmas():
    assert matches('lemma("Haus")', "Die Häuser stehen.", "de")
    assert matches('"好吃" before "快" within 3', "很好吃，送餐快", "zh")
    assert not matches('"好吃" before "快" in sentence', "很好吃。送餐快", "zh")
    assert matches('"好吃" before "pizza" in sentence', "很好吃的pizza，送餐快", "en")
    assert matches('"おいしい"', "とてもおいしいです。", "xx")


def test_an_unknown_language_is_named():
    with pytest.raises(DpbdError, match="'klingon'"):
        Corpus.build(["a"], "klingon")


def test_a_concept_edit_changes_matches_at_once():
    matcher, praise = Matcher(Corpus.build(["great", "well made", "loved"])), parse_condition("@praise")
    assert matcher.using({"praise": ("great",)}).documents(praise).tolist() == [0]
    assert matcher.using({"praise": ("well made", "/love[ds]?/")}).documents(praise).tolist() == [1, 2]


def test_spans_count_code_points_and_show_only_what_made_the_match():
    text = "🙂 good price. A good\r\nbook, and a price"
    spans = Matcher(Corpus.build([text])).spans(parse_condition('"good" before "book" within 0'), 0)
    assert spans == [(16, 20), (22, 26)]


@pytest.mark.parametrize(
    ("condition", "hint"), [("@prase", "Did you mean 'praise'"), ('field("x") = 1', "channel")]
)
def test_unknown_names_are_refused_with_the_choices(condition, hint):
    matcher = Matcher(Corpus.build(["a"], fields={"channel": ["email"]}), {"praise": ("great",)})
    with pytest.raises(DpbdError, match=hint):
        matcher.check(parse_condition(condition))


@pytest.mark.parametrize(
    ("name", "language", "word"), [("germeval2018_de", "de", "Merkel"), ("waimai_zh", "zh", "好吃")]
)
def test_real_german_and_chinese(shared_data, name, language, word):
    with gzip.open(shared_data / name / "test.jsonl.gz") as lines:
        texts = [json.loads(line)["text"] for line in lines]
    found = set(Matcher(Corpus.build(texts, language)).documents(parse_condition(f'"{word}"')).tolist())
    containing = {index for index, text in enumerate(texts) if word.lower() in text.lower()}
    assert found <= containing
    # German joins words, and a part of a word is no match.
    assert len(found) > (0.6 if language == "de" else 0.999) * len(containing) > 20


@pytest.mark.parametrize("pattern", [r"\bso", "^so", "o*", r"é|\pN", r"o\b", "(?s).", "so$", r"\Qs\E"])
def test_a_regex_is_found_at_the_same_places_in_bulk_as_in_one_text(pattern):
    texts, regex = ["soso so\nso", "", "é🙂 so 12 café", "none"], Regex(pattern)
    documents, spans = every_match(regex, Strings.pack(texts))
    for number, text in enumerate(texts):
        assert spans[documents == number].tolist() == regex_spans(regex, text).tolist()
