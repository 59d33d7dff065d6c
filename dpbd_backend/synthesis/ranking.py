"""Weighs drafts by what the demonstration and the data say, and picks a varied few."""

from __future__ import annotations

import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, logit

from dpbd_backend.evidence import Demonstration
from dpbd_backend.rules import Candidate, Condition, Matcher, Or, Rule
from dpbd_backend.synthesis.draft import Draft

MOST_SHOWN = 6
LIKELY_EDGE = 0.6  # of the way from chance to certainty, for a tick in advance
FEWEST_MATCHES = 0.0005  # as a share of the corpus: a rarer rule is not worth a person's reading
WEAKEST_SHOWN = 0.15  # as a share of the best score
PRIOR_LABELS = 4  # labelled matches that it takes to weigh as much as our own estimate
SAMPLED_MATCHES = 2_000


@dataclass(frozen=True)
class Knowledge:
    """What is known of the corpus when a demonstration arrives."""

    classes: Sequence[str]
    labels: Mapping[int, str]
    accepted: Collection[Rule] = ()
    seen: Collection[Rule] = ()  # judged, or on a screen that is still open: never offered again
    probabilities: np.ndarray | None = None  # (documents, classes), from the last fit
    held_out: Collection[int] = ()  # never shown as an example


@dataclass(frozen=True)
class Scored:
    draft: Draft
    matches: np.ndarray
    precision: float
    merit: float  # all of the score but new coverage, which changes as candidates are picked


