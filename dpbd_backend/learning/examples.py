"""Every kind of evidence as weighted rows for one classifier."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy import sparse

from dpbd_backend.learning.linear import Features, averaging
from dpbd_backend.learning.sample import Sample
from dpbd_backend.learning.space import Space

# What each kind of row counts for, where a labelled document counts for one.
NAME_WEIGHT = 0.3
PHRASE_WEIGHT = 0.3
RULE_WEIGHT = 0.3
MOST_LABELS = 20_000
MOST_PHRASES = 400
MOST_RULES = 600
FAINTEST_FEATURE = 0.2  # of a rule's mean document, as a share of its strongest
MATCHES_AVERAGED = 200


@dataclass(frozen=True, eq=False)
class Examples:
    features: Features
    targets: np.ndarray  # (rows, classes)
    weights: np.ndarray  # (rows,)
    whole: np.ndarray  # (rows,) one for documents, which have the classes' biases; zero for phrases

    @classmethod
    def of(
        cls,
        features: Features,
        classes: np.ndarray,
        class_count: int,
        weight: float | np.ndarray,
        whole: bool,
        evenness: float = 0.5,
    ) -> Examples:
        """Rows of one kind. Those of a class that has many count for less; with `evenness` 1, in proportion."""
        counts = np.bincount(classes, minlength=class_count)
        weights = weight * ((counts.mean() + 1) / (counts[classes] + 1)) ** evenness
        targets = np.eye(class_count, dtype=np.float32)[classes]
        return cls(features, targets, weights.astype(np.float32), np.full(len(classes), whole, np.float32))

    @classmethod
    def stack(cls, many: Sequence[Examples]) -> Examples:
        return cls(
            Features.stack([part.features for part in many]),
            np.vstack([part.targets for part in many]),
            np.concatenate([part.weights for part in many]),
            np.concatenate([part.whole for part in many]),
        )

    def __len__(self) -> int:
        return len(self.weights)

    @property
    def classes(self) -> np.ndarray:
        return self.targets.argmax(axis=1)


def label_examples(space: Space, labels: Mapping[int, int], class_count: int) -> Examples:
    documents = np.array(sorted(labels), dtype=np.intp)
    documents = documents[spread(len(documents), MOST_LABELS)]
    classes = np.array([labels[index] for index in documents.tolist()], dtype=np.intp)
    return Examples.of(space.of_documents(documents), classes, class_count, 1.0, True, space.evenness)


def name_examples(space: Space, classes: Sequence[str], descriptions: Mapping[str, str]) -> Examples:
    """A row for each class whose name or description says something."""
    names = [_spoken(name) for name in classes]
    # What is left of "class_1" and "class_2", or of "A" and "B", tells nothing apart.
    stems = [" ".join(re.findall(r"[^\W\d]{2,}|[^\W\d\x00-\x7f]", name)) for name in names]
    telling = [name if stem and len(set(stems)) > 1 else "" for name, stem in zip(names, stems, strict=True)]
    texts = [
        ": ".join(filter(None, [name, descriptions.get(label, "").strip()]))
        for name, label in zip(telling, classes, strict=True)
    ]
    named = np.flatnonzero([bool(text) for text in texts])
    features = space.of_phrases([texts[number] for number in named])
    return Examples.of(features, named, len(classes), NAME_WEIGHT, whole=False)


def phrase_examples(space: Space, phrases: Sequence[tuple[str, int]], class_count: int) -> Examples:
    """A row for each highlight or accepted phrase; of very many, the newest."""
    kept = list(dict.fromkeys(phrases))[-MOST_PHRASES:]
    classes = np.array([label for _, label in kept], dtype=np.intp)
    features = space.of_phrases([text for text, _ in kept])
    return Examples.of(features, classes, class_count, PHRASE_WEIGHT, whole=False)


def rule_examples(
    sample: Sample, matches: sparse.csr_array, classes: np.ndarray, trust: np.ndarray, class_count: int
) -> Examples:
    """A row for each rule: the mean of the documents that it matches. `matches` is (rules, sample)."""
    counts = np.diff(matches.indptr)
    kept = np.argsort(-trust * np.log1p(counts), kind="stable")[: min(MOST_RULES, np.count_nonzero(counts))]
    means = averaging(_thinned(matches[kept]))
    lexical = means @ sample.features.lexical
    if lexical.nnz:
        # Keeping only what the matches share leaves the row sparse.
        lexical.data[lexical.data < FAINTEST_FEATURE * _row_maxima(lexical)] = 0
        lexical.eliminate_zeros()
    features = Features(means @ sample.features.dense, lexical)
    return Examples.of(features, classes[kept], class_count, RULE_WEIGHT * trust[kept], whole=True)


def spread(count: int, most: int) -> np.ndarray:
    """At most `most` of `count` positions, rising; the same ones every time."""
    return np.arange(count) if count <= most else np.sort(np.random.default_rng(0).permutation(count)[:most])


def _row_maxima(matrix: sparse.csr_array) -> np.ndarray:
    """For each stored value, the largest in its row. SciPy's own `max` would first sort every row."""
    sizes = np.diff(matrix.indptr)
    return np.repeat(np.maximum.reduceat(matrix.data, matrix.indptr[:-1][sizes > 0]), sizes[sizes > 0])


def _thinned(matches: sparse.csr_array) -> sparse.csr_array:
    counts = np.diff(matches.indptr)
    strides = np.repeat(counts // MATCHES_AVERAGED + 1, counts)
    matches.data[np.arange(matches.nnz) % strides > 0] = 0
    matches.eliminate_zeros()
    return matches


def _spoken(name: str) -> str:
    return re.sub(r"(?<=[a-z])(?=[A-Z])|[_\s]+", " ", name).strip().lower()
