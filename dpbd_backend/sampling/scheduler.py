"""Chooses among a label, a label with highlights and a screen of proposals, by gain for the time it costs.

Each kind of evidence has diminishing returns, so the choice follows from how much of each there is
already. Nothing is remembered between calls: serving one item at a time gives the same mix as batches.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass

from dpbd_backend.evidence import Evidence, Origin
from dpbd_backend.proposals.proposer import RULES_A_SCREEN
from dpbd_backend.rules import Candidate
from dpbd_backend.sampling.costs import Costs
from dpbd_backend.sampling.items import Document, Question

# What the first of each kind teaches, where the first label teaches one.
HIGHLIGHTS_GAIN = 0.6
SCREEN_GAIN = 0.6
USUAL_HIGHLIGHTS = 2
USUAL_REVIEW = 3  # candidates
USUAL_ACCEPTANCE = 0.5
PRIOR_VERDICTS = 16
DECAY = 0.5


@dataclass
class Tally:
    """How much evidence of each kind there is."""

    labels: float
    explained: float  # demonstrations with highlights
    screens: float  # of proposals
    acceptance: float  # the share of proposals accepted
    class_count: int

    @classmethod
    def of(cls, evidence: Evidence, class_count: int, pending: int = 0) -> Tally:
        shown = [each for each in evidence.demonstrations if each.index not in evidence.held_out]
        proposed = [each.accepted for each in evidence.standings().values() if each.origin is Origin.PROPOSED]
        acceptance = (sum(proposed) + PRIOR_VERDICTS * USUAL_ACCEPTANCE) / (len(proposed) + PRIOR_VERDICTS)
        screens = (len(proposed) + pending) / RULES_A_SCREEN
        return cls(len(shown), sum(bool(each.spans) for each in shown), screens, acceptance, class_count)


def schedule(
    documents: Iterator[int], screens: Iterator[list[Candidate]], tally: Tally, costs: Costs, reading: float
) -> Iterator[Document | Question]:
    """`reading` is the seconds that a usual document takes."""
    explaining = USUAL_HIGHLIGHTS * costs.highlight + costs.judging(USUAL_REVIEW)
    while True:
        label_rate = _returns(tally.labels) / reading
        screen_gain = SCREEN_GAIN * min(1, tally.acceptance / USUAL_ACCEPTANCE) * _returns(tally.screens)
        if screen_gain / costs.judging(RULES_A_SCREEN) > label_rate and (screen := next(screens, None)):
            tally.screens += 1
            yield Question(screen)
        elif (index := next(documents, None)) is not None:
            ask_why = (
                tally.explained == 0 or HIGHLIGHTS_GAIN * _returns(tally.explained) / explaining > label_rate
            )
            tally.labels += 1
            tally.explained += ask_why
            yield Document(index, ask_why)
        else:
            return


def _returns(count: float) -> float:
    return (1 + count) ** -DECAY
