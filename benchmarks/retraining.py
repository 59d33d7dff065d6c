"""Seconds and memory from a verdict to a new queue, on a large corpus of recombined sentences.

The labels and rules are arbitrary, so this measures time alone. So are the embeddings with
--embedded, which fills every block with random vectors rather than wait hours for real ones.
"""

from __future__ import annotations

import argparse
import os
import time
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.effort import CACHE
from benchmarks.workload import peak_megabytes, recombined
from dpbd_backend import Rule, Workbench
from dpbd_backend.corpus import Corpus
from dpbd_backend.learning.options import Options
from dpbd_backend.simulation.dataset import Dataset

RULES = 500


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--classes", type=int, default=2)
    parser.add_argument("--labels", type=int, default=500)
    parser.add_argument("--embedded", action="store_true")
    args = parser.parse_args()

    corpus = Corpus.build(recombined(Dataset.load(args.folder).texts, args.documents), cache_dir=CACHE)
    corpus.cache_dir = None  # random vectors must not be kept
    classes, random = [str(number) for number in range(args.classes)], np.random.default_rng(0)
    options = Options(encoder="default" if args.embedded else "none")
    bench = Workbench(corpus, classes, options=options, background=True)
    if bench.embeddings:
        bench.embeddings.encoder.encode = lambda texts, batch=1: list(
            random.integers(-127, 127, size=(2, len(texts), 384), dtype=np.int8)
        )
    for name in bench.unprepared():
        bench.prepare(name)

    def retrain() -> float:
        start = time.process_time()
        bench.fit()
        bench.next(30)
        return time.process_time() - start

    first = retrain()
    for index in range(args.labels):
        bench.demonstrate(index, classes[index % args.classes])
    conditions, times = bench.proposer().conditions, []
    for number, condition in enumerate(conditions[100 : 105 + RULES]):
        bench.judge(Rule(condition, classes[number % args.classes]), "accept")
        if number >= RULES:
            times.append(retrain())
    start = time.process_time()
    next(bench.proposals())
    print(
        f"{len(corpus):,} documents of {corpus.words.mean():.0f} words, {args.classes} classes: "
        f"first fit {first:.1f} s, then {median(times):.2f} s; a screen among {len(conditions):,} conditions "
        f"{1000 * (time.process_time() - start):.0f} ms; peak {peak_megabytes(os.getpid())} MB"
    )


if __name__ == "__main__":
    main()
