"""What people have told us. Everything else is derived from this and the documents."""

from __future__ import annotations

from collections import defaultdict
from dataclasses import dataclass, field
from enum import StrEnum

from dpbd_backend.rules import Rule


@dataclass(frozen=True)
class Span:
    """A highlight: half-open code point offsets, and the concept it was filed under."""

    start: int
    end: int
    concept: str | None = None


@dataclass(frozen=True)
class Link:
    """A relation between two highlights, given by their positions among a demonstration's spans."""

    source: int
    target: int
    directed: bool = True


@dataclass(frozen=True)
class Demonstration:
    """One person's class for one document, and their reasons if they gave any."""

    index: int
    label: str
    spans: tuple[Span, ...] = ()
    links: tuple[Link, ...] = ()


class Verdict(StrEnum):
    """A person's answer to "is this rule useful?"."""

    ACCEPT = "accept"
    PROBABLY = "probably"
    PROBABLY_NOT = "probably not"
    REJECT = "reject"
    UNSURE = "unsure"

    @property
    def useful(self) -> bool:
        return self in (Verdict.ACCEPT, Verdict.PROBABLY)

    @property
    def weight(self) -> float:
        if self is Verdict.UNSURE:
            return 0.0
        return 1.0 if self in (Verdict.ACCEPT, Verdict.REJECT) else 0.5


class Origin(StrEnum):
    """How a rule came before a person."""

    DEMONSTRATED = "demonstrated"
    PROPOSED = "proposed"
    WRITTEN = "written"
    FUNCTION = "Python function"


@dataclass(frozen=True)
class Judgement:
    """One person's verdict on one rule."""

    rule: Rule
    verdict: Verdict
    origin: Origin = Origin.WRITTEN
    author: str = ""


@dataclass(frozen=True)
class Standing:
    """Everyone's verdicts on a rule, averaged."""

    usefulness: float  # from 0 to 1; 0.5 where nobody was sure
    weight: float
    origin: Origin

    @property
    def accepted(self) -> bool:
        return self.usefulness > 0.5


@dataclass(frozen=True)
class Timing:
    """How long one screen took, and what was on it."""

    seconds: float
    words: int = 0
    highlights: int = 0
    rules: int = 0


@dataclass
class Evidence:
    """All that is known about one corpus. Of two answers on one thing, the later in its list is the newer."""

    demonstrations: list[Demonstration] = field(default_factory=list)
    judgements: list[Judgement] = field(default_factory=list)
    concepts: dict[str, tuple[str, ...]] = field(default_factory=dict)
    timings: list[Timing] = field(default_factory=list)
    # Documents not to ask about again.
    skipped: set[int] = field(default_factory=set)
    # Documents that train nothing and are never asked about: evaluation rows and deleted tasks.
    held_out: set[int] = field(default_factory=set)

    def labels(self) -> dict[int, str]:
        """Each labelled document's class: the commonest answer, and of equals the newest."""
        answers: dict[int, list[str]] = defaultdict(list)
        for demonstration in reversed(self.demonstrations):
            answers[demonstration.index].append(demonstration.label)
        return {index: max(given, key=given.count) for index, given in sorted(answers.items())}

    def standings(self) -> dict[Rule, Standing]:
        """Each judged rule's standing, from every author's latest verdict on it."""
        latest: dict[Rule, dict[str, Verdict]] = defaultdict(dict)
        origins: dict[Rule, Origin] = {}
        for judgement in self.judgements:
            latest[judgement.rule][judgement.author] = judgement.verdict
            origins.setdefault(judgement.rule, judgement.origin)
        standings = {}
        for rule, verdicts in latest.items():
            total = sum(verdict.weight for verdict in verdicts.values())
            in_favour = sum(verdict.weight for verdict in verdicts.values() if verdict.useful)
            usefulness = in_favour / total if total else 0.5
            standings[rule] = Standing(usefulness, total / len(verdicts), origins[rule])
        return standings
