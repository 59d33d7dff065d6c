"""Our label model, majority vote and Snorkel's on the same keyword votes, each on one thread."""

from __future__ import annotations

import resource
import sys
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from statistics import median

import numpy as np
from threadpoolctl import threadpool_limits

from benchmarks.keywords import Vocabulary, arguments, load
from dpbd_backend.learning.label_model import LABEL_MODELS, label_model
from dpbd_backend.learning.votes import Votes


def peak_megabytes() -> float:
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def accuracy(probabilities: np.ndarray, gold: np.ndarray) -> float:
    """With ties broken at random, in expectation."""
    best = probabilities == probabilities.max(axis=1, keepdims=True)
    return float(np.mean(best[np.arange(len(gold)), gold] / best.sum(axis=1)))


def measure(name: str, votes: Votes, labels: dict[int, int], gold: np.ndarray) -> tuple[float, float, float]:
    """Processor seconds to fit and predict, megabytes added, and accuracy where rules alone decide."""
    before, times = peak_megabytes(), []
    with threadpool_limits(1):
        # After a fork, BLAS's idle threads spin for a while, and would be charged to the model.
        time.sleep(0.5)
        while len(times) < 9 and sum(times) < 1:
            start = time.process_time()
            probabilities = label_model(name).fit(votes, labels).predict_proba(votes)
            times.append(time.process_time() - start)
    added = peak_megabytes() - before
    scored = votes.covered
    scored[list(labels)] = False
    return median(times), added, accuracy(probabilities[scored], gold[scored])


def closest_votes(votes: Votes, count: int, seed: int) -> np.ndarray:
    """The documents that an active learner would have had labelled."""
    tally = np.sort(votes.tally().toarray(), axis=1)
    margins = tally[:, -1] - tally[:, -2] + np.random.default_rng(seed).random(votes.document_count)
    return np.argsort(margins)[:count]


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--draws", type=int, default=8, help="how many sets of rules")
    parser.add_argument("--labels", type=int, default=0, help="how many documents to label")
    parser.add_argument("--models", nargs="+", choices=LABEL_MODELS, default=LABEL_MODELS)
    options = parser.parse_args()
    for name in options.models:
        # Imports, some of which torch leaves until the first fit, are not charged to a model.
        with threadpool_limits(1):
            label_model(name).fit(Votes.from_matches([np.arange(2)] * 3, [0, 0, 1], 4, 2), {})
    texts, classes, gold = load(options)
    vocabulary = Vocabulary(texts, gold)
    results: dict[str, list[tuple[float, float, float]]] = {name: [] for name in options.models}
    print(f"{len(texts):,} documents, {len(classes)} classes, {options.labels} labels")
    for seed in range(options.seed, options.seed + options.draws):
        keywords = vocabulary.choose(options.rules, seed)
        matches, rule_classes = [k.matches for k in keywords], [k.label for k in keywords]
        votes = Votes.from_matches(matches, rule_classes, len(texts), len(classes))
        labels = {int(index): int(gold[index]) for index in closest_votes(votes, options.labels, seed)}
        for name, rows in results.items():
            # A process each, so that one model's peak memory does not hide another's.
            with ProcessPoolExecutor(1, get_context("fork")) as process:
                rows.append(process.submit(measure, name, votes, labels, gold).result())
        scores = ", ".join(f"{name} {rows[-1][2]:.3f}" for name, rows in results.items())
        print(f"seed {seed}: {len(keywords)} rules, {votes.matrix.nnz:,} votes; {scores}", flush=True)
    print(f"{'model':10}{'seconds':>10}{'x first':>10}{'MB more':>10}{'accuracy':>10}")
    means = {name: np.mean(rows, axis=0) for name, rows in results.items()}
    for name, (seconds, megabytes, score) in means.items():
        ratio = seconds / means[options.models[0]][0]
        print(f"{name:10}{seconds:10.4f}{ratio:10.1f}{megabytes:10.0f}{score:10.4f}")


if __name__ == "__main__":
    main()
