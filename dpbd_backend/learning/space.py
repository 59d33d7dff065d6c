"""The features of a corpus's documents. They depend on no evidence, so they are kept between fits."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy import sparse
from sklearn.utils.extmath import randomized_svd

from dpbd_backend.corpus import Corpus
from dpbd_backend.corpus.embeddings import Block, Embeddings, leading, shuffled_blocks
from dpbd_backend.learning.lexicon import Bags, Lexicon, Tokens
from dpbd_backend.learning.linear import Features, Weights, softmax
from dpbd_backend.learning.projection import Projection
from dpbd_backend.learning.sample import Sample

WORKING_SAMPLE = 5_000
LEXICON_SAMPLE = 10_000
DOCUMENTS_AT_ONCE = 20_000
TOPICS = 128
TOPIC_LENGTH = 0.5
# Labelled documents whose blocks are still to come are embedded on the spot, up to this many.
EMBEDDED_EARLY = 100


def documents_of(blocks: Sequence[Block]) -> np.ndarray:
    return np.sort(np.concatenate([np.zeros(0, np.intp), *(block.documents for block in blocks)]))


class Reading:
    """A corpus as bags of words."""

    def __init__(self, corpus: Corpus, pieces: bool = False, weighted: bool = True) -> None:
        self.corpus = corpus
        self.blocks = shuffled_blocks(corpus)
        sample = documents_of(leading(self.blocks, LEXICON_SAMPLE))
        self.lexicon = Lexicon.learn(Tokens.of_documents(corpus, sample), pieces, weighted)

    def of_documents(self, documents: np.ndarray) -> Bags:
        return self.lexicon.read(Tokens.of_documents(self.corpus, documents))

    def of_texts(self, texts: Sequence[str]) -> Bags:
        return self.lexicon.read(Tokens.of_texts(texts, self.corpus.tokeniser))

    @cached_property
    def runs(self) -> list[tuple[slice, Bags]]:
        """Every document, in runs that are small enough to score at once."""
        size = len(self.corpus)
        runs = [slice(at, min(at + DOCUMENTS_AT_ONCE, size)) for at in range(0, size, DOCUMENTS_AT_ONCE)]
        return [(run, self.of_documents(np.arange(run.start, run.stop))) for run in runs]


class Space(ABC):
    """Each document has lexical features, and dense ones in which similar documents lie close."""

    sample: Sample
    placed: np.ndarray  # (documents,) whether a document's dense features are known
    projection: Projection | None = None
    # How far classes are evened out, from 0 to 1. The weaker the features, the more the class
    # with most labels would otherwise take.
    evenness: float

    def __init__(self, reading: Reading) -> None:
        self.reading, self.corpus = reading, reading.corpus

    @abstractmethod
    def of_documents(self, documents: np.ndarray) -> Features:
        """`documents` are rising indices."""

    @abstractmethod
    def dense(self, documents: np.ndarray) -> np.ndarray:
        """`documents` are rising indices. One that is not yet placed has zeros."""

    @abstractmethod
    def of_phrases(self, texts: Sequence[str]) -> Features: ...

    @abstractmethod
    def lexical_only(self, weights: Weights, sample: Sample) -> Weights:
        """Weights that give the same scores, as nearly as can be, from lexical features alone."""

    def word_vectors(self) -> tuple[list[str], np.ndarray]:
        """Common words and their embeddings, if there are any."""
        return [], self.sample.features.dense[:0]

    def probabilities(self, weights: Weights, sample: Sample) -> np.ndarray:
        """(documents, classes) for the whole corpus."""
        plain = self.lexical_only(weights, sample)
        result = np.empty((len(self.corpus), len(weights.bias)), np.float32)
        for run, bags in self.reading.runs:
            result[run] = softmax(bags.scores(plain.lexical) + plain.bias)
        return result


class TopicSpace(Space):
    """With no encoder, the dense features are the leading singular directions of the lexical ones."""

    evenness = 0.85

    def __init__(self, reading: Reading) -> None:
        super().__init__(reading)
        documents = documents_of(leading(reading.blocks, WORKING_SAMPLE))
        lexical = reading.of_documents(documents).features()
        self._topics = np.zeros((lexical.shape[1], 1), np.float32)
        self._centre = np.zeros(1, np.float32)
        if lexical.nnz:
            topics = randomized_svd(lexical, min(TOPICS, *lexical.shape), n_iter=2, random_state=0)[2].T
            spread = np.sqrt((lexical @ topics).var(axis=0).sum())
            self._topics = np.ascontiguousarray(topics * (TOPIC_LENGTH / max(float(spread), 0.1)))
            self._centre = (lexical @ self._topics).mean(axis=0)
        self.placed = np.ones(len(self.corpus), bool)
        self.sample = Sample.of(documents, self._features(lexical))

    def of_documents(self, documents: np.ndarray) -> Features:
        return self._features(self.reading.of_documents(documents).features())

    def dense(self, documents: np.ndarray) -> np.ndarray:
        return self.of_documents(documents).dense

    def of_phrases(self, texts: Sequence[str]) -> Features:
        lexical = self.reading.of_texts(texts).features()
        return Features(lexical @ self._topics, lexical)

    def lexical_only(self, weights: Weights, sample: Sample) -> Weights:
        lexical = weights.lexical + self._topics @ weights.dense
        return Weights(weights.dense[:0], lexical, weights.bias - self._centre @ weights.dense)

    def _features(self, lexical: sparse.csr_array) -> Features:
        return Features(lexical @ self._topics - self._centre, lexical)


class EmbeddingSpace(Space):
    """The dense features are projected embeddings. The sample is made of `blocks`."""

    projection: Projection
    evenness = 0.5

    def __init__(self, reading: Reading, embeddings: Embeddings, blocks: Sequence[Block]) -> None:
        super().__init__(reading)
        self.embeddings, self.blocks = embeddings, blocks
        self._words, word_vectors = embeddings.of_vocabulary()
        self.projection = Projection.learn(embeddings.of_blocks(blocks), word_vectors)
        self._word_vectors = self.projection.of_phrases(word_vectors)
        # Pages of zeros take no memory until a block is written to them.
        self._dense = np.zeros((len(self.corpus), self.projection.matrix.shape[1]), np.float32)
        self.placed = np.zeros(len(self.corpus), bool)
        self.place(blocks)
        documents = documents_of(blocks)
        self.sample = Sample.of(documents, self.of_documents(documents))

    def place(self, blocks: Sequence[Block]) -> None:
        """Take in blocks that have become ready."""
        for block in blocks:
            if not self.placed[block.documents[0]]:
                self._dense[block.documents] = self.projection.of_documents(self.embeddings.of_block(block))
                self.placed[block.documents] = True

    def of_documents(self, documents: np.ndarray) -> Features:
        dense = self.dense(documents)
        if len(early := np.flatnonzero(~self.placed[documents])[:EMBEDDED_EARLY]):
            texts = [self.corpus[index] for index in documents[early].tolist()]
            dense[early] = self.projection.of_documents(self.embeddings.of_phrases(texts))
        return Features(dense, self.reading.of_documents(documents).features())

    def dense(self, documents: np.ndarray) -> np.ndarray:
        return self._dense[documents]

    def of_phrases(self, texts: Sequence[str]) -> Features:
        dense = self.projection.of_phrases(self.embeddings.of_phrases(texts)) if texts else self._dense[:0]
        return Features(dense, self.reading.of_texts(texts).features())

    def word_vectors(self) -> tuple[list[str], np.ndarray]:
        return self._words, self._word_vectors

    def lexical_only(self, weights: Weights, sample: Sample) -> Weights:
        wanted = sample.features.dense @ weights.dense
        offset = wanted.sum(axis=0) / max(len(sample), 1)
        imitation = _ridge(sample.features.lexical, wanted - offset)
        return Weights(weights.dense[:0], weights.lexical + imitation, weights.bias + offset)

    def probabilities(self, weights: Weights, sample: Sample) -> np.ndarray:
        shape = len(self.corpus), len(weights.bias)
        result = np.empty(shape, np.float32) if self.placed.all() else super().probabilities(weights, sample)
        for run, bags in self.reading.runs:
            rows = slice(None) if self.placed[run].all() else np.flatnonzero(self.placed[run])
            lexical = Bags(bags.weights[rows], bags.spelling).scores(weights.lexical)
            result[run][rows] = softmax(self._dense[run][rows] @ weights.dense + lexical + weights.bias)
        return result


def _ridge(
    features: sparse.csr_array, targets: np.ndarray, penalty: float = 0.3, steps: int = 8
) -> np.ndarray:
    """Ridge regression by conjugate gradients on the dual, for every column of targets at once."""
    duals, residual, direction = np.zeros_like(targets), targets, targets
    for _ in range(steps):
        image = features @ (features.T @ direction) + penalty * direction
        size = (residual**2).sum(axis=0) + 1e-12
        step = size / ((direction * image).sum(axis=0) + 1e-12)
        duals, residual = duals + step * direction, residual - step * image
        direction = residual + (residual**2).sum(axis=0) / size * direction
    return features.T @ duals
