"""Lexical features: words, word pairs and, where there is no encoder, character n-grams."""

from __future__ import annotations

from array import array
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from dpbd_backend.corpus import Corpus, Tokeniser, term_of

MOST_WORDS = 20_000
MOST_PAIRS = 20_000
MOST_PIECES = 30_000
PIECE_LENGTHS = (3, 4, 5)
LONGEST_WORD = 40
SPELLINGS_KEPT = 100_000
TOKENS_READ = 2_000  # of one document


@dataclass(frozen=True, eq=False)
class Tokens:
    """Documents as runs of positions in a list of terms."""

    terms: Sequence[str]
    ids: np.ndarray
    starts: np.ndarray  # (documents + 1,)

    @classmethod
    def of_texts(cls, texts: Iterable[str], tokeniser: Tokeniser) -> Tokens:
        numbers: dict[str, int] = {}
        runs = [
            [numbers.setdefault(term_of(form), len(numbers)) for form in tokeniser.forms(text)[:TOKENS_READ]]
            for text in texts
        ]
        ids = np.array([number for run in runs for number in run], dtype=np.int32)
        return cls(list(numbers), ids, np.cumsum([0, *map(len, runs)]))

    @classmethod
    def of_documents(cls, corpus: Corpus, documents: np.ndarray) -> Tokens:
        """Some of a corpus's documents, whose indices must rise, read from its index."""
        numbers: dict[str, int] = {}
        ids, lengths = [np.zeros(0, np.int32)], [np.zeros(1, np.int64)]
        cuts = np.searchsorted(documents, corpus.shard_starts)
        for number in np.flatnonzero(np.diff(cuts)):
            shard = corpus.shards[number]
            local = documents[cuts[number] : cuts[number + 1]] - corpus.shard_starts[number]
            firsts = shard.document_starts[local]
            sizes = np.minimum(shard.document_starts[local + 1] - firsts, TOKENS_READ).astype(np.int64)
            positions = np.arange(sizes.sum()) + np.repeat(firsts - (np.cumsum(sizes) - sizes), sizes)
            terms = shard.form_term[shard.token_form[positions]]
            used = np.flatnonzero(np.bincount(terms))
            renumbered = np.zeros(len(shard.terms), np.int32)
            names = shard.terms.arrow().take(used).to_pylist()
            renumbered[used] = [numbers.setdefault(name, len(numbers)) for name in names]
            ids.append(renumbered[terms])
            lengths.append(sizes)
        return cls(list(numbers), np.concatenate(ids), np.cumsum(np.concatenate(lengths)))

    def __len__(self) -> int:
        return len(self.starts) - 1

    @cached_property
    def documents(self) -> np.ndarray:
        """The document of each token."""
        return np.repeat(np.arange(len(self), dtype=np.int32), np.diff(self.starts))

    def runs(self, length: int) -> np.ndarray:
        """Where each run of this many tokens within one document starts."""
        count = max(len(self.ids) - length + 1, 0)
        return np.flatnonzero(self.documents[:count] == self.documents[length - 1 :][:count])

    def presence(self, positions: np.ndarray, columns: np.ndarray, width: int) -> sparse.csr_array:
        """(documents, width) ones, for the columns found at these token positions."""
        ones = np.ones(len(positions), np.float32)
        places = self.documents[positions], columns.astype(np.int32)
        matrix = sparse.csr_array((ones, places), shape=(len(self), width))
        matrix.data[:] = 1
        return matrix


@dataclass(frozen=True, eq=False)
class Bags:
    """Documents' lexical features, as two factors: their product would be several times larger."""

    weights: sparse.csr_array  # (documents, their terms and pairs)
    spelling: sparse.csr_array  # (their terms and pairs, the lexicon's features)

    def features(self) -> sparse.csr_array:
        return self.weights @ self.spelling

    def scores(self, coefficients: np.ndarray) -> np.ndarray:
        return self.weights @ (self.spelling @ coefficients)


