"""A rule offered for a verdict, with what a person needs to judge it."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from dpbd_backend.rules.rule import Rule


@dataclass(frozen=True)
class Candidate:
    rule: Rule
    matched: int = 0  # documents that it matches
    labelled: int = 0  # of those, the ones that people have labelled
    correct: int = 0  # of those, the ones in the rule's class
    precision: float = 0.0  # our estimate
    likely: bool = False  # good enough to be ticked in advance on a review screen
    examples: tuple[int, ...] = ()  # documents to show it by, with spares for those that read the same

    @classmethod
    def describe(
        cls,
        rule: Rule,
        matches: np.ndarray,
        labels: Mapping[int, str],
        precision: float,
        likely: bool = False,
        hidden: np.ndarray | None = None,
    ) -> Candidate:
        """Count a rule's record from its matches and people's labels. No `hidden` document is an example."""
        known = np.fromiter(labels, dtype=np.int64, count=len(labels))
        given = [labels[index] for index in known[np.isin(known, matches)].tolist()]
        # Spread evenly and not picked by confidence, so that examples do not flatter the rule.
        shown = matches if hidden is None else matches[~np.isin(matches, hidden)]
        examples = [int(shown[len(shown) * sixths // 6]) for sixths in (2, 4, 1, 5, 0) if len(shown)]
        record = len(matches), len(given), given.count(rule.label)
        return cls(rule, *record, float(precision), likely, tuple(dict.fromkeys(examples)))
