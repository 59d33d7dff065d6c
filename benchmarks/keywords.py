"""A labelled file and keyword rules for it, for the benchmarks that compare us with Snorkel."""

from __future__ import annotations

import argparse
from dataclasses import dataclass

import numpy as np
from sklearn.feature_extraction.text import CountVectorizer

from dpbd_backend.files import read_documents

FEWEST_MATCHES = 5
PRECISION_NOISE = 0.1


@dataclass(frozen=True)
class Keyword:
    word: str
    label: int
    matches: np.ndarray


def arguments(description: str) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("file", help="any labelled file that dpbd reads")
    parser.add_argument("--text-column")
    parser.add_argument("--gold-column", default="label")
    parser.add_argument("--rules", type=int, default=100, help="how many keyword rules")
    parser.add_argument("--seed", type=int, default=0)
    return parser


def load(options: argparse.Namespace) -> tuple[list[str], list[str], np.ndarray]:
    """The texts that have a gold label, the classes, and each text's class."""
    documents = read_documents(options.file, text_column=options.text_column, gold_column=options.gold_column)
    rows = [row for row, label in enumerate(documents.gold) if label is not None]
    classes, gold = np.unique([documents.gold[row] for row in rows], return_inverse=True)
    return [documents.texts[row] for row in rows], classes.tolist(), gold


class Vocabulary:
    """The words of a labelled file, and how precisely each marks each class."""

    def __init__(self, texts: list[str], gold: np.ndarray) -> None:
        counter = CountVectorizer(binary=True, min_df=FEWEST_MATCHES, token_pattern=r"\b[^\W\d_]{2,}\b")
        self.present = counter.fit_transform(texts).tocsc()
        self.present.sort_indices()
        self.words = counter.get_feature_names_out()
        self.hits = self.present.T @ np.eye(gold.max() + 1)[gold]
        self.balance = np.bincount(gold) / len(gold)

    def choose(self, count: int, seed: int) -> list[Keyword]:
        """Words that a noisy judge would accept: evenly across classes, and by frequency within one."""
        random = np.random.default_rng(seed)
        precision = self.hits / self.hits.sum(axis=1, keepdims=True)
        seeming = precision + random.normal(0, PRECISION_NOISE, precision.shape)
        bar = np.maximum(0.6, (1 + self.balance) / 2)
        terms, labels = np.nonzero((seeming >= bar) & (precision > self.balance))
        hits = self.hits[terms, labels]
        odds = hits / np.bincount(labels, hits)[labels]
        chosen = random.choice(len(terms), min(count, len(terms)), replace=False, p=odds / odds.sum())
        return [
            Keyword(self.words[terms[i]], int(labels[i]), self.present[:, [terms[i]]].indices) for i in chosen
        ]
