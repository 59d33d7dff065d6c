"""A simulated annotator with a clock: the common measure of effort for every method.

The costs are assumptions, not measurements of people. They are the same for every method.
"""

from __future__ import annotations

import re
import zlib
from itertools import pairwise

import numpy as np

from dpbd_backend.simulation.dataset import MIN_MATCHES, Dataset

WORDS_READ = 150
SECONDS_PER_SCREEN = 2.0
SECONDS_PER_WORD = 0.2
SECONDS_PER_HIGHLIGHT = 2.0
SECONDS_PER_RULE = 1.5
SECONDS_PER_EXTRA_CONDITION = 1.0
RULES_PER_SCREEN = 8
HIGHLIGHTS_PER_DOCUMENT = 2
WRONG_LABEL_RATE = 0.03
PRECISION_NOISE = 0.1
PRIOR_WEIGHT = 3  # nobody can tell the precision of a rule with a handful of matches
EXAMPLES_READ = 3

QUOTED = re.compile(r'"(?:[^"\\]|\\.)*"')
CONNECTIVE = re.compile(r"\b(?:and|or|before|near)\b")
OPAQUE = re.compile(r"[@/]|\b(?:similar|count|words|uppercase|letters)\b")


class Annotator:
    """Labels documents, highlights reasons and judges rules, imperfectly, while a clock runs."""

    def __init__(self, data: Dataset, seed: int, doubt: float = 1.0) -> None:
        """`doubt` multiplies both the time a verdict takes and its noise."""
        self.data = data
        self.doubt = doubt
        self.seed = seed
        self.seconds = 0.0
        self.prior = np.bincount(data.gold, minlength=len(data.classes)) / len(data.gold)

    def open_screen(self) -> None:
        self.seconds += SECONDS_PER_SCREEN

    def label(self, position: int) -> int:
        self.open_screen()
        self._read(position)
        random, gold, count = self._random(0, position), int(self.data.gold[position]), len(self.prior)
        if random.random() < WRONG_LABEL_RATE:
            return (gold + int(random.integers(1, count))) % count
        return gold

    def highlight(self, position: int, label: int) -> list[tuple[int, int]]:
        """People's recorded rationales where the data has them, else telling words and pairs."""
        text = self.data.texts[position]
        words = self.data.words(text)[:WORDS_READ]
        weights: dict[tuple[int, int], float] = {}
        if self.data.rationales is not None:
            read_to = words[-1][1] if words else 0
            weights = {(a, b): 1.0 for a, b in self.data.rationales[position] if a < read_to}
        else:
            for run in [*zip(words), *pairwise(words)]:
                matches = self.data.containing(" ".join(text[a:b].lower() for a, b in run))
                if len(matches) and self._seems_precise(matches, label):
                    weights[run[0][0], run[-1][1]] = len(matches) ** 0.5
        random, chosen = self._random(1, position), list[tuple[int, int]]()
        while weights and len(chosen) < HIGHLIGHTS_PER_DOCUMENT:
            odds = np.array(list(weights.values()))
            start, end = list(weights)[random.choice(len(odds), p=odds / odds.sum())]
            chosen.append((start, end))
            weights = {(a, b): w for (a, b), w in weights.items() if b <= start or a >= end}
        self.seconds += SECONDS_PER_HIGHLIGHT * len(chosen)
        return chosen

    def judge(self, rule_text: str, label: int, matches: np.ndarray) -> str:
        """Return "accept", "reject" or "unsure".

        A rule that does not spell out its words (a concept, regex, statistic or similarity)
        is judged by reading a few of its matches, and costs that reading.
        """
        skeleton = QUOTED.sub(" ", rule_text)
        extra_conditions = len(CONNECTIVE.findall(skeleton))
        self.seconds += self.doubt * (SECONDS_PER_RULE + SECONDS_PER_EXTRA_CONDITION * extra_conditions)
        if len(matches) < MIN_MATCHES:
            return "unsure"
        if OPAQUE.search(skeleton):
            examples = self._random(2, _digest(matches)).choice(matches, EXAMPLES_READ, replace=False)
            for position in examples:
                self._read(position)
            return "accept" if (self.data.gold[examples] == label).all() else "reject"
        return "accept" if self._seems_precise(matches, label) else "reject"

    def _read(self, position: int) -> None:
        words = self.data.length(self.data.texts[position])
        self.seconds += SECONDS_PER_WORD * min(words, WORDS_READ)

    def _seems_precise(self, matches: np.ndarray, label: int) -> bool:
        prior = self.prior[label]
        hits = (self.data.gold[matches] == label).sum()
        precision = (hits + PRIOR_WEIGHT * prior) / (len(matches) + PRIOR_WEIGHT)
        noise = self._random(3 + label, _digest(matches)).normal(0, self.doubt * PRECISION_NOISE)
        return bool(precision + noise >= max(0.6, (1 + prior) / 2))

    def _random(self, purpose: int, key: int) -> np.random.Generator:
        """The same question always gets the same answer, whichever method asks it."""
        return np.random.default_rng([self.seed, purpose, int(key)])


def batch_size(screens_done: int) -> int:
    """How many screens the annotator works through before the method may learn again."""
    return max(5, screens_done // 10)


def _digest(matches: np.ndarray) -> int:
    return zlib.crc32(np.sort(matches).astype(np.int64).tobytes())
