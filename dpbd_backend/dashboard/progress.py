"""How quality has moved: the learning curve, and whether it has levelled off."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dpbd_backend.dashboard.charts import Chart, Series
from dpbd_backend.dashboard.formats import duration
from dpbd_backend.learning.metrics import Figure
from dpbd_backend.service.steps import END_MODEL, LABELS_ONLY, Gold, Step, gain

MOST_POINTS = 40
FEWEST_ANSWERS = 20  # in the stretch that is judged
SLIGHT_GAIN, SMALL_GAIN = 0.01, 0.03


@dataclass(frozen=True)
class Trend:
    verdict: str  # "early", "unclear", "rising", "level" or "falling"
    answers: int = 0  # over how many of the latest
    gain: Figure | None = None


def trend(steps: list[Step], gold: Gold) -> Trend:
    """Judge the last third of the work. "Level" needs a slight gain at most, and an interval that rules out more."""
    done = steps[-1].answers if steps else 0
    earlier = [step for step in steps if 0 < step.answers <= min(done * 2 / 3, done - FEWEST_ANSWERS)]
    if not earlier:
        return Trend("early")
    change, answers = gain(earlier[-1], steps[-1], gold), done - earlier[-1].answers
    if change.value is None or change.low is None or change.high is None:
        return Trend("unclear", answers, change)
    if change.high < 0:
        return Trend("falling", answers, change)
    if change.low > 0:
        return Trend("rising", answers, change)
    level = change.value < SLIGHT_GAIN and change.high < SMALL_GAIN
    return Trend("level" if level else "unclear", answers, change)


def learning_curve(steps: list[Step], gold: Gold) -> Chart:
    """Labels alone are charged only for the time spent on documents, not for that spent on rules."""

    def series(name: str, model: str, clock: str) -> Series:
        measured = list({getattr(step, clock): step for step in steps if model in step.packed}.items())
        chosen = np.linspace(0, len(measured) - 1, min(MOST_POINTS, len(measured))).astype(int)
        timed = (measured[number] for number in chosen)
        return Series.of(
            name,
            [
                (seconds / 60, step.accuracy(model, gold), f"After {duration(seconds)}")
                for seconds, step in timed
            ],
        )

    lines = [series("With highlights and rules", END_MODEL, "seconds")]
    lines.append(series("Hand labels alone", LABELS_ONLY, "label_seconds"))
    return Chart(lines, "Minutes of annotation", "{:g}".format)
