"""The work that each person has done, and how far people agree."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from itertools import combinations

from flask import render_template

from dpbd_backend.dashboard.page import Page
from dpbd_backend.learning.metrics import FEWEST_ROWS
from dpbd_backend.service.survey import Record


@dataclass
class Work:
    labels: dict[Hashable, Hashable] = field(default_factory=dict)  # by document
    verdicts: dict[Hashable, Hashable] = field(default_factory=dict)  # by rule: whether it is useful
    highlights: int = 0
    skipped: int = 0
    edits: int = 0
    seconds: float = 0.0
    last_at: str = ""


@dataclass(frozen=True)
class Agreement:
    record: Record
    by_chance: float | None  # the share on which they would agree if each kept their habits but chose blindly


def team(page: Page) -> str:
    people: dict[str, Work] = defaultdict(Work)
    for answer in page.view.replay.answers:
        work = people[answer.author]
        work.seconds, work.skipped = work.seconds + (answer.seconds or 0), work.skipped + answer.skipped
        work.last_at = max(work.last_at, answer.made_at)
        work.verdicts |= {j.rule: j.verdict.useful for j in answer.judgements if j.verdict.weight}
        if shown := answer.demonstration:
            work.labels[shown.index] = shown.label
            work.highlights += len(shown.spans)
    for edit in page.view.replay.edits:
        work = people[edit.author]
        work.edits, work.last_at = work.edits + 1, max(work.last_at, edit.made_at)
    pairs = [
        (
            a,
            b,
            agreement(people[a].labels, people[b].labels),
            agreement(people[a].verdicts, people[b].verdicts),
        )
        for a, b in combinations(sorted(people), 2)
    ]
    overlapping = [pair for pair in pairs if pair[2].record.size or pair[3].record.size]
    return render_template("team.html", people=sorted(people.items()), pairs=overlapping)


def agreement(ours: Mapping[Hashable, Hashable], theirs: Mapping[Hashable, Hashable]) -> Agreement:
    both = ours.keys() & theirs.keys()
    record = Record(sum(ours[key] == theirs[key] for key in both), len(both))
    if len(both) < FEWEST_ROWS:
        return Agreement(record, None)
    first, second = (Counter(answers[key] for key in both) for answers in (ours, theirs))
    return Agreement(record, sum(count * second[answer] for answer, count in first.items()) / len(both) ** 2)
