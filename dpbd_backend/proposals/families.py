"""Families of conditions, generated from the corpus. To add one, write a class and list it in FAMILIES."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

import numpy as np
from scipy import sparse

from dpbd_backend.corpus.encoder import unit
from dpbd_backend.corpus.negation import negators
from dpbd_backend.corpus.tokens import CONTRACTION_TAIL, UNSPACED_CHARACTER, Kind
from dpbd_backend.learning.examples import spread
from dpbd_backend.learning.lexicon import Tokens
from dpbd_backend.learning.space import EmbeddingSpace, Space
from dpbd_backend.rules import Concept, Condition, Entity, Lemma, Matcher, Phrase, Similar, Starts
from dpbd_backend.rules.places import BUILT_IN_ENTITIES

MOST_A_LENGTH = 12_000  # phrases of each number of tokens
MOSTLY_NEGATED = 0.4
CLUSTERS = 200
CLUSTER_SIZE = 0.005  # as a share of the sample
LONGEST_EXEMPLAR = 30  # words
LOOSEST_SIMILARITY = 0.6

Members = tuple[list[Condition], sparse.csr_array]  # conditions, and (conditions, sample) ones


@dataclass(frozen=True, eq=False)
class Source:
    """The working sample, as the families read it."""

    space: Space
    matcher: Matcher

    @cached_property
    def tokens(self) -> Tokens:
        return Tokens.of_documents(self.space.corpus, self.space.sample.documents)

    @property
    def fewest_matches(self) -> int:
        """A rarer condition is not worth a verdict."""
        return int(np.clip(len(self.space.sample) // 60, 2, 5))

    @cached_property
    def wordlike(self) -> np.ndarray:
        """(terms,) whether a term can stand in a phrase."""
        kind = self.space.corpus.tokeniser.kind
        return np.array([not kind(term) & Kind.PUNCTUATION for term in self.tokens.terms], dtype=bool)

    def spelt(self, terms: Sequence[int]) -> str:
        words = [self.tokens.terms[term] for term in terms]
        spaced = self.space.corpus.tokeniser.spaced and not all(map(UNSPACED_CHARACTER.fullmatch, words))
        gap = " " if spaced else ""
        return words[0] + "".join(
            word if CONTRACTION_TAIL.fullmatch(word) else gap + word for word in words[1:]
        )

    def phrases(self, starts: np.ndarray, length: int) -> tuple[list[Phrase], sparse.csr_array]:
        """The common phrases among the runs of tokens that begin at `starts`.

        A phrase is never cut off from its negation: one that mostly follows a negator is left out.
        """
        tokens, denials = self.tokens, negators(self.space.corpus.language)
        tails = np.array([bool(CONTRACTION_TAIL.fullmatch(term)) for term in tokens.terms], dtype=bool)
        runs = tokens.ids[starts[:, None] + np.arange(length)]
        whole = self.wordlike[runs].all(axis=1) & ~tails[runs[:, 0]]
        starts, runs = starts[whole], runs[whole]
        codes = runs @ len(tokens.terms) ** np.arange(length, dtype=np.int64)
        _, firsts, columns = np.unique(codes, return_index=True, return_inverse=True)
        matches = tokens.presence(starts, columns, len(firsts)).T.tocsr()
        denying = np.array([term in denials for term in tokens.terms], dtype=bool)
        denied = denying[tokens.ids[starts - 1]] & (starts > tokens.starts[tokens.documents[starts]])
        plain = np.bincount(columns, denied) <= MOSTLY_NEGATED * np.bincount(columns)
        counts = np.diff(matches.indptr) * plain
        kept = np.argsort(-counts, kind="stable")[:MOST_A_LENGTH]
        kept = kept[counts[kept] >= self.fewest_matches]
        return [Phrase(self.spelt(run)) for run in runs[firsts[kept]].tolist()], matches[kept]

    def matched(self, conditions: Sequence[Condition]) -> Members:
        return list(conditions), self.space.sample.among(list(map(self.matcher.documents, conditions)))


class Family(Protocol):
    def members(self, source: Source) -> Members: ...


@dataclass(frozen=True)
class Phrases:
    length: int

    def members(self, source: Source) -> Members:
        phrases, matches = source.phrases(source.tokens.runs(self.length), self.length)
        return list(phrases), matches


@dataclass(frozen=True)
class Openings:
    """How a document begins often says what kind it is."""

    length: int

    def members(self, source: Source) -> Members:
        starts = source.tokens.starts
        phrases, matches = source.phrases(starts[:-1][np.diff(starts) >= self.length], self.length)
        return [Starts(phrase) for phrase in phrases], matches


class Lemmas:
    """Words that occur in more than one form."""

    def members(self, source: Source) -> Members:
        tokens, lemma = source.tokens, source.space.corpus.tokeniser.lemma
        numbers: dict[str, int] = {}
        columns = np.array([numbers.setdefault(lemma(term), len(numbers)) for term in tokens.terms], np.intp)
        matches = tokens.presence(tokens.runs(1), columns[tokens.ids], len(numbers)).T.tocsr()
        kept = (np.bincount(columns) > 1) & (np.diff(matches.indptr) >= source.fewest_matches)
        names = [name for name in numbers if kept[numbers[name]] and name.isalpha() and lemma(name) == name]
        return [Lemma(name) for name in names], matches[np.array([numbers[name] for name in names], np.intp)]


class Entities:
    def members(self, source: Source) -> Members:
        corpus = source.space.corpus
        tables = [entities.table() for entities in corpus.entities] if corpus.entities_ready() else []
        found = {kind.decode() for table in tables for kind in np.unique(table["type"])}
        return source.matched([Entity(kind) for kind in sorted({*BUILT_IN_ENTITIES, *found})])


class Concepts:
    def members(self, source: Source) -> Members:
        return source.matched([Concept(name) for name in sorted(source.matcher.concepts)])


class Clusters:
    """The embedding neighbours of short documents."""

    def members(self, source: Source) -> Members:
        space = source.space
        if not isinstance(space, EmbeddingSpace):
            return source.matched([])
        documents, vectors = space.sample.documents, unit(space.embeddings.of_blocks(space.blocks)[0])
        words = space.corpus.words[documents]
        short = np.flatnonzero((words > 0) & (words <= LONGEST_EXEMPLAR))
        centres = short[spread(len(short), CLUSTERS)]
        cosines = vectors[centres] @ vectors.T
        size = min(max(int(CLUSTER_SIZE * len(vectors)), 2 * source.fewest_matches), len(vectors))
        reaches = np.clip(np.partition(cosines, -size, axis=1)[:, -size], LOOSEST_SIMILARITY, 0.95)
        thresholds = np.round(reaches.astype(float), 2)
        texts = (" ".join(space.corpus[index].split()) for index in documents[centres].tolist())
        conditions: list[Condition] = list(map(Similar, texts, thresholds.tolist()))
        return conditions, sparse.csr_array(cosines >= thresholds[:, None], dtype=np.float32)


# These depend on the corpus alone, and are generated once.
FAMILIES: tuple[Family, ...] = (
    Phrases(1),
    Lemmas(),
    Phrases(2),
    Phrases(3),
    Openings(1),
    Openings(2),
    Clusters(),
)
# These are few, and change as people work or entities are found.
CHANGING_FAMILIES: tuple[Family, ...] = (Entities(), Concepts())
