"""After ten demonstrations: how many proposals each mode gets accepted, and what its verdicts teach.

Each folder holds train.jsonl.gz and test.jsonl.gz. Random choice draws from the same families.
"""

from __future__ import annotations

import argparse
import time
from dataclasses import replace
from pathlib import Path
from statistics import median

import numpy as np

from benchmarks.effort import CACHE
from dpbd_backend import Candidate, Rule, Workbench
from dpbd_backend.learning.options import MODES, Options
from dpbd_backend.proposals.proposer import RULES_A_SCREEN
from dpbd_backend.simulation.annotator import Annotator
from dpbd_backend.simulation.curves import demonstrate, review
from dpbd_backend.simulation.dataset import Dataset
from dpbd_backend.simulation.plot import plot_curves

DEMONSTRATIONS = 10
COUNTED = 100
STOPS = [0, 24, 48, 104, 200]  # verdicts


def random_screen(bench: Workbench, random: np.random.Generator) -> list[Candidate]:
    conditions = bench.proposer().conditions
    rows = random.choice(len(conditions), RULES_A_SCREEN, replace=False)
    return [Candidate(Rule(conditions[row], str(random.choice(bench.classes)))) for row in rows]


def run(bench: Workbench, data: Dataset, method: str) -> tuple[float, list[float], float]:
    """The share of the first proposals accepted, F1 at each stop, and the seconds to choose a screen."""
    annotator, random = Annotator(data, bench.seed), np.random.default_rng(bench.seed)
    for _ in range(2):
        for document in bench.next(DEMONSTRATIONS // 2, questions=False):
            demonstrate(bench, annotator, document.index, why=True)
        bench.fit()
    judgements, scores, times = bench.evidence.judgements, [], []
    before = len(judgements)
    for stop in STOPS:
        while len(judgements) - before < stop:
            start = time.process_time()
            screen = random_screen(bench, random) if method == "random" else next(bench.proposals(), None)
            times.append(time.process_time() - start)
            if not screen:
                break
            review(bench, annotator, screen)
            bench.fit()
        scores.append(data.score(bench.predict_proba(data.test_texts).argmax(axis=1)))
    accepted = np.mean([judgement.verdict.useful for judgement in judgements[before:][:COUNTED]])
    return float(accepted), scores, median(times)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--encoders", nargs="+", default=["default", "none"])
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()

    panels: dict[str, dict] = {}
    print("data", "mode", "accepted", *(f"F1 at {stop}" for stop in STOPS), "ms a screen", sep=" | ")
    for encoder in args.encoders:
        for data in map(Dataset.load, args.folders):
            bench = Workbench(data.texts, data.classes, cache_dir=CACHE, options=Options(encoder=encoder))
            title = f"{data.name}, encoder {encoder}"
            print(f"{title}: {len(bench.proposer().conditions):,} conditions")
            for method in (*MODES, "random"):
                bench.options = replace(bench.options, mode="default" if method == "random" else method)
                runs = [run(bench.afresh(seed), data, method) for seed in range(args.seeds)]
                accepted, scores, seconds = map(np.array, zip(*runs, strict=True))
                cells = [f"{accepted.mean():.0%}", *(f"{score:.3f}" for score in scores.mean(axis=0))]
                print(title, method, *cells, f"{1000 * seconds.mean():.0f}", sep=" | ", flush=True)
                panels.setdefault(title, {})[method] = STOPS, scores
    if args.plot:
        plot_curves(args.plot, panels, effort="verdicts on proposals")


if __name__ == "__main__":
    main()
