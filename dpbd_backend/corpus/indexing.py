"""Texts in, a shard out. Python touches each distinct run of characters once; NumPy does the rest."""

from __future__ import annotations

import hashlib
import sys
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cache
from itertools import count

import numpy as np

from dpbd_backend.corpus.shard import Shard
from dpbd_backend.corpus.strings import Strings
from dpbd_backend.corpus.tokens import INVISIBLE, Kind, Tokeniser, term_of

# Part of every key: raise it when tokens or a shard's arrays change, and old shards are rebuilt.
INDEX_VERSION = 1
CHARACTERS_AT_ONCE = 2_000_000


def shard_key(texts: Strings, language: str) -> str:
    digest = hashlib.sha256(f"{INDEX_VERSION} {language} {len(texts)} ".encode())
    digest.update(texts.starts.data)
    digest.update(texts.utf8.data)
    return digest.hexdigest()[:32]


def build_shard(texts: Strings, language: str) -> Shard:
    tokeniser = Tokeniser.of(language)
    chunks, chunk_ids, chunk_document, chunk_offset = _chunks(list(texts))

    pieces = [tokeniser.split(chunk) for chunk in chunks]
    forms, piece_form = _vocabulary([form for split in pieces for form in split])
    terms, form_term = _vocabulary([term_of(form) for form in forms])
    lemmas, term_lemma = _vocabulary([tokeniser.lemma(term) for term in terms])
    form_length, form_kind = _ints(map(len, forms)), _ints(map(tokeniser.kind, forms)).astype(np.uint8)

    # Expand each occurrence of a chunk into that chunk's pieces.
    piece_counts = _ints(map(len, pieces))
    first_piece = _starts(piece_counts)[:-1]
    piece_offset = _starts(form_length[piece_form])[:-1]
    piece_offset -= np.repeat(piece_offset[first_piece], piece_counts)
    repeats = piece_counts[chunk_ids]
    token_piece = np.repeat(first_piece[chunk_ids] - _starts(repeats)[:-1], repeats)
    token_piece += np.arange(len(token_piece), dtype=np.int32)
    token_form, token_document = piece_form[token_piece], np.repeat(chunk_document, repeats)
    token_term = form_term[token_form]
    document_starts = _starts(np.bincount(token_document, minlength=len(texts)))

    def by_document(per_form: np.ndarray) -> np.ndarray:
        return np.bincount(token_document, per_form[token_form], minlength=len(texts))

    letters = by_document(_ints(sum(map(str.isalpha, form)) for form in forms))
    capitals = by_document(_ints(sum(map(str.isupper, form)) for form in forms))
    return Shard(
        key=shard_key(texts, language),
        texts=texts,
        forms=Strings.pack(forms),
        terms=Strings.pack(terms),
        lemmas=Strings.pack(lemmas),
        form_term=form_term,
        form_kind=form_kind,
        form_length=form_length,
        term_lemma=term_lemma,
        token_form=token_form,
        token_offset=np.repeat(chunk_offset, repeats) + piece_offset[token_piece],
        token_sentence=_sentences(form_kind[token_form], document_starts),
        token_document=token_document,
        postings=_postings(token_term),
        posting_starts=_starts(np.bincount(token_term, minlength=len(terms))),
        document_starts=document_starts,
        words=by_document(form_kind & Kind.WORD.value).astype(np.int32),
        uppercase=capitals / np.maximum(letters, 1),
        letters=letters / np.maximum(by_document(form_length), 1),
    )


def _chunks(texts: Sequence[str]) -> tuple[list[str], np.ndarray, np.ndarray, np.ndarray]:
    """The distinct runs of non-space characters; then each occurrence's run, document and offset."""
    numbering: dict[str, int] = defaultdict(count().__next__)
    text_starts = np.cumsum([0, *(len(text) + 1 for text in texts)])
    batches = np.searchsorted(text_starts, np.arange(0, text_starts[-1], CHARACTERS_AT_ONCE))
    ids, starts = [_ints([])], [np.zeros(0, dtype=np.int64)]
    for first, last in zip(batches, [*batches[1:], len(texts)], strict=False):
        joined = " ".join(texts[first:last])
        for mark in INVISIBLE:
            joined = joined.replace(mark, " ")
        space = _spaces()[np.frombuffer(f" {joined}".encode("utf-32-le"), dtype=np.uint32)]
        starts.append(np.flatnonzero(space[:-1] & ~space[1:]) + text_starts[first])
        ids.append(_ints(map(numbering.__getitem__, joined.split())))
    start = np.concatenate(starts)
    document = np.searchsorted(text_starts, start, "right") - 1
    offset = start - text_starts[document]
    return list(numbering), np.concatenate(ids), document.astype(np.int32), offset.astype(np.int32)


def _sentences(kinds: np.ndarray, document_starts: np.ndarray) -> np.ndarray:
    """spaCy's sentencizer: a sentence starts at the first token after an ender that is not punctuation."""
    enders_so_far = np.cumsum(kinds & Kind.ENDS_SENTENCE.value > 0, dtype=np.int32)
    openers = np.flatnonzero(kinds & Kind.PUNCTUATION.value == 0)
    opens = np.zeros(len(kinds) + 1, dtype=bool)
    opens[openers[1:][np.diff(enders_so_far[openers]) > 0]] = True
    opens[document_starts] = True
    return np.cumsum(opens[:-1], dtype=np.int32)


def _postings(token_term: np.ndarray) -> np.ndarray:
    # Sorting term and position as one number is several times faster than a stable argsort.
    packed = token_term.astype(np.int64) << 32 | np.arange(len(token_term))
    packed.sort()
    return packed.astype(np.int32)


def _vocabulary(strings: list[str]) -> tuple[list[str], np.ndarray]:
    distinct = sorted(set(strings))
    numbering = {string: number for number, string in enumerate(distinct)}
    return distinct, _ints(map(numbering.__getitem__, strings))


def _starts(sizes: np.ndarray) -> np.ndarray:
    return np.concatenate([[0], np.cumsum(sizes)]).astype(np.int32)


def _ints(values: Iterable[int]) -> np.ndarray:
    return np.fromiter(values, dtype=np.int32)


@cache
def _spaces() -> np.ndarray:
    """Which code points `str.split` splits at; the last of them is the ideographic space."""
    table = np.zeros(sys.maxunicode + 1, dtype=bool)
    table[: ord("\u3000") + 1] = [chr(point).isspace() for point in range(ord("\u3000") + 1)]
    return table
