"""Quality for a minute of simulated annotation: dpbd against plain active learning.

Each folder holds train.jsonl.gz and test.jsonl.gz. The effort ratio is how many times longer active
learning must run to reach the mean macro F1 that dpbd has after ten minutes.
"""

from __future__ import annotations

import argparse
import json
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

from dpbd_backend import Workbench
from dpbd_backend.learning.metrics import evaluate
from dpbd_backend.learning.options import Options
from dpbd_backend.simulation import baselines
from dpbd_backend.simulation.annotator import Annotator
from dpbd_backend.simulation.curves import learning_curve, minutes_to_reach
from dpbd_backend.simulation.dataset import Dataset
from dpbd_backend.simulation.plot import plot_curves

CACHE = Path(tempfile.gettempdir()) / "dpbd-effort-cache"
HEADLINE = 10
PEER_STOPS = [5, 10, 15, 20, 30, 45, 60, 90, 120]
PEER = "active learning"
OURS = ("dpbd", "labels only", "doubt 2")
PEERS = (PEER, "active learning, our encoder", "ruler recipe", "every label")


def run_ours(method: str, data: Dataset, bench: Workbench, seeds: int, stops: list[int]) -> dict:
    runs, errors = [], []
    for seed in range(seeds):
        fresh, annotator = bench.afresh(seed), Annotator(data, seed, doubt=2 if method == "doubt 2" else 1)
        pairs = [
            (score, evaluate(data.test_gold, fresh.predict_proba(data.test_texts)).calibration_error.value)
            for score in learning_curve(fresh, annotator, stops, labels_only=method == "labels only")
        ]
        runs.append([score for score, _ in pairs])
        errors.append([error for _, error in pairs])
    return {"stops": stops, "runs": runs, "calibration": errors}


def run_peer(method: str, data: Dataset, bench: Workbench, seeds: int, stops: list[int]) -> dict:
    if method == "ruler recipe":
        return {"stops": stops, "runs": [list(baselines.ruler_recipe(data, s, stops)) for s in range(seeds)]}
    if method == "every label":  # no peer, but what labelling the whole pool would give
        taught = bench.afresh(0)
        for index, label in enumerate(data.gold):
            taught.demonstrate(index, data.classes[label])
        score = data.score(taught.predict_proba(data.test_texts).argmax(axis=1))
        return {"stops": stops, "runs": [[score] * len(stops)]}
    if bench.embeddings:
        matrices = baselines.embedding_features(data, bench.embeddings, models=1 if method == PEER else None)
    else:
        matrices = baselines.lexical_features(data, bench.corpus)
    runs = [list(baselines.active_learning(data, *matrices, seed, PEER_STOPS)) for seed in range(seeds)]
    return {"stops": PEER_STOPS, "runs": runs}


def report(results: dict[str, dict[str, dict]], minutes: list[int]) -> None:
    def mean(name: str, method: str, minute: int, figure: str = "runs") -> float:
        result = results[name][method]
        if minute not in result["stops"] or figure not in result:
            return np.nan
        return float(np.array(result[figure], dtype=float).mean(axis=0)[result["stops"].index(minute)])

    methods = [method for method in OURS + PEERS if all(method in each for each in results.values())]
    for minute in minutes:
        print(f"\nmacro F1 after {minute} minutes", *methods, "calibration error", sep=" | ")
        rows = {
            name: [*(mean(name, m, minute) for m in methods), mean(name, methods[0], minute, "calibration")]
            for name in results
        }
        for name, row in (*rows.items(), ("mean", np.mean(list(rows.values()), axis=0))):
            print(f"{name:25}", *(f"{value:.3f}" for value in row), sep=" | ")
    for peer in (peer for peer in PEERS[:2] if peer in methods):
        curve = [np.mean([mean(name, peer, minute) for name in results]) for minute in PEER_STOPS]
        for method in (method for method in OURS if method in methods):
            quality = float(np.mean([mean(name, method, HEADLINE) for name in results]))
            needed = minutes_to_reach(quality, PEER_STOPS, curve)
            bound = "at least " if quality >= max(curve) else ""
            print(f"effort ratio of {method} to {peer}: {bound}{needed / HEADLINE:.1f}x")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    parser.add_argument("--methods", nargs="+", choices=OURS + PEERS, default=[*OURS, PEER])
    parser.add_argument("--minutes", nargs="+", type=int, default=[5, 10, 30])
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--language", default="en")
    parser.add_argument("--encoder", default="default")
    parser.add_argument("--numbered", action="store_true", help="replace the class names by numbers")
    parser.add_argument("--results", type=Path, help="a JSON file that keeps finished runs, to go on from")
    parser.add_argument("--plot", type=Path)
    args = parser.parse_args()

    kept = json.loads(args.results.read_text()) if args.results and args.results.exists() else {}
    stops = sorted({HEADLINE, *args.minutes})
    for folder in args.folders:
        data = Dataset.load(folder, args.language)
        if args.numbered:
            data = replace(data, classes=[str(number) for number in range(len(data.classes))])
        options = Options(encoder=args.encoder)
        bench = Workbench(data.texts, data.classes, language=args.language, cache_dir=CACHE, options=options)
        for method in (method for method in args.methods if method not in kept.setdefault(data.name, {})):
            run = run_ours if method in OURS else run_peer
            kept[data.name][method] = run(method, data, bench, args.seeds, stops)
            if args.results:
                args.results.write_text(json.dumps(kept))
    results = {f.name: {method: kept[f.name][method] for method in args.methods} for f in args.folders}
    report(results, stops)
    if args.plot:
        panels = {
            name: {method: (each["stops"], np.array(each["runs"])) for method, each in methods.items()}
            for name, methods in results.items()
        }
        plot_curves(args.plot, panels, log=True)


if __name__ == "__main__":
    main()
