"""Named entities from a trained spaCy pipeline, where one is installed for the language."""

from __future__ import annotations

from functools import cache
from importlib.metadata import entry_points
from pathlib import Path
from typing import Any

import numpy as np

from dpbd_backend.corpus.folders import published, usable
from dpbd_backend.corpus.shard import Shard

# A block is a job short enough that other jobs get their turn.
DOCUMENTS_A_BLOCK = 1_000
ENTITY = np.dtype([("start", np.int32), ("end", np.int32), ("type", "S24")])


@cache
def installed_pipeline(language: str) -> str | None:
    """The smallest installed pipeline for the language, going by spaCy's size suffixes."""
    names = [
        entry.name for entry in entry_points(group="spacy_models") if entry.name.startswith(f"{language}_")
    ]
    return min(names, key=lambda name: (not name.endswith("_sm"), name), default=None)


class Entities:
    """One shard's entities, as runs of token positions, found a block of documents at a time."""

    def __init__(self, shard: Shard, pipeline: str, cache_dir: Path | None) -> None:
        self.shard = shard
        self.pipeline = pipeline
        self._folder = cache_dir and cache_dir / "entities" / f"{shard.key}-{pipeline}"
        self._blocks: dict[int, np.ndarray] = {}

    def missing(self) -> list[int]:
        """The first document of each block that is still to be found."""
        return [first for first in range(0, len(self.shard), DOCUMENTS_A_BLOCK) if not self._have(first)]

    def find(self, first: int) -> None:
        documents = range(first, min(first + DOCUMENTS_A_BLOCK, len(self.shard)))
        parsed = _recogniser(self.pipeline).pipe((self.shard.texts[i] for i in documents), batch_size=64)
        rows = []
        for document, result in zip(documents, parsed, strict=True):
            spans = np.array([(entity.start_char, entity.end_char) for entity in result.ents]).reshape(-1, 2)
            runs = self.shard.tokens_under(document, spans)
            rows += [(*run, e.label_) for run, e in zip(runs, result.ents, strict=True) if run[0] < run[1]]
        self._blocks[first] = np.array(rows, dtype=ENTITY)
        if self._folder:
            with published(self._folder / str(first)) as draft:
                np.save(draft / "entities.npy", self._blocks[first])

    def table(self) -> np.ndarray:
        """Every entity found so far, by position."""
        self.missing()
        return np.concatenate([np.zeros(0, ENTITY), *(self._blocks[first] for first in sorted(self._blocks))])

    def types(self) -> list[str]:
        return [kind.decode() for kind in np.unique(self.table()["type"])]

    def _have(self, first: int) -> bool:
        if first not in self._blocks and self._folder and usable(self._folder / str(first)):
            self._blocks[first] = np.load(self._folder / str(first) / "entities.npy")
        return first in self._blocks


@cache
def _recogniser(pipeline: str) -> Any:
    import spacy

    loaded = spacy.load(pipeline)
    loaded.select_pipes(enable=[name for name in loaded.pipe_names if name in _RECOGNISING])
    if "tok2vec" in loaded.pipe_names and "ner" not in loaded.get_pipe("tok2vec").listening_components:
        loaded.disable_pipe("tok2vec")
    return loaded


_RECOGNISING = ("tok2vec", "transformer", "ner", "entity_ruler")
