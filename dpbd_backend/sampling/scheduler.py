"""Chooses among a label, a label with highlights and a screen of proposals, by gain for the time it costs.

Each kind of evidence has diminishing returns, so the choice follows from how much of each there is
already. Nothing is remembered between calls: serving one item at a time gives the same mix as batches.
"""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import dataclass
from math import inf

from dpbd_backend.evidence import Evidence, Origin
from dpbd_backend.learning.trainer import Trained
from dpbd_backend.proposals.proposer import RULES_A_SCREEN
from dpbd_backend.rules import Candidate
from dpbd_backend.sampling.costs import Costs
from dpbd_backend.sampling.items import Document, Question

# What the first of each kind teaches, where the first label on a short document teaches one.
HIGHLIGHTS_GAIN = 0.8
SCREEN_GAIN = 1.2
LEXICAL_WORTH = 2.0  # with no encoder to say what words mean, people's word for it is worth more
USUAL_HIGHLIGHTS = 2
USUAL_REVIEW = 3  # candidates
USUAL_ACCEPTANCE = 0.5
PRIOR_VERDICTS = 16
WARM_UP = 12  # labels and accepted rules, of two classes or more, where class names give no start
FEW_CLASSES = 10  # beyond this, a label says ever more than a yes or no does
QUICK_READING = 4.0  # seconds


@dataclass
class Tally:
    """How much evidence of each kind there is."""

    labels: float
    explained: float  # demonstrations with highlights
    screens: float  # of proposals
    acceptance: float  # the share of proposals accepted
    rule_worth: float = 1.0
    warm_up: float = 0  # labels to wait for before proposals are worth reading

    @classmethod
    def of(cls, evidence: Evidence, trained: Trained, pending: int = 0) -> Tally:
        shown = [each for each in evidence.demonstrations if each.index not in evidence.held_out]
        standings = evidence.standings()
        proposed = [each.accepted for each in standings.values() if each.origin is Origin.PROPOSED]
        accepted = [rule.label for rule, each in standings.items() if each.accepted]
        contrasted = len({*accepted, *(each.label for each in shown)}) > 1
        worth = LEXICAL_WORTH if trained.space.projection is None else 1
        return cls(
            labels=len(shown),
            explained=sum(bool(each.spans) for each in shown),
            screens=(len(proposed) + pending) / RULES_A_SCREEN,
            acceptance=(sum(proposed) + PRIOR_VERDICTS * USUAL_ACCEPTANCE) / (len(proposed) + PRIOR_VERDICTS),
            rule_worth=worth * min(1, FEW_CLASSES / len(trained.classes)) ** 0.5,
            warm_up=0 if trained.named else WARM_UP - len(accepted) if contrasted else inf,
        )


def schedule(
    documents: Iterator[int], screens: Iterator[list[Candidate]], tally: Tally, costs: Costs, reading: float
) -> Iterator[Document | Question]:
    """`reading` is the seconds that a usual document takes."""
    explaining = USUAL_HIGHLIGHTS * costs.highlight + costs.judging(USUAL_REVIEW)
    label_gain = (reading / QUICK_READING) ** 0.5  # a longer document teaches more
    while True:
        # Reasons dry up faster than labels do, since the most telling words come first.
        label_rate = label_gain / (1 + tally.labels) ** 0.5 / reading
        screen_gain = SCREEN_GAIN * min(1, tally.acceptance / USUAL_ACCEPTANCE) / (1 + tally.screens)
        screen_rate = tally.rule_worth * screen_gain / costs.judging(RULES_A_SCREEN)
        highlights_rate = tally.rule_worth * HIGHLIGHTS_GAIN / (1 + tally.explained) / explaining
        if tally.labels >= tally.warm_up and screen_rate > label_rate and (screen := next(screens, None)):
            tally.screens += 1
            yield Question(screen)
        elif (index := next(documents, None)) is not None:
            ask_why = tally.explained == 0 or highlights_rate > label_rate
            tally.labels += 1
            tally.explained += ask_why
            yield Document(index, ask_why)
        else:
            return
