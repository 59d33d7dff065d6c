"""Every condition that could be proposed, described for the usefulness model."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from dpbd_backend.corpus.encoder import unit
from dpbd_backend.learning.linear import averaging
from dpbd_backend.learning.space import Space
from dpbd_backend.proposals.families import CHANGING_FAMILIES, FAMILIES, Family, Members, Source
from dpbd_backend.rules import Concept, Condition, Lemma, Matcher, Phrase, Similar

VOTE_DIMENSIONS = 150  # as in the paper
MEANING_DIMENSIONS = 106


@dataclass(frozen=True, eq=False)
class Entries:
    conditions: list[Condition]
    matches: sparse.csr_array  # (conditions, sample) ones
    # (conditions, words) shares: a product with the word vectors gives each condition's term embedding.
    wording: sparse.csr_array
    vectors: np.ndarray  # (conditions, dimensions) unit rows: where it matches, and what it means
    opaque: np.ndarray  # (conditions,) whether a person must read matches to judge it
    bland: np.ndarray  # (conditions,) whether it is stop words alone

    def __len__(self) -> int:
        return len(self.conditions)


class Catalogue:
    def __init__(self, space: Space, matcher: Matcher) -> None:
        self.space = space
        self.source = Source(space, matcher)
        words, self.word_vectors = space.word_vectors()
        self._word_numbers = {word: number for number, word in enumerate(words)}
        conditions, matches = self._gathered(FAMILIES)
        self._basis = np.zeros((matches.shape[1], 1), np.float32)
        if matches.nnz:
            rank = min(VOTE_DIMENSIONS, *matches.shape)
            directions = randomized_svd(averaging(matches).sqrt(), rank, n_iter=1, random_state=0)[2]
            self._basis = np.ascontiguousarray(directions.T)
        self.fixed = self._described(conditions, matches)

    def changing(self) -> Entries:
        return self._described(*self._gathered(CHANGING_FAMILIES))

    def describe(self, conditions: Sequence[Condition]) -> Entries:
        """Any conditions, such as those of demonstrated rules, in the catalogue's terms."""
        return self._described(*self.source.matched(conditions))

    def _gathered(self, families: Sequence[Family]) -> Members:
        members = [family.members(self.source) for family in families]
        conditions = [condition for found, _ in members for condition in found]
        matches = sparse.vstack([matches for _, matches in members], format="csr")
        common = np.flatnonzero(np.diff(matches.indptr) >= self.source.fewest_matches)
        return [conditions[row] for row in common], matches[common]

    def _described(self, conditions: list[Condition], matches: sparse.csr_array) -> Entries:
        wording = self._wording(conditions)
        company = unit(averaging(matches) @ self.space.sample.features.dense[:, :MEANING_DIMENSIONS])
        meaning = unit(company + unit(wording @ self.word_vectors[:, :MEANING_DIMENSIONS]))
        vectors = unit(np.hstack([unit(matches @ self._basis), meaning]))
        opaque = np.array([isinstance(condition, Similar | Concept) for condition in conditions], dtype=bool)
        stop_words = self.space.corpus.tokeniser.stop_words
        bland = [
            isinstance(each, Phrase | Lemma) and stop_words.issuperset(each.text.split())
            for each in conditions
        ]
        return Entries(conditions, matches, wording, vectors, opaque, np.array(bland, dtype=bool))

    def _wording(self, conditions: Sequence[Condition]) -> sparse.csr_array:
        numbers = self._word_numbers
        rows = [[numbers[word] for word in words_of(each) if word in numbers] for each in conditions]
        columns = np.array([column for row in rows for column in row], dtype=np.int32)
        starts = np.cumsum([0, *map(len, rows)], dtype=np.int32)
        ones = np.ones(len(columns), np.float32)
        return averaging(sparse.csr_array((ones, columns, starts), shape=(len(rows), len(self.word_vectors))))


def words_of(condition: Condition) -> list[str]:
    """The words that a condition spells out."""
    spelt = (part.text for part in condition.walk() if isinstance(part, Phrase | Lemma))
    return " ".join(spelt).lower().split()
