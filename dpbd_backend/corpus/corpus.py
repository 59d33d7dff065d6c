"""A project's documents: shards end to end, and their metadata."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property
from itertools import accumulate, chain, pairwise
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from dpbd_backend.corpus.entities import Entities, installed_pipeline
from dpbd_backend.corpus.folders import usable
from dpbd_backend.corpus.indexing import build_shard, shard_key
from dpbd_backend.corpus.shard import Shard
from dpbd_backend.corpus.strings import Strings
from dpbd_backend.corpus.tokens import Tokeniser
from dpbd_backend.errors import DpbdError

SHARD_DOCUMENTS = 50_000
SHARD_CHARACTERS = 20_000_000


def shard_sizes(lengths: Sequence[int]) -> list[int]:
    """How many documents of these lengths go in each shard."""
    sizes: list[int] = []
    characters = 0
    for length in lengths:
        if not sizes or sizes[-1] == SHARD_DOCUMENTS or characters >= SHARD_CHARACTERS:
            sizes.append(0)
            characters = 0
        sizes[-1] += 1
        characters += length
    return sizes


def shard_folder(cache_dir: Path, key: str) -> Path:
    return cache_dir / "index" / key


def cached_shard(texts: Strings, language: str, cache_dir: Path | None) -> Shard:
    """The shard of these texts, read from the cache or built and left there."""
    if cache_dir is None:
        return build_shard(texts, language)
    folder = shard_folder(cache_dir, shard_key(texts, language))
    if not usable(folder):
        build_shard(texts, language).save(folder)
    return Shard.load(folder)


class Corpus(Sequence[str]):
    """A sequence of texts that also holds their index."""

    def __init__(
        self,
        shards: Sequence[Shard],
        language: str = "en",
        fields: Mapping[str, Sequence[Any]] | None = None,
        cache_dir: Path | None = None,
    ) -> None:
        self.shards = list(shards)
        self.language = language
        self.fields = dict(fields or {})
        self.cache_dir = cache_dir
        self.shard_starts = list(accumulate(map(len, self.shards), initial=0))
        for name, values in self.fields.items():
            if len(values) != len(self):
                raise DpbdError(
                    f"The field {name!r} has {len(values)} values for {len(self)} documents. Give one each."
                )
        self._field_codes: dict[str, pa.DictionaryArray] = {}
        pipeline = installed_pipeline(language)
        self.entities = [Entities(shard, pipeline, cache_dir) for shard in self.shards] if pipeline else []

    @classmethod
    def build(
        cls,
        texts: Sequence[str],
        language: str = "en",
        fields: Mapping[str, Sequence[Any]] | None = None,
        cache_dir: Path | str | None = None,
    ) -> Corpus:
        if isinstance(texts, str):
            raise DpbdError("The texts are one string. Give a list of strings, one for each document.")
        texts, cache = list(texts), None if cache_dir is None else Path(cache_dir)
        for index, text in enumerate(texts):
            if not isinstance(text, str):
                raise DpbdError(f"Document {index} is {text!r}, not text. Give a string, even an empty one.")
        starts = list(accumulate(shard_sizes([len(text) for text in texts]), initial=0))
        runs = (Strings.pack(texts[start:end]) for start, end in pairwise(starts))
        return cls([cached_shard(run, language, cache) for run in runs], language, fields, cache)

    def __len__(self) -> int:
        return self.shard_starts[-1]

    def __getitem__(self, index: Any) -> Any:
        if isinstance(index, slice):
            return [self[i] for i in range(len(self))[index]]
        number, document = self.locate(index)
        return self.shards[number].texts[document]

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(shard.texts for shard in self.shards)

    @property
    def tokeniser(self) -> Tokeniser:
        return Tokeniser.of(self.language)

    def locate(self, index: int) -> tuple[int, int]:
        """A document's shard, and its number within that shard."""
        index = range(len(self))[index]
        number = bisect_right(self.shard_starts, index) - 1
        return number, index - self.shard_starts[number]

    def having(self, field: str, value: str) -> np.ndarray:
        """The documents whose field has this value, in any case."""
        if field not in self._field_codes:
            given = [
                None if each is None else str(each).strip().casefold() for each in self.fields.get(field, ())
            ]
            self._field_codes[field] = pa.array(given, pa.large_string()).dictionary_encode()
        codes = self._field_codes[field]
        code = codes.dictionary.index(value.strip().casefold()).as_py()
        return np.flatnonzero(codes.indices.fill_null(-2).to_numpy() == code)

    def entities_ready(self) -> bool:
        """Whether a trained pipeline has read every document."""
        return bool(self.entities) and not any(entities.missing() for entities in self.entities)

    def find_entities(self) -> None:
        for entities in self.entities:
            for first in entities.missing():
                entities.find(first)

    @cached_property
    def words(self) -> np.ndarray:
        """How many words each document has."""
        return np.concatenate([np.zeros(0, dtype=np.int32), *(shard.words for shard in self.shards)])
