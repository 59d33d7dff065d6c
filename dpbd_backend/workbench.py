"""The library's front door: evidence in; rules, queue and labels out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.stats import entropy

from dpbd_backend.corpus import Corpus
from dpbd_backend.errors import DpbdError
from dpbd_backend.evidence import Demonstration, Evidence, Judgement, Link, Origin, Span, Verdict
from dpbd_backend.learning.label_model import label_model
from dpbd_backend.learning.votes import Votes
from dpbd_backend.rules import Candidate, Matcher, Rule
from dpbd_backend.rules.concepts import checked_entries, checked_name
from dpbd_backend.sampling import Document, Question
from dpbd_backend.synthesis import Knowledge, file_highlights, synthesize


class Workbench:
    """Data programming by demonstration on one corpus. Every call works with no evidence yet."""

    def __init__(
        self,
        texts: Sequence[str],
        classes: Sequence[str],
        seed: int = 0,
        language: str = "en",
        fields: Mapping[str, Sequence[Any]] | None = None,
        cache_dir: Path | str | None = None,
    ) -> None:
        self.classes = list(classes)
        if isinstance(classes, str) or len(set(self.classes)) != len(self.classes) or len(self.classes) < 2:
            raise DpbdError(f"The classes are {classes!r}. Give a list of two or more different names.")
        self.seed = seed
        self.corpus = texts if isinstance(texts, Corpus) else Corpus.build(texts, language, fields, cache_dir)
        self.corpus.find_entities()
        self.evidence = Evidence()
        self._matcher = Matcher(self.corpus)
        self._probabilities = np.full((len(self.corpus), len(self.classes)), 1 / len(self.classes))

    @property
    def matcher(self) -> Matcher:
        self._matcher.concepts = self.evidence.concepts
        return self._matcher

    def next(self, n: int, questions: bool = True) -> list[Document | Question]:
        """What to ask, in order."""
        done = {*self.evidence.labels(), *self.evidence.skipped, *self.evidence.held_out}
        shuffled = np.random.default_rng(self.seed).permutation(len(self.corpus))
        order = shuffled[np.argsort(-entropy(self._probabilities[shuffled], axis=1), kind="stable")]
        return [Document(index) for index in order.tolist() if index not in done][:n]

    def demonstrate(
        self, index: int, label: str, spans: Iterable[Span] = (), links: Iterable[Link] = ()
    ) -> list[Candidate]:
        """Record a document's class and the reasons for it. Returns the rules they suggest, best first."""
        demonstration = self._checked(Demonstration(int(index), label, tuple(spans), tuple(links)))
        self.evidence.demonstrations.append(demonstration)
        file_highlights(self.matcher, demonstration, self.evidence.concepts)
        return self.candidates(demonstration)

    def candidates(self, demonstration: Demonstration, pending: Collection[Rule] = ()) -> list[Candidate]:
        """The review of a demonstration that is already in the evidence. `pending` rules are left out."""
        standings = self.evidence.standings()
        knowledge = Knowledge(
            self.classes,
            self.evidence.labels(),
            accepted=[rule for rule, standing in standings.items() if standing.accepted],
            seen=[*standings, *pending],
            probabilities=self._probabilities,
            held_out=self.evidence.held_out,
        )
        return synthesize(self.matcher, demonstration, knowledge)

    def judge(self, rule: Rule | str, verdict: str) -> None:
        """Give a verdict on a candidate, or add a rule written by hand by accepting it."""
        rule = self._rule(rule)
        self._check_class(rule.label)
        if verdict not in list(Verdict):
            raise DpbdError(f"{verdict!r} is not a verdict. Use one of: {', '.join(Verdict)}.")
        self.evidence.judgements.append(Judgement(rule, Verdict(verdict), Origin.WRITTEN))

    def define_concept(self, name: str, entries: Iterable[str]) -> None:
        """Set a concept's words, phrases and /regexes/."""
        self.evidence.concepts[checked_name(name)] = checked_entries(entries)

    def matches(self, rule: Rule | str) -> np.ndarray:
        """The sorted indices of the documents that a rule matches."""
        return self.matcher.documents(self._rule(rule).condition)

    def fit(self) -> None:
        rules = [rule for rule, standing in self.evidence.standings().items() if standing.accepted]
        matches = [self.matcher.documents(rule.condition) for rule in rules]
        rule_classes = [self.classes.index(rule.label) for rule in rules]
        votes = Votes.from_matches(matches, rule_classes, len(self.corpus), len(self.classes))
        labels = {index: self.classes.index(label) for index, label in self.evidence.labels().items()}
        self._probabilities = label_model().fit(votes, labels).predict_proba(votes)

    def predict_proba(self) -> np.ndarray:
        return self._probabilities

    def _rule(self, rule: Rule | str) -> Rule:
        rule = Rule.parse(rule) if isinstance(rule, str) else rule
        self.matcher.check(rule.condition)
        return rule

    def _check_class(self, label: str) -> None:
        if label not in self.classes:
            raise DpbdError(f"There is no class {label!r}. Use one of: {', '.join(self.classes)}.")

    def _checked(self, demonstration: Demonstration) -> Demonstration:
        self._check_class(demonstration.label)
        if not 0 <= demonstration.index < len(self.corpus):
            raise DpbdError(f"There is no document {demonstration.index}. Use 0 to {len(self.corpus) - 1}.")
        length, spans = len(self.corpus[demonstration.index]), demonstration.spans
        for span in spans:
            if not 0 <= span.start < span.end <= length:
                raise DpbdError(
                    f"{span} is not within the document. Give offsets from 0 to {length}, start first."
                )
        for link in demonstration.links:
            if not (0 <= link.source < len(spans) and 0 <= link.target < len(spans)):
                raise DpbdError(f"{link} names a span that is not there. Give positions in `spans`, from 0.")
        named = (
            replace(span, concept=checked_name(span.concept)) if span.concept else span for span in spans
        )
        return replace(demonstration, spans=tuple(named))
