"""The index must agree with a matcher that is too simple to be wrong."""

import operator
import re

from hypothesis import given, settings
from hypothesis import strategies as st

from dpbd_backend import rules as r
from dpbd_backend.corpus import Corpus
from dpbd_backend.corpus.indexing import build_shard
from dpbd_backend.corpus.strings import Strings
from tests.rules.strategies import conditions

WORDS = ["cat", "Cat", "CAT", "cats", "ran", "run", "dog", "café", "42", "!", ".", ",", "🙂"]
LEMMAS = {"cats": "cat", "ran": "run"}
CONCEPTS = {"pet": ("cat", "dog run", "/ca[tf]s/"), "empty": ()}
ENTRIES = {"pet": [r.Phrase("cat"), r.Phrase("dog run"), r.Regex("ca[tf]s")], "empty": []}
COMPARE = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}

phrases = st.lists(st.sampled_from(WORDS), min_size=1, max_size=2).map(" ".join)
located = st.one_of(
    st.builds(r.Phrase, phrases, st.booleans()),
    st.builds(r.Lemma, phrases),
    st.builds(r.Concept, st.sampled_from(list(CONCEPTS))),
    st.just(r.Entity("NUMBER")),
    st.builds(r.Regex, st.sampled_from(["at", "^c", "[0-9]", "t +d", "Cat|é", "[.!]$"]), st.booleans()),
)
spaced_words = st.tuples(st.sampled_from(WORDS), st.sampled_from([" ", " ", "  ", "\r\n", "\t", "\ufeff"]))
texts = st.lists(spaced_words, max_size=12).map(lambda pairs: "".join(map("".join, pairs))[:-1].rstrip("\r"))


class Naive:
    def __init__(self, text, channel):
        self.text, self.channel = text, channel
        self.found = list(re.finditer(r"[^\s\ufeff]+", text))
        self.tokens = [token[0] for token in self.found]
        self.sentences, ended = [], False
        for token in self.tokens:
            opens = ended and token not in "!.,"
            self.sentences.append((self.sentences[-1] if self.sentences else 0) + opens)
            ended = token in "!." or (ended and not opens)

    def regex_matches(self, regex):
        return list(re.finditer(regex.pattern, self.text, 0 if regex.exact else re.IGNORECASE))

    def places(self, part):
        match part:
            case r.Phrase(text) | r.Lemma(text):
                exact, table = getattr(part, "exact", False), LEMMAS if isinstance(part, r.Lemma) else {}
                have, want = (
                    [word if exact else table.get(word.lower(), word.lower()) for word in words]
                    for words in (self.tokens, text.split())
                )
                return {(at, at + len(want)) for at in range(len(have)) if have[at : at + len(want)] == want}
            case r.Regex():
                touched = (
                    [
                        at
                        for at, token in enumerate(self.found)
                        if token.start() < m.end() and m.start() < token.end()
                    ]
                    for m in self.regex_matches(part)
                )
                return {(run[0], run[-1] + 1) for run in touched}
            case r.Entity():
                return {(at, at + 1) for at, token in enumerate(self.tokens) if token.isdigit()}
        parts = ENTRIES[part.name] if isinstance(part, r.Concept) else part.parts
        return set().union(*map(self.places, parts))

    def follows(self, left, right, join):
        between = right[0] - left[1]
        near = join.within is None or between <= join.within
        together = self.sentences[left[1] - 1] == self.sentences[right[0]]
        return between >= 0 and near and (together or not join.in_sentence)

    def chain_from(self, place, parts, joins):
        return not parts or any(
            (
                self.follows(place, other, joins[0])
                or (not joins[0].ordered and self.follows(other, place, joins[0]))
            )
            and self.chain_from(other, parts[1:], joins[1:])
            for other in self.places(parts[0])
        )

    def holds(self, condition):
        match condition:
            case r.And(parts):
                return all(map(self.holds, parts))
            case r.Or(parts):
                return any(map(self.holds, parts))
            case r.Not(part):
                return not self.holds(part)
            case r.Chain(parts, joins):
                return any(self.chain_from(place, parts[1:], joins) for place in self.places(parts[0]))
            case r.Starts(part):
                return any(start == 0 for start, _ in self.places(part))
            case r.Count(part, comparison, value):
                found = self.regex_matches(part) if isinstance(part, r.Regex) else self.places(part)
                return COMPARE[comparison](len(found), value)
            case r.Field(_, value):
                return self.channel == value
            case r.Statistic(name, comparison, value):
                characters = "".join(self.tokens)
                letters = sum(map(str.isalpha, characters))
                measured = {
                    "words": sum(token.isalnum() for token in self.tokens),
                    "uppercase": sum(map(str.isupper, characters)) / max(letters, 1),
                    "letters": letters / max(len(characters), 1),
                }
                return COMPARE[comparison](measured[name], value)
        return bool(self.places(condition))


@settings(max_examples=500, deadline=None, derandomize=True, database=None)
@given(
    st.lists(texts, min_size=4, max_size=12),
    st.lists(
        conditions(located, st.builds(r.Field, st.just("channel"), st.sampled_from("ab"))),
        min_size=1,
        max_size=3,
    ),
    st.integers(1, 3),
)
def test_the_index_agrees_with_a_naive_matcher(documents, wanted, cut):
    channels = ["abc"[number % 3] for number in range(len(documents))]
    shards = [build_shard(Strings.pack(run), "en") for run in (documents[:cut], documents[cut:])]
    matcher = r.Matcher(Corpus(shards, fields={"channel": channels}), CONCEPTS)
    naive = list(map(Naive, documents, channels))
    for condition in wanted:
        expected = [number for number, document in enumerate(naive) if document.holds(condition)]
        assert matcher.documents(condition).tolist() == expected
        if condition.located or isinstance(condition, r.Chain):
            assert [
                number for number in range(len(documents)) if matcher.spans(condition, number)
            ] == expected
