"""Labelled texts, split into a pool and a test set."""

from __future__ import annotations

import gzip
import json
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
from scipy import sparse
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.metrics import f1_score

from dpbd_backend.corpus import Tokeniser
from dpbd_backend.corpus.tokens import Kind
from dpbd_backend.errors import DpbdError

POOL_SIZE = 10_000
TEST_SIZE = 2_000
TEST_SHARE = 0.25
FEWEST_DOCUMENTS = 40
MIN_MATCHES = 5
WORD = re.compile(r"\w+")


@dataclass
class Dataset:
    """An unlabelled pool whose gold labels only the annotator sees, and a test set."""

    name: str
    classes: list[str]
    texts: list[str]
    gold: np.ndarray
    rationales: list[list[list[int]]] | None
    test_texts: list[str]
    test_gold: np.ndarray
    language: str = "en"

    @classmethod
    def load(cls, folder: Path, language: str = "en") -> Dataset:
        """From `train.jsonl.gz` and `test.jsonl.gz`, whose rows have a text, a label and perhaps rationales."""
        pool, test = _rows(folder / "train.jsonl.gz")[:POOL_SIZE], _rows(folder / "test.jsonl.gz")
        return cls._of(folder.name, pool, test, language)

    @classmethod
    def split(cls, name: str, texts: Sequence[str], labels: Sequence[str | None], language: str) -> Dataset:
        """At random, from the texts that have labels. A repeated text counts once, or it could be on both sides."""
        distinct = {text: label for text, label in zip(texts, labels, strict=True) if label is not None}
        if len(distinct) < FEWEST_DOCUMENTS or len(set(distinct.values())) < 2:
            raise DpbdError(
                f"{name} has {len(distinct)} different labelled documents in {len(set(distinct.values()))} "
                f"classes. A simulation needs at least {FEWEST_DOCUMENTS}, in two classes or more."
            )
        rows = [{"text": text, "label": label} for text, label in distinct.items()]
        rows = [rows[row] for row in np.random.default_rng(0).permutation(len(rows))]
        tested = min(TEST_SIZE, int(TEST_SHARE * len(rows)))
        return cls._of(name, rows[tested:][:POOL_SIZE], rows[:tested], language)

    @classmethod
    def _of(cls, name: str, pool: list[dict], test: list[dict], language: str) -> Dataset:
        classes = sorted({row["label"] for row in pool + test})
        rationales = [row.get("rationales", []) for row in pool]
        return cls(
            name,
            classes,
            [row["text"] for row in pool],
            np.array([classes.index(row["label"]) for row in pool]),
            rationales if any(rationales) else None,
            [row["text"] for row in test],
            np.array([classes.index(row["label"]) for row in test]),
            language,
        )

    def words(self, text: str) -> list[tuple[int, int]]:
        """The offsets of what the annotator can highlight: outside English, the language's own tokens."""
        if self.language == "en":
            return [word.span() for word in WORD.finditer(text)]
        tokeniser, spans, end = Tokeniser.of(self.language), [], 0
        for form in tokeniser.forms(text):
            start = text.index(form, end)
            end = start + len(form)
            if tokeniser.kind(form) & Kind.WORD:
                spans.append((start, end))
        return spans

    def length(self, text: str) -> int:
        """How many words the annotator has to read."""
        return len(text.split() if self.language == "en" else self.words(text))

    def containing(self, phrase: str) -> np.ndarray:
        """Pool positions that hold a lower-case word or word pair; empty if it is rare."""
        vocabulary, counts = self._phrases
        if phrase not in vocabulary:
            return np.array([], dtype=int)
        column = vocabulary[phrase]
        return counts.indices[counts.indptr[column] : counts.indptr[column + 1]]

    def score(self, predicted: np.ndarray) -> float:
        """Macro F1 on the test set."""
        return float(f1_score(self.test_gold, predicted, average="macro"))

    @cached_property
    def _phrases(self) -> tuple[dict[str, int], sparse.csc_matrix]:
        def tokens(text: str) -> list[str]:
            return [text[start:end] for start, end in self.words(text)]

        counter = CountVectorizer(
            ngram_range=(1, 2), min_df=MIN_MATCHES, tokenizer=tokens, token_pattern=None
        )
        try:
            counts = counter.fit_transform(self.texts).tocsc()
        except ValueError:  # no word is common enough
            return {}, sparse.csc_matrix((0, 0))
        return counter.vocabulary_, counts


def _rows(path: Path) -> list[dict]:
    with gzip.open(path, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
