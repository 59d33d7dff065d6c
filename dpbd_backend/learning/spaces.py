"""Which features are in use: embeddings where they suit and are ready, else lexical ones."""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property

import numpy as np

from dpbd_backend.corpus import Corpus
from dpbd_backend.corpus.embeddings import Embeddings, leading
from dpbd_backend.corpus.encoder import DEFAULT_ENCODER, Encoder, EncoderError
from dpbd_backend.corpus.encoder_choice import objection
from dpbd_backend.errors import DpbdError
from dpbd_backend.learning.space import WORKING_SAMPLE, EmbeddingSpace, Reading, Space, TopicSpace

FIRST_EMBEDDED = 10_000
FEWEST_EMBEDDED = 1_000
LEXICAL = "Using words, word pairs and character n-grams, because"


class Spaces:
    """In the background, only `prepare` computes embeddings of documents in bulk."""

    def __init__(self, corpus: Corpus, encoder: str, background: bool) -> None:
        self.corpus, self.background = corpus, background
        self._chosen = encoder != "default"
        name = encoder if self._chosen else DEFAULT_ENCODER
        self._embeddings = Embeddings(corpus, Encoder(name, threads=1 if background else None))
        self._failure: str | None = None
        self._space: Space | None = None
        self._built_from: list | None = None
        # Called before features are replaced, so that what holds the old ones can let them go.
        self.on_change: Callable[[], None] = lambda: None

    @property
    def embeddings(self) -> Embeddings | None:
        return None if self._objection or self._failure else self._embeddings

    @property
    def note(self) -> str:
        if reason := self._objection or self._failure:
            return f"{LEXICAL} {reason.rstrip('.')}."
        ready = sum(len(block.documents) for block in self._embeddings.ready())
        progress = f"{ready:,} of {len(self.corpus):,} documents are embedded"
        if self.background and not self._sample_blocks():
            return f"{LEXICAL} only {progress} so far."
        using = f"Using words, word pairs and embeddings by {self._embeddings.encoder.name}"
        return (
            f"{using}."
            if ready == len(self.corpus)
            else f"{using}; {progress}, and the rest go by their words."
        )

    def unprepared(self, documents: int | None = None) -> list[str]:
        return self.embeddings.missing(documents) if self.embeddings else []

    def prepare(self, name: str) -> None:
        try:
            if self.embeddings:
                self.embeddings.prepare(name)
        except EncoderError as error:
            self._give_up(error)

    def current(self) -> Space:
        self._catch_up()
        blocks = self._sample_blocks()
        source = [self._embeddings.vocabulary_shard(), *blocks] if blocks else []
        if self._space is None or source != self._built_from:
            self._space = None
            self.on_change()
            if blocks:
                self._space = EmbeddingSpace(self._word_reading, self._embeddings, blocks)
            else:
                self._space = TopicSpace(Reading(self.corpus, pieces=True))
            self._built_from = source
        if isinstance(self._space, EmbeddingSpace):
            self._space.place(self._embeddings.ready())
        return self._space

    @cached_property
    def bag_of_words(self) -> Space:
        return TopicSpace(Reading(self.corpus, weighted=False))

    def neighbours(self, text: str, threshold: float) -> np.ndarray:
        self._catch_up()
        return self.embeddings.neighbours(text, threshold) if self.embeddings else np.zeros(0, np.intp)

    def check_similarity(self) -> None:
        if not self.embeddings:
            raise DpbdError(f"similar(...) needs an encoder, so match words instead. {self.note}")

    def _catch_up(self) -> None:
        for name in [] if self.background else self.unprepared(FIRST_EMBEDDED):
            self.prepare(name)

    def _sample_blocks(self) -> list:
        """The embedded blocks to train on; none until there are enough."""
        if not self.embeddings or not self.embeddings.vocabulary_shard():
            return []
        blocks = leading(self.embeddings.ready(), WORKING_SAMPLE)
        enough = sum(len(block.documents) for block in blocks) >= min(FEWEST_EMBEDDED, len(self.corpus) / 2)
        return blocks if enough else []

    @cached_property
    def _word_reading(self) -> Reading:
        return Reading(self.corpus)

    @cached_property
    def _objection(self) -> str | None:
        if self._embeddings.encoder.name == "none":
            return "the encoder is set to none"
        return objection(self._embeddings.encoder, self.corpus.language, self.corpus)

    def _give_up(self, error: EncoderError) -> None:
        """Being offline must not stop work, but a misspelt choice must not pass unnoticed."""
        if self._chosen:
            raise error
        self._failure = str(error)[0].lower() + str(error)[1:]
