"""dpbd beside plain active learning on one data set."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from dpbd_backend.corpus import Corpus
from dpbd_backend.learning.options import Options
from dpbd_backend.simulation.annotator import Annotator
from dpbd_backend.simulation.baselines import active_learning, embedding_features, lexical_features
from dpbd_backend.simulation.curves import learning_curve
from dpbd_backend.simulation.dataset import Dataset
from dpbd_backend.workbench import Workbench

PRODUCT, LABELS_ONLY, PEER = "dpbd", "dpbd, labels only", "active learning"
METHODS = (PRODUCT, LABELS_ONLY, PEER)


@dataclass(frozen=True)
class Comparison:
    stops: list[float]  # minutes
    runs: dict[str, np.ndarray]  # method -> (seeds, stops) macro F1
    features_note: str


def compare(
    data: Dataset,
    stops: Sequence[float],
    seeds: int,
    options: Options,
    cache_dir: Path | None = None,
    progress: Callable[[str, int, int], None] = lambda step, done, total: None,
) -> Comparison:
    corpus = Corpus.build(data.texts, data.language, cache_dir=cache_dir)
    bench = Workbench(corpus, data.classes, options=options)
    for done, name in enumerate(names := bench.unprepared()):
        progress("Embedding", done, len(names))
        bench.prepare(name)
    embeddings = bench.embeddings
    pool, test = embedding_features(data, embeddings) if embeddings else lexical_features(data, corpus)
    runs: dict[str, list[list[float]]] = {method: [] for method in METHODS}
    for done, (seed, method) in enumerate((seed, method) for seed in range(seeds) for method in METHODS):
        progress("Simulating", done, seeds * len(METHODS))
        if method == PEER:
            curve = active_learning(data, pool, test, seed, stops)
        else:
            curve = learning_curve(bench.afresh(seed), Annotator(data, seed), stops, method == LABELS_ONLY)
        runs[method].append(list(curve))
    return Comparison(
        list(stops), {method: np.array(runs[method]) for method in METHODS}, bench.features_note
    )
