"""Which documents a condition matches, and where."""

from __future__ import annotations

import operator
from collections.abc import Callable, Sequence
from copy import copy
from difflib import get_close_matches
from functools import lru_cache, reduce
from typing import Any, Protocol

import numpy as np

from dpbd_backend.corpus import Corpus
from dpbd_backend.errors import DpbdError
from dpbd_backend.rules import conditions as c
from dpbd_backend.rules import places as p
from dpbd_backend.rules.concepts import Concepts, entry_condition
from dpbd_backend.rules.regexes import every_match, matching_texts, regex_spans

COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "!=": operator.ne,
}
# Enough for every rule of a large project to be matched once, and for one demonstration's parts.
CACHED_MATCHES = 4096
CACHED_PLACES = 2048


class Neighbours(Protocol):
    def neighbours(self, text: str, threshold: float) -> np.ndarray:
        """The sorted indices of the documents at least this similar to the text."""


class Matcher:
    """Evaluates conditions on one corpus. `concepts` may be changed or replaced between calls."""

    def __init__(
        self, corpus: Corpus, concepts: Concepts | None = None, embeddings: Neighbours | None = None
    ) -> None:
        self.corpus = corpus
        self.concepts: Concepts = {} if concepts is None else concepts
        self.embeddings = embeddings
        # Keyed by conditions with their concepts written out, so an edit never leaves a stale answer.
        self._documents = lru_cache(CACHED_MATCHES)(self._find_documents)
        self._places = lru_cache(CACHED_PLACES)(self._find_places)

    def using(self, concepts: Concepts) -> Matcher:
        """A matcher for other concepts, which shares this one's remembered answers."""
        other = copy(self)
        other.concepts = concepts
        return other

    def documents(self, condition: c.Condition) -> np.ndarray:
        """The sorted indices of the matching documents. A concept that does not exist matches none."""
        condition = self._written_out(condition)
        # Embeddings and entities arrive in the background, so answers that use them may yet grow.
        if any(self._unsettled(part) for part in condition.walk()):
            return self._find_documents(condition)
        return self._documents(condition)

    def spans(self, condition: c.Condition, index: int) -> list[tuple[int, int]]:
        """The offsets in one document that show why the condition matches there, in order and apart."""
        number, document = self.corpus.locate(index)
        merged: list[tuple[int, int]] = []
        for start, end in sorted(self._spans(self._written_out(condition), number, document)):
            if merged and start < merged[-1][1]:
                start, end = merged[-1][0], max(end, merged.pop()[1])
            merged.append((start, end))
        return merged

    def check(self, condition: c.Condition) -> None:
        """Refuse a condition that names something this corpus does not have."""
        for part in condition.walk():
            if isinstance(part, c.Concept) and part.name not in self.concepts:
                raise DpbdError(f"There is no concept {part}. {_choices(part.name, list(self.concepts))}")
            if isinstance(part, c.Field) and part.name not in self.corpus.fields:
                raise DpbdError(
                    f"There is no field {part.name!r}. {_choices(part.name, list(self.corpus.fields))}"
                )
            if (
                isinstance(part, c.Entity)
                and part.type not in p.BUILT_IN_ENTITIES
                and not self.corpus.entities
            ):
                raise DpbdError(
                    f"{part} needs a trained spaCy pipeline for {self.corpus.language!r}, and none is "
                    "installed. Install one, or use <URL>, <EMAIL> or <NUMBER>."
                )
            if isinstance(part, c.Similar) and self.embeddings is None:
                raise DpbdError("similar(...) needs an encoder, and none is in use. Set one, or match words.")

    def _unsettled(self, part: c.Condition) -> bool:
        trained = isinstance(part, c.Entity) and part.type not in p.BUILT_IN_ENTITIES
        return isinstance(part, c.Similar) or (trained and not self.corpus.entities_ready())

    def _written_out(self, condition: c.Condition) -> c.Condition:
        return condition.with_concepts(
            lambda concept: c.Or(tuple(map(entry_condition, self.concepts.get(concept.name, ()))))
        )

    def _find_documents(self, condition: c.Condition) -> np.ndarray:
        match condition:
            case c.And(parts):
                found = reduce(lambda a, b: a[np.isin(a, b, kind="table")], map(self.documents, parts))
            case c.Or(parts):
                found = np.flatnonzero(self._mask(parts))
            case c.Not(part):
                found = np.flatnonzero(~self._mask([part]))
            case c.Field(name, value):
                found = self.corpus.having(name, value)
            case c.Similar(text, threshold):
                found = self.embeddings.neighbours(text, threshold) if self.embeddings else np.zeros(0)
            case _:
                starts = self.corpus.shard_starts[:-1]
                each = [self._in_shard(condition, number) + start for number, start in enumerate(starts)]
                found = np.concatenate([np.zeros(0, dtype=np.int32), *each])
        found = found.astype(np.int32)
        found.flags.writeable = False  # callers share it
        return found

    def _mask(self, parts: Sequence[c.Condition]) -> np.ndarray:
        mask = np.zeros(len(self.corpus), dtype=bool)
        for part in parts:
            mask[self.documents(part)] = True
        return mask

    def _in_shard(self, condition: c.Condition, number: int) -> np.ndarray:
        shard = self.corpus.shards[number]
        match condition:
            case c.Regex():
                return matching_texts(condition, shard.texts)
            case c.Statistic(name, comparison, value):
                return np.flatnonzero(COMPARISONS[comparison](getattr(shard, name), value))
            case c.Count(part, comparison, value):
                return np.flatnonzero(COMPARISONS[comparison](self._counts(part, number), value))
            case c.Starts(part):
                starts = self._located(part, number).starts
                starts = starts[starts == shard.document_starts[shard.token_document[starts]]]
            case c.Chain(parts, joins):
                starts = p.chain_places(shard, [self._located(part, number) for part in parts], joins)[
                    -1
                ].starts
            case _:
                starts = self._located(condition, number).starts
        return p.distinct(shard.token_document[starts])

    def _counts(self, part: c.Condition, number: int) -> np.ndarray:
        shard = self.corpus.shards[number]
        if not isinstance(part, c.Regex):
            return np.bincount(shard.token_document[self._located(part, number).starts], minlength=len(shard))
        # Several matches may lie in one token, as digits do.
        return np.bincount(every_match(part, shard.texts)[0], minlength=len(shard))

    def _located(self, condition: c.Condition, number: int) -> p.Places:
        unsettled = any(self._unsettled(part) for part in condition.walk())
        return (self._find_places if unsettled else self._places)(condition, number)

    def _find_places(self, condition: c.Condition, number: int) -> p.Places:
        shard = self.corpus.shards[number]
        match condition:
            case c.Phrase() | c.Lemma():
                return p.phrase_places(shard, self.corpus.tokeniser, condition)
            case c.Regex():
                return p.regex_places(shard, condition)
            case c.Or(parts):
                return p.union(self._located(part, number) for part in parts)
            case c.Entity(kind) if kind in p.BUILT_IN_ENTITIES:
                return p.kind_places(shard, p.BUILT_IN_ENTITIES[kind])
            case c.Entity(kind) if self.corpus.entities:
                table = self.corpus.entities[number].table()
                return p.Places(table["start"], table["end"]).where(table["type"] == kind.encode())
        return p.union([])

    def _spans(self, condition: c.Condition, number: int, document: int) -> list[tuple[int, int]]:
        shard = self.corpus.shards[number]
        first, last = shard.document_starts[document : document + 2]

        def here(part: c.Condition) -> p.Places:
            if isinstance(part, c.Regex):
                return p.regex_places(shard, part, document)
            if isinstance(part, c.Or):
                return p.union(map(here, part.parts))
            places = self._located(part, number)
            return places.where(slice(*np.searchsorted(places.starts, [first, last])))

        match condition:
            case c.Regex():
                return [(start, end) for start, end in regex_spans(condition, shard.texts[document]).tolist()]
            case c.And() | c.Or() | c.Count():
                return [span for part in condition.children for span in self._spans(part, number, document)]
            case c.Starts(part):
                places = here(part)
                places = places.where(places.starts == first)
            case c.Chain(parts, joins):
                # Walk back along the chain, keeping only places that lead to its end.
                reached = p.chain_places(shard, [here(part) for part in parts], joins)
                for step in reversed(range(len(joins))):
                    reached[step] = p.joined(
                        shard, reached[step], reached[step + 1], joins[step], after=False
                    )
                places = p.union(reached)
            case c.Located():
                places = here(condition)
            case _:
                return []
        starts, ends = shard.token_spans(document)
        return list(
            zip(starts[places.starts - first].tolist(), ends[places.ends - 1 - first].tolist(), strict=True)
        )


def _choices(name: str, known: list[str]) -> str:
    if close := get_close_matches(name, known, n=1):
        return f"Did you mean {close[0]!r}?"
    return f"Use one of: {', '.join(known)}." if known else "There are none yet, so add it first."