class Ranker:
    def __init__(self, matcher: Matcher, demonstration: Demonstration, knowledge: Knowledge) -> None:
        self.matcher, self.knowledge = matcher, knowledge
        self.index, self.label = demonstration.index, demonstration.label
        self.size = len(matcher.corpus)
        # The demonstrated document agrees with every draft, so it says nothing of their precision.
        self.labels = {index: label for index, label in knowledge.labels.items() if index != self.index}
        self._labelled = np.array(sorted(self.labels), dtype=np.int32)
        self._agrees = np.array([self.labels[index] == self.label for index in self._labelled.tolist()], bool)
        # Documents that accepted rules already give this class, and ones that they give another.
        self._covered, self._opposed = np.zeros((2, self.size), dtype=bool)
        self._agreeing: list[Condition] = []  # of those that give this document this class
        for rule in knowledge.accepted:
            matches = matcher.documents(rule.condition)
            (self._covered if rule.label == self.label else self._opposed)[matches] = True
            if rule.label == self.label and self._holds_own(matches):
                self._agreeing.append(rule.condition)
        self._belief, self.chance = None, 1 / len(knowledge.classes)
        if knowledge.probabilities is not None and len(knowledge.probabilities) == self.size:
            self._belief = knowledge.probabilities[:, knowledge.classes.index(self.label)]
            self.chance = float(np.clip(self._belief[_stride(self.size)].mean(), self.chance / 4, 0.9))
        self._scored: dict[Draft, Scored | None] = {}

    def score(self, draft: Draft) -> Scored | None:
        """None for a draft that misses its own document."""
        if draft not in self._scored:
            matches = self.matcher.documents(draft.condition)
            self._scored[draft] = self._weigh(draft, matches) if self._holds_own(matches) else None
        return self._scored[draft]

    def worth(self, draft: Draft) -> float:
        scored = self.score(draft)
        return self._gain(scored, self._covered) if scored else -1.0

    def pick(self, drafts: Iterable[Draft]) -> list[Candidate]:
        """The best few, each judged by what it adds to those picked before it."""
        pool = self._distinct(drafts)
        common = [scored for scored in pool if len(scored.matches) >= max(2, FEWEST_MATCHES * self.size)]
        covered, picked = self._covered.copy(), list[Scored]()
        floor = WEAKEST_SHOWN * max((self._gain(scored, covered) for scored in common), default=0)
        while common and len(picked) < MOST_SHOWN:
            best = max(common, key=lambda scored: self._gain(scored, covered))
            if self._gain(best, covered) < floor:
                break
            picked.append(best)
            covered[best.matches] = True
            common = [scored for scored in common if not _restates(scored, best)]
        # A person who drew a link, or whose words are rare, should still see what became of that.
        wanted = [scored for scored in pool if scored.draft.linked] or ([] if picked else pool)
        if wanted and not any(scored.draft.linked for scored in picked):
            picked[MOST_SHOWN - 1 :] = [max(wanted, key=lambda scored: self._gain(scored, self._covered))]
        return self._candidates(picked)

    def _holds_own(self, matches: np.ndarray) -> bool:
        return bool(_holds(matches, np.array([self.index], dtype=np.int32))[0])

    def _superfluous(self, scored: Scored) -> bool:
        """Whether an accepted rule on the same words has all its matches. A link is shown even so."""
        sample, spans = scored.matches[_stride(len(scored.matches))], self.matcher.spans
        return not scored.draft.linked and any(
            _holds(self.matcher.documents(accepted), sample).all()
            and set(spans(scored.draft.condition, self.index)) <= set(spans(accepted, self.index))
            for accepted in self._agreeing
        )

    def _weigh(self, draft: Draft, matches: np.ndarray) -> Scored:
        # A rule that matches more documents than its class has cannot be precise.
        breadth = (len(matches) - 1) / max(self.size, 100) / self.chance
        precision = self.chance + (1 - self.chance) * draft.trust / (1 + breadth**2)
        sample = matches[_stride(len(matches))]
        if self._belief is not None:
            believed = (self._belief[sample].sum() + PRIOR_LABELS * self.chance) / (
                len(sample) + PRIOR_LABELS
            )
            # A well-informed model expects a good rule's matches to lean its way; a new one cannot tell.
            expected = logit(self.chance) + 0.5 * len(self.labels) / (len(self.labels) + 30)
            precision = expit(logit(precision) + logit(np.clip(believed, 1e-3, 1 - 1e-3)) - expected)
        record = self._agrees[_holds(matches, self._labelled)]
        precision = (PRIOR_LABELS * precision + record.sum()) / (PRIOR_LABELS + len(record))
        conflict = (self._opposed[sample] & ~self._covered[sample]).mean()
        merit = self._edge(precision) ** 2 * (1 - conflict / 2) * draft.used**0.5 * draft.size**0.05
        return Scored(draft, matches, float(precision), float(merit))

    def _edge(self, precision: float) -> float:
        return max(0.01, (precision - self.chance) / (1 - self.chance))

    def _gain(self, scored: Scored, covered: np.ndarray) -> float:
        new = 1 - covered[scored.matches[_stride(len(scored.matches))]].mean()
        return float(scored.merit * np.log1p(len(scored.matches)) * (0.3 + 0.7 * new))

    def _distinct(self, drafts: Iterable[Draft]) -> list[Scored]:
        """One draft for each set of matches, and none that a person has in effect been asked about."""
        seen = (rule.condition for rule in self.knowledge.seen if rule.label == self.label)
        asked = {_digest(self.matcher.documents(condition)) for condition in seen}
        best: dict[tuple[int, int], Scored] = {}
        for scored in filter(None, map(self.score, drafts)):
            digest = _digest(scored.matches)
            if digest not in asked and (digest not in best or _plainness(scored) > _plainness(best[digest])):
                best[digest] = scored
        return [scored for scored in best.values() if not self._superfluous(scored)]

    def _candidates(self, picked: list[Scored]) -> list[Candidate]:
        hidden = np.array(sorted({self.index, *self.knowledge.held_out}), dtype=np.int32)
        covered, candidates = self._covered.copy(), []
        for scored in picked:
            adds = len(scored.matches) > 1 and covered[scored.matches].mean() < 0.7
            # One tick on an `or` would take a bad word in with a good one; its parts get their own.
            single = not isinstance(scored.draft.condition, Or)
            likely = bool(adds and single and self._edge(scored.precision) >= LIKELY_EDGE)
            covered[scored.matches] |= likely
            rule = Rule(scored.draft.condition, self.label)
            candidates.append(
                Candidate.describe(rule, scored.matches, self.labels, scored.precision, likely, hidden)
            )
        return candidates


def _plainness(scored: Scored) -> tuple[bool, float, float]:
    """Of drafts with the same matches: one that keeps a link, then the surest and simplest."""
    draft = scored.draft
    nodes = sum(1 for _ in draft.condition.walk())
    if draft.linked:
        return True, draft.used, draft.size
    return False, -nodes, draft.trust * draft.size**0.01


def _restates(scored: Scored, other: Scored) -> bool:
    """Whether two drafts match nearly the same documents."""
    fewer, more = sorted((scored.matches, other.matches), key=len)
    return len(fewer) > 0.8 * len(more) and _holds(more, fewer[_stride(len(fewer))]).mean() > 0.9


def _holds(matches: np.ndarray, documents: np.ndarray) -> np.ndarray:
    return np.searchsorted(matches, documents, "right") > np.searchsorted(matches, documents)


def _stride(length: int) -> slice:
    return slice(None, None, length // SAMPLED_MATCHES + 1)


def _digest(matches: np.ndarray) -> tuple[int, int]:
    return len(matches), zlib.crc32(matches.data)
