"""Where conditions match within one shard, by array operations on its postings."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from dpbd_backend.corpus import Shard, Tokeniser, term_of
from dpbd_backend.corpus.tokens import Kind
from dpbd_backend.rules.conditions import Join, Lemma, Phrase, Regex
from dpbd_backend.rules.regexes import every_match, regex_spans

BUILT_IN_ENTITIES = {"URL": Kind.URL, "EMAIL": Kind.EMAIL, "NUMBER": Kind.NUMBER}


class Places(NamedTuple):
    """Half-open runs of token positions, in order of their starts."""

    starts: np.ndarray
    ends: np.ndarray

    def where(self, keep: np.ndarray | slice) -> Places:
        return Places(self.starts[keep], self.ends[keep])


def union(many: Iterable[Places]) -> Places:
    packed = [places.starts.astype(np.int64) << 32 | places.ends for places in many]
    ordered = distinct(np.sort(np.concatenate([np.zeros(0, dtype=np.int64), *packed])))
    return Places((ordered >> 32).astype(np.int32), ordered.astype(np.int32))


def distinct(ordered: np.ndarray) -> np.ndarray:
    """`np.unique` for values that are already in order."""
    return ordered[np.concatenate([[True], ordered[1:] != ordered[:-1]])] if len(ordered) else ordered


def phrase_places(shard: Shard, tokeniser: Tokeniser, phrase: Phrase | Lemma) -> Places:
    forms = tokeniser.forms(phrase.text)
    slots = [_terms(shard, tokeniser, term_of(form), isinstance(phrase, Lemma)) for form in forms]
    # Start from the rarest word, and check the others where they would have to stand.
    sizes = [(shard.posting_starts[terms + 1] - shard.posting_starts[terms]).sum() for terms in slots]
    rarest = int(np.argmin(sizes))
    starts = shard.positions(slots[rarest]) - rarest
    if len(slots) > 1:
        starts = starts[(starts >= 0) & (starts + len(slots) <= len(shard.token_form))]
        for offset, terms in enumerate(slots):
            if offset != rarest:
                starts = starts[np.isin(shard.form_term[shard.token_form[starts + offset]], terms)]
        starts = starts[shard.token_document[starts] == shard.token_document[starts + len(slots) - 1]]
    if isinstance(phrase, Phrase) and phrase.exact:
        for offset, form in enumerate(forms):
            spellings = {shard.forms.find(form.replace(*swap)) for swap in ("'’", "’'")} - {None}
            starts = starts[np.isin(shard.token_form[starts + offset], list(spellings))]  # type: ignore[arg-type]
    return Places(starts, starts + len(slots))


def kind_places(shard: Shard, kind: Kind) -> Places:
    starts = np.flatnonzero((shard.form_kind & kind.value > 0)[shard.token_form]).astype(np.int32)
    return Places(starts, starts + 1)


def regex_places(shard: Shard, regex: Regex, document: int | None = None) -> Places:
    """The tokens that each match touches, in one document or in them all."""
    if document is not None:
        starts, ends = shard.tokens_under(document, regex_spans(regex, shard.texts[document])).T
    else:
        documents, spans = every_match(regex, shard.texts)
        starts, ends = (_tokens_before(shard, documents, offsets) for offsets in spans.T)
        # A match may begin inside a token.
        inside = np.flatnonzero(starts > shard.document_starts[documents])
        before = starts[inside] - 1
        starts[inside] -= (
            shard.token_offset[before] + shard.form_length[shard.token_form[before]] > spans[inside, 0]
        )
    return union([Places(starts, ends).where(starts < ends)])


def _tokens_before(shard: Shard, documents: np.ndarray, offsets: np.ndarray) -> np.ndarray:
    """The position of each document's first token at or after an offset: many binary searches at once."""
    low, high = (shard.document_starts[documents + side].astype(np.int64) for side in (0, 1))
    while (searching := low < high).any():
        middle = (low + high) // 2
        earlier = searching & (shard.token_offset.take(middle, mode="clip") < offsets)
        low, high = np.where(earlier, middle + 1, low), np.where(earlier, high, middle)
    return low


def chain_places(shard: Shard, parts: Sequence[Places], joins: Sequence[Join]) -> list[Places]:
    """Each part's places that end a match of the chain so far; so the last part's end a whole match."""
    reached = [parts[0]]
    for join, part in zip(joins, parts[1:], strict=True):
        reached.append(joined(shard, part, reached[-1], join, after=True))
    return reached


def joined(shard: Shard, places: Places, others: Places, join: Join, after: bool) -> Places:
    """The places that have one of the others as the join asks, coming after it or else before it.

    Only the nearest of the others on each side need be tried: if it is too far away, so are the rest.
    """
    if not len(places.starts) or not len(others.starts):
        return places.where(slice(0))
    keep = np.zeros(len(places.starts), dtype=bool)
    if after or not join.ordered:
        ends = np.sort(others.ends)
        nearest = np.maximum(np.searchsorted(ends, places.starts, "right") - 1, 0)
        keep |= _close(shard, ends[nearest], places.starts, join)
    if not after or not join.ordered:
        nearest = np.minimum(np.searchsorted(others.starts, places.ends), len(others.starts) - 1)
        keep |= _close(shard, places.ends, others.starts[nearest], join)
    return places.where(keep)


def _close(shard: Shard, left_ends: np.ndarray, right_starts: np.ndarray, join: Join) -> np.ndarray:
    scope = shard.token_sentence if join.in_sentence else shard.token_document
    between = right_starts - left_ends
    close = (between >= 0) & (scope[left_ends - 1] == scope[right_starts])
    return close if join.within is None else close & (between <= join.within)


def _terms(shard: Shard, tokeniser: Tokeniser, term: str, inflected: bool) -> np.ndarray:
    if not inflected:
        found = shard.terms.find(term)
        return np.array([] if found is None else [found], dtype=np.int32)
    # A word may be both an inflection and a lemma, as "saw" is.
    lemmas = [shard.lemmas.find(lemma) for lemma in (tokeniser.lemma(term), term)]
    return np.flatnonzero(np.isin(shard.term_lemma, [lemma for lemma in lemmas if lemma is not None]))
