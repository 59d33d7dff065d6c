"""A corpus's embeddings, computed a block at a time and kept in the cache."""

from __future__ import annotations

import hashlib
import json
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache
from pathlib import Path

import numpy as np

from dpbd_backend.corpus.corpus import Corpus
from dpbd_backend.corpus.encoder import Encoder, unit
from dpbd_backend.corpus.folders import published, usable
from dpbd_backend.corpus.shard import Shard
from dpbd_backend.errors import DpbdError

DOCUMENTS_A_BLOCK = 250  # under ten seconds of one core, for the longest texts
WORDS_EMBEDDED = 4_000
WORDS_A_BATCH = 32
CACHED_TEXTS = 8_192
CACHED_QUERIES = 256

Vectors = list[np.ndarray]  # as `Encoder.encode` gives them


@dataclass(frozen=True, eq=False)
class Block:
    name: str
    documents: np.ndarray


def shuffled_blocks(corpus: Corpus) -> list[Block]:
    """Every document once, in an order whose every beginning is a random sample.

    A block depends on its own shard alone, so that adding a shard changes no other's blocks.
    """
    placed = []
    for shard, start in zip(corpus.shards, corpus.shard_starts, strict=False):
        order = np.random.default_rng(zlib.crc32(shard.key.encode())).permutation(len(shard)) + start
        for first in range(0, len(shard), DOCUMENTS_A_BLOCK):
            block = Block(f"{shard.key}-{first}", order[first : first + DOCUMENTS_A_BLOCK])
            placed.append(((first + len(block.documents) / 2) / len(shard), block))
    return [block for _, block in sorted(placed, key=lambda pair: pair[0])]


def leading(blocks: Sequence[Block], documents: int) -> list[Block]:
    """The first blocks, as many as hold this many documents."""
    ends = np.cumsum([len(block.documents) for block in blocks])
    return list(blocks[: int(np.searchsorted(ends, documents)) + 1])


class Embeddings:
    def __init__(self, corpus: Corpus, encoder: Encoder) -> None:
        self.corpus, self.encoder = corpus, encoder
        self._folder = corpus.cache_dir and corpus.cache_dir / "embeddings" / encoder.key
        self._stored: dict[str, Vectors] = {}
        self._one = lru_cache(CACHED_TEXTS)(lambda text: self._kept([text]))
        # For each query, its matches in each block that has been searched.
        self._found: Callable[..., dict[Block, np.ndarray]]
        self._found = lru_cache(CACHED_QUERIES)(lambda text, threshold: {})

    @cached_property
    def blocks(self) -> list[Block]:
        return shuffled_blocks(self.corpus)

    def missing(self, documents: int | None = None) -> list[str]:
        """The names of the blocks still to compute, most needed first; or only those for a sample."""
        blocks = self.blocks if documents is None else leading(self.blocks, documents)
        names = [*map(_words_name, self._largest_first[:1]), *(block.name for block in blocks)]
        return [name for name in dict.fromkeys(names) if not self._have(name)]

    def ready(self) -> list[Block]:
        return [block for block in self.blocks if self._have(block.name)]

    def prepare(self, name: str) -> None:
        if self._have(name):
            return
        if shard := next((shard for shard in self.corpus.shards if _words_name(shard) == name), None):
            vectors = self.encoder.encode(_common_words(shard), WORDS_A_BATCH)
        elif block := next((block for block in self.blocks if block.name == name), None):
            vectors = self.encoder.encode([self.corpus[index] for index in block.documents.tolist()])
        else:
            raise DpbdError(f"There is no block {name!r} in this corpus. Use a name from unprepared().")
        self._stored[name] = vectors
        self._write(name, vectors)

    def of_block(self, block: Block) -> Vectors:
        """The vectors of a block that is ready."""
        return self._stored[block.name]

    def of_blocks(self, blocks: Sequence[Block]) -> Vectors:
        """The vectors of blocks that are ready, in the order of the documents' indices."""
        order = np.argsort(np.concatenate([block.documents for block in blocks]))
        return [part[order] for part in _stacked([self.of_block(block) for block in blocks])]

    def vocabulary_shard(self) -> Shard | None:
        """The largest shard whose commonest words are embedded."""
        return next((shard for shard in self._largest_first if self._have(_words_name(shard))), None)

    def of_vocabulary(self) -> tuple[list[str], Vectors]:
        shard = self.vocabulary_shard()
        assert shard is not None
        return _common_words(shard), self._stored[_words_name(shard)]

    def of_phrases(self, texts: Sequence[str]) -> Vectors:
        """Vectors for a few texts that will be asked for again, such as highlights; each is cached."""
        return _stacked([self._one(text) for text in texts])

    def of_texts(self, texts: Sequence[str]) -> Vectors:
        """Vectors for new documents. Whole blocks of them are cached, since test sets come back."""
        runs = [texts[at : at + DOCUMENTS_A_BLOCK] for at in range(0, len(texts), DOCUMENTS_A_BLOCK)]
        return _stacked(list(map(self._kept if len(runs) > 1 else self.encoder.encode, runs)))

    def neighbours(self, text: str, threshold: float) -> np.ndarray:
        """The embedded documents, sorted, whose cosine with the text by the first model is at least this."""
        found = self._found(text, threshold)
        for block in self.ready():
            if block not in found:
                cosines = unit(self.of_block(block)[0]) @ unit(self._one(text)[0])[0]
                found[block] = block.documents[cosines >= threshold - 1e-6]
        return np.sort(np.concatenate([np.zeros(0, dtype=np.intp), *found.values()]))

    @cached_property
    def _largest_first(self) -> list[Shard]:
        return sorted(self.corpus.shards, key=len, reverse=True)

    def _kept(self, texts: Sequence[str]) -> Vectors:
        name = "texts/" + hashlib.sha256(json.dumps(list(texts)).encode()).hexdigest()[:32]
        if (vectors := self._read(name)) is None:
            self._write(name, vectors := self.encoder.encode(texts))
        return vectors

    def _have(self, name: str) -> bool:
        if name not in self._stored and (vectors := self._read(name)):
            self._stored[name] = vectors
        return name in self._stored

    def _read(self, name: str) -> Vectors | None:
        if not self._folder or not usable(self._folder / name):
            return None
        return [np.load(path) for path in self._files(self._folder / name)]

    def _write(self, name: str, vectors: Vectors) -> None:
        if self._folder:
            with published(self._folder / name) as draft:
                for path, part in zip(self._files(draft), vectors, strict=True):
                    np.save(path, part)

    def _files(self, folder: Path) -> list[Path]:
        return [folder / f"{number}.npy" for number in range(len(self.encoder.networks))]


def _stacked(many: Sequence[Vectors]) -> Vectors:
    return [np.vstack(parts) for parts in zip(*many, strict=True)]


def _words_name(shard: Shard) -> str:
    return f"{shard.key}-words"


def _common_words(shard: Shard) -> list[str]:
    commonest = np.argsort(-np.diff(shard.posting_starts), kind="stable")[:WORDS_EMBEDDED]
    return [shard.terms[term] for term in commonest.tolist()] or [""]
