"""How long each kind of work takes, learnt from the time that people spent."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import astuple, dataclass

import numpy as np

from dpbd_backend.evidence import Timing

WORDS_READ = 150  # people skim the rest
RECENT = 500
PRIOR_SCREENS = 2.0
LONGEST_PAUSE = 3.0  # times what was expected; any more was a break


@dataclass(frozen=True)
class Costs:
    """Seconds for each."""

    screen: float = 2.0
    word: float = 0.2
    highlight: float = 2.0
    verdict: float = 1.5

    @classmethod
    def learn(cls, timings: Sequence[Timing]) -> Costs:
        """Each screen's time is shared among its parts by their costs, in turns, until these settle."""
        recent = [timing for timing in timings if 0 < timing.seconds < np.inf][-RECENT:]
        if not recent:
            return cls()
        counts = np.array([(1, min(each.words, WORDS_READ), each.highlights, each.rules) for each in recent])
        usual, seconds = np.array(astuple(cls())), np.array([each.seconds for each in recent])
        # A part that nobody has done yet is taken to go at the same pace as the rest.
        pace = float(np.median([1, *seconds / (counts @ usual)]))
        costs, prior = pace * usual, PRIOR_SCREENS * np.array([1, 30, 2, 4])
        for _ in range(50):
            ratios = np.minimum(seconds / (counts @ costs), LONGEST_PAUSE)
            costs = (costs * (ratios @ counts) + prior * pace * usual) / (counts.sum(axis=0) + prior)
        return cls(*costs.tolist())

    def reading(self, words: np.ndarray) -> np.ndarray:
        return self.screen + self.word * np.minimum(words, WORDS_READ)

    def judging(self, rules: float) -> float:
        return self.screen + self.verdict * rules