@dataclass(frozen=True, eq=False)
class Lexicon:
    """The features are the words, then the pairs, then the pieces of words."""

    words: list[str]
    pairs: np.ndarray  # rising; first * len(words) + second
    pieces: list[str]
    # Inverse document frequencies. With none, features are plain ones, as in Ruler's bag of words.
    rarities: np.ndarray | None

    @classmethod
    def learn(cls, tokens: Tokens, pieces: bool = False, weighted: bool = True) -> Lexicon:
        fewest = 2 if len(tokens) < 1_000 else 3
        term_counts = tokens.presence(tokens.runs(1), tokens.ids, len(tokens.terms)).sum(axis=0)
        kept = _commonest(term_counts, 1 if len(tokens) < 100 else 2, MOST_WORDS)
        words = [tokens.terms[term] for term in kept]
        positions, codes = cls(words, np.zeros(0), [], None)._pairs_in(tokens)
        pairs, columns = np.unique(codes, return_inverse=True)
        pair_counts = tokens.presence(positions, columns, len(pairs)).sum(axis=0)
        common = _commonest(pair_counts, fewest, MOST_PAIRS)
        found: Counter[str] = Counter()
        for term, count in zip(tokens.terms if pieces else (), term_counts.tolist(), strict=False):
            found.update(dict.fromkeys(_pieces(term), count))
        frequent = {piece: count for piece, count in found.most_common(MOST_PIECES) if count >= fewest}
        counts = np.concatenate([term_counts[kept], pair_counts[common], list(frequent.values())])
        rarities = (1 + np.log((1 + len(tokens)) / (1 + np.minimum(counts, len(tokens))))).astype(np.float32)
        return cls(words, pairs[common], list(frequent), rarities if weighted else None)

    def __len__(self) -> int:
        return len(self.words) + len(self.pairs) + len(self.pieces)

    def name(self, tokens: Tokens, column: int) -> str:
        """The term or pair behind a column of the weights that `read` gives for these tokens."""
        if column < len(tokens.terms):
            return tokens.terms[column]
        first, second = divmod(int(self.pairs[column - len(tokens.terms)]), len(self.words))
        return f"{self.words[first]} {self.words[second]}"

    def read(self, tokens: Tokens) -> Bags:
        term_count, word_ids = len(tokens.terms), self._word_ids(tokens)
        positions, codes = self._pairs_in(tokens)
        slots = np.searchsorted(self.pairs, codes)
        known = np.append(self.pairs, -1)[slots] == codes
        # A rare word counts only if there are pieces to read it by.
        singles = tokens.runs(1) if self.pieces else np.flatnonzero(word_ids[tokens.ids] >= 0)
        columns = np.concatenate([tokens.ids[singles], term_count + slots[known]])
        features = np.concatenate([word_ids, len(self.words) + np.arange(len(self.pairs))])
        weights = tokens.presence(np.concatenate([singles, positions[known]]), columns, len(features))
        rows = np.flatnonzero(features >= 0).astype(np.int32)
        spelling = sparse.csr_array(
            (np.ones(len(rows), np.float32), (rows, features[rows].astype(np.int32))),
            shape=(len(features), len(self)),
        )
        if self.rarities is not None:
            weights.data *= np.append(self.rarities, self.rarities.max(initial=1))[features][weights.indices]
            weights = _unit_rows(weights)
        if self.pieces:
            spelling = spelling + self._spelt(tokens.terms, spelling.shape)
        return Bags(weights, spelling)

    @cached_property
    def _word_numbers(self) -> dict[str, int]:
        return {word: number for number, word in enumerate(self.words)}

    @cached_property
    def _piece_columns(self) -> Callable[[str], array[int]]:
        numbers = {piece: number for number, piece in enumerate(self.pieces, len(self) - len(self.pieces))}

        @lru_cache(SPELLINGS_KEPT)
        def columns(term: str) -> array[int]:
            return array("i", [numbers[piece] for piece in _pieces(term) if piece in numbers])

        return columns

    def _word_ids(self, tokens: Tokens) -> np.ndarray:
        return np.array([self._word_numbers.get(term, -1) for term in tokens.terms], dtype=np.int64)

    def _pairs_in(self, tokens: Tokens) -> tuple[np.ndarray, np.ndarray]:
        """Where two known words stand side by side, and each pair's code."""
        ids, starts = self._word_ids(tokens)[tokens.ids], tokens.runs(2)
        starts = starts[(ids[starts] >= 0) & (ids[starts + 1] >= 0)]
        return starts, ids[starts] * len(self.words) + ids[starts + 1]

    def _spelt(self, terms: Sequence[str], shape: tuple[int, int]) -> sparse.csr_array:
        rows = list(map(self._piece_columns, terms))
        columns = np.frombuffer(bytearray().join(rows), dtype=np.intc)
        starts = np.cumsum([0, *map(len, rows), *[0] * (shape[0] - len(rows))], dtype=np.int32)
        values = np.ones(len(columns), np.float32) if self.rarities is None else self.rarities[columns]
        return _unit_rows(sparse.csr_array((values, columns, starts), shape=shape))


def _unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    return sparse.csr_array(normalize(matrix, copy=False)) if matrix.nnz else matrix


def _commonest(counts: np.ndarray, fewest: int, most: int) -> np.ndarray:
    order = np.argsort(-counts, kind="stable")[:most]
    return np.sort(order[counts[order] >= fewest])


def _pieces(term: str) -> list[str]:
    padded = f" {term[:LONGEST_WORD]} "
    runs = (padded[at : at + size] for size in PIECE_LENGTHS for at in range(len(padded) - size + 1))
    return list(dict.fromkeys(runs))
