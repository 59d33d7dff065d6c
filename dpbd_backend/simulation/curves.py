"""Learning curves: quality against minutes of annotation."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np

from dpbd_backend.evidence import Span
from dpbd_backend.rules import Candidate
from dpbd_backend.sampling import Question
from dpbd_backend.simulation.annotator import RULES_PER_SCREEN, Annotator, batch_size
from dpbd_backend.workbench import Workbench


def learning_curve(
    bench: Workbench, annotator: Annotator, stops: Sequence[float], labels_only: bool = False
) -> Iterator[float]:
    """Let the annotator work, and yield macro F1 on the test set at each of the minutes in `stops`."""
    data, screens = annotator.data, 0
    for deadline in 60 * np.array(stops):
        while annotator.seconds < deadline and (items := bench.next(batch_size(screens), not labels_only)):
            for item in items:
                if annotator.seconds >= deadline:
                    break
                screens += 1
                if isinstance(item, Question):
                    review(bench, annotator, item.candidates, deadline)
                else:
                    demonstrate(bench, annotator, item.index, item.ask_why and not labels_only, deadline)
            bench.fit()
        yield data.score(bench.predict_proba(data.test_texts).argmax(axis=1))


def demonstrate(
    bench: Workbench, annotator: Annotator, index: int, why: bool, deadline: float = np.inf
) -> None:
    label = annotator.label(index)
    spans = [Span(*offsets) for offsets in annotator.highlight(index, label)] if why else []
    review(bench, annotator, bench.demonstrate(index, bench.classes[label], spans), deadline)


def review(
    bench: Workbench, annotator: Annotator, candidates: list[Candidate], deadline: float = np.inf
) -> None:
    for count, candidate in enumerate(candidates):
        if annotator.seconds >= deadline:
            return
        if count % RULES_PER_SCREEN == 0:
            annotator.open_screen()
        rule = candidate.rule
        verdict = annotator.judge(str(rule.condition), bench.classes.index(rule.label), bench.matches(rule))
        bench.judge(rule, verdict)


def minutes_to_reach(quality: float, stops: Sequence[float], curve: Sequence[float] | np.ndarray) -> float:
    """Where a curve first reaches the quality, clipped to the measured range."""
    return float(np.exp(np.interp(quality, np.maximum.accumulate(curve), np.log(stops))))
