"""What one highlight might stand for: its words, their lemmas, a concept, an entity type, a part of it."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from dpbd_backend.corpus import term_of
from dpbd_backend.corpus.negation import negators
from dpbd_backend.corpus.tokens import CHUNK, Kind
from dpbd_backend.evidence import Span
from dpbd_backend.rules import Chain, Concept, Entity, Join, Lemma, Matcher, Phrase, Starts
from dpbd_backend.rules.places import BUILT_IN_ENTITIES
from dpbd_backend.synthesis.draft import TRUST_STOP_WORDS, Draft

LONGEST_PHRASE = 12  # tokens; a longer highlight is used only by its parts
LONGEST_PART = 3
NEGATION_REACH = 3
ENTITY_SET_SIZE = 20
LEMMA_SET_SIZE = 2

# A person chose a whole highlight. Each step away from their words is a guess of ours.
TRUST_WHOLE = 0.7
TRUST_INFLECTED = 0.66
TRUST_GUESS = 0.45


@dataclass(frozen=True)
class Highlight:
    """A span widened to whole tokens, which are numbered from the start of its document."""

    first: int
    last: int  # one past the end
    concept: str | None


class Reading:
    """One document's tokens, and the drafts that runs of them give."""

    def __init__(self, matcher: Matcher, index: int) -> None:
        self.matcher, self.index = matcher, index
        corpus = matcher.corpus
        number, document = corpus.locate(index)
        shard = corpus.shards[number]
        self.text = shard.texts[document]
        self.starts, self.ends = shard.token_spans(document)
        self._offset, end = shard.document_starts[document : document + 2]
        self.sentences = shard.token_sentence[self._offset : end]
        self._kinds = shard.form_kind[shard.token_form[self._offset : end]]
        self._entities = corpus.entities[number].table() if corpus.entities_ready() else None
        self._tokeniser = corpus.tokeniser
        self._negators = negators(corpus.language)

    def highlight(self, span: Span) -> Highlight | None:
        """The tokens under a span, less the punctuation that a drag picks up; None if there are none."""
        first = int(np.searchsorted(self.ends, span.start, "right"))
        last = int(np.searchsorted(self.starts, span.end))
        if span.start >= span.end or first >= last:
            return None
        solid = np.flatnonzero(self._kinds[first:last] & Kind.PUNCTUATION.value == 0)
        if len(solid):
            first, last = first + int(solid[0]), first + int(solid[-1]) + 1
        # "n't" is no word by itself.
        if first and self._term(first) == "n't":
            first -= 1
        return Highlight(first, last, span.concept)

    def words(self, first: int, last: int) -> str:
        return " ".join(CHUNK.findall(self.text[self.starts[first] : self.ends[last - 1]]))

    def wholes(self, highlight: Highlight) -> Iterator[Draft]:
        """Drafts that stand for the whole highlight. The literal one comes first."""
        first, last = highlight.first, highlight.last
        trust = TRUST_WHOLE if any(map(self._is_telling, range(first, last))) else TRUST_STOP_WORDS
        if last - first <= LONGEST_PHRASE:
            yield Draft(self._phrase(first, last), trust=trust)
            if last - first <= LONGEST_PART and trust == TRUST_WHOLE:
                yield from self._inflected(first, last)
        if highlight.concept:
            yield Draft(Concept(highlight.concept), self._set_size(highlight.concept) + 1, trust=trust)
        start, end = self.starts[first], self.ends[last - 1]
        for name in self.matcher.concepts:
            # A concept that holds only "good" must not stand for "not good".
            inside = [
                (a, b) for a, b in self.matcher.spans(Concept(name), self.index) if a < end and b > start
            ]
            if name != highlight.concept and any(
                not self._negated(first, self._token_at(a)) for a, _ in inside
            ):
                share = min(1.0, max(b - a for a, b in inside) / (end - start))
                yield Draft(Concept(name), self._set_size(name), share, min(trust, TRUST_INFLECTED))
        for kind in self._entity_types(first, last):
            yield Draft(Entity(kind), ENTITY_SET_SIZE, trust=TRUST_GUESS)

    def parts(self, highlight: Highlight) -> Iterator[Draft]:
        """The telling words and short phrases in a highlight, each with any negation that governs it."""
        first, last = highlight.first, highlight.last
        shortest = 1 if self._tokeniser.spaced else 2  # one Chinese character says little
        for start in range(first, last):
            for end in range(start + shortest, min(start + shortest + LONGEST_PART, last + 1)):
                run = range(start, end)
                if len(run) == last - first or not self._is_phrase(run):
                    continue
                negations = self._negated(first, start)
                used = (len(run) + len(negations)) / (last - first)
                trust = TRUST_GUESS + (TRUST_WHOLE - TRUST_GUESS) * min(1.0, used)
                if negations:
                    if self._is_telling(run[-1]):
                        yield from self._with_negation(negations[-1], run, used**0.5, trust)
                elif (
                    not any(self._term(token) in self._negators for token in range(end, last)) or len(run) > 1
                ):
                    yield Draft(self._phrase(start, end), used=used**0.5, trust=trust)

    def variants(self, highlight: Highlight) -> Iterator[Draft]:
        """Narrower readings of a highlight: by its place, its capitals, or a negation just before it."""
        first, last = highlight.first, highlight.last
        if last - first > LONGEST_PART:
            return
        words = self.words(first, last)
        if first == 0:
            yield Draft(Starts(self._phrase(first, last)), 0.9, trust=TRUST_INFLECTED)
        if len(words) > 2 and words.isupper() and not self.text.isupper():
            yield Draft(Phrase(words, exact=True), 0.9, trust=TRUST_INFLECTED)
        if negations := self._negated(0, first):
            yield from self._with_negation(negations[-1], range(first, last), 1.0, TRUST_WHOLE)

    def _with_negation(self, negation: int, run: range, used: float, trust: float) -> Iterator[Draft]:
        start = negation - 1 if negation and self._term(negation) == "n't" else negation
        yield Draft(self._phrase(start, run.stop), used=used, trust=trust)
        if run.start - negation > 1:
            parts = self._phrase(start, negation + 1), self._phrase(run.start, run.stop)
            yield Draft(Chain(parts, (Join(within=NEGATION_REACH),)), used=used, trust=trust)

    def _negated(self, earliest: int, token: int) -> list[int]:
        """The negations that govern a token: close before it, with no punctuation between."""
        found = []
        for before in reversed(range(max(earliest, token - NEGATION_REACH - 1), token)):
            if self._kinds[before] & Kind.PUNCTUATION:
                break
            if self._term(before) in self._negators:
                found.append(before)
        return found

    def _is_phrase(self, run: range) -> bool:
        # A pair such as "check out" may end in a small word, but a longer run that does is a fragment.
        opens = self._is_telling(run[0]) or (len(run) == 2 and self._term(run[0]) not in self._negators)
        closes = self._is_telling(run[-1]) or len(run) == 2
        whole_words = all(self._kinds[token] & Kind.WORD for token in run) and not self._cuts_word(run)
        return opens and closes and whole_words and any(map(self._is_telling, run))

    def _cuts_word(self, run: range) -> bool:
        return run.stop < len(self.starts) and self._term(run.stop) == "n't"

    def _is_telling(self, token: int) -> bool:
        term = self._term(token)
        return term not in self._negators and (
            not self._tokeniser.spaced or term not in self._tokeniser.stop_words
        )

    def _term(self, token: int) -> str:
        return term_of(self.text[self.starts[token] : self.ends[token]])

    def _token_at(self, offset: int) -> int:
        return int(np.searchsorted(self.ends, offset, "right"))

    def _phrase(self, first: int, last: int) -> Phrase:
        """The plainest spelling that splits into these same tokens."""
        terms, words = [self._term(token) for token in range(first, last)], self.words(first, last)
        for spelling in (term_of(words), words):
            if [term_of(form) for form in self._tokeniser.forms(spelling)] == terms:
                return Phrase(spelling)
        return Phrase(" ".join(terms))

    def _inflected(self, first: int, last: int) -> Iterator[Draft]:
        """The words in any inflection, if that matches enough more to be worth the harder reading."""
        phrase = self._phrase(first, last)
        base = self._tokeniser.lemma(phrase.text)
        # Somebody who highlighted "best" would not know it again as "well".
        lemma = Lemma(base if phrase.text.startswith(base[:-1]) else phrase.text)
        if len(self.matcher.documents(lemma)) > 1.1 * len(self.matcher.documents(phrase)):
            yield Draft(lemma, LEMMA_SET_SIZE, trust=TRUST_INFLECTED)

    def _set_size(self, concept: str) -> int:
        return len(self.matcher.concepts.get(concept, ()))

    def _entity_types(self, first: int, last: int) -> list[str]:
        """Types of the entities that make up at least half of the run."""
        kinds = self._kinds[first:last]
        types = [name for name, kind in BUILT_IN_ENTITIES.items() if (kinds & kind.value > 0).mean() >= 0.5]
        if (table := self._entities) is not None:
            start, end = first + self._offset, last + self._offset
            overlap = np.minimum(table["end"], end) - np.maximum(table["start"], start)
            types += [kind.decode() for kind in table["type"][2 * overlap >= last - first]]
        return list(dict.fromkeys(types))
