"""The library's front door: evidence in; rules, queue and labels out."""

from __future__ import annotations

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from copy import copy
from dataclasses import replace
from functools import lru_cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np

from dpbd_backend.corpus import Corpus
from dpbd_backend.corpus.embeddings import Embeddings
from dpbd_backend.errors import DpbdError
from dpbd_backend.evidence import Demonstration, Evidence, Judgement, Link, Origin, Span, Verdict
from dpbd_backend.learning.fitted import Fitted
from dpbd_backend.learning.model import Model
from dpbd_backend.learning.options import Options
from dpbd_backend.learning.spaces import Spaces
from dpbd_backend.learning.trainer import Trained, Trainer
from dpbd_backend.proposals.catalogue import Catalogue
from dpbd_backend.proposals.concept_entries import suggest_entries
from dpbd_backend.proposals.modes import USING_UNSEEN
from dpbd_backend.proposals.proposer import Proposer
from dpbd_backend.rules import Candidate, Concept, Matcher, Rule, Similar
from dpbd_backend.rules.concepts import checked_entries, checked_name
from dpbd_backend.sampling import Document, Question
from dpbd_backend.sampling.costs import Costs
from dpbd_backend.sampling.documents import document_order
from dpbd_backend.sampling.scheduler import Tally, schedule
from dpbd_backend.synthesis import Knowledge, file_highlights, synthesize

# Asked for the whole pool's probabilities, a workbench first embeds all of a corpus up to this size.
EMBEDDED_ON_REQUEST = 30_000


class Workbench:
    """Data programming by demonstration on one corpus. Every call works with no evidence yet.

    `fit` and `next` depend only on the corpus, `evidence`, the options, the seed and which embeddings
    are ready. With `background`, embeddings come only from `prepare`, here or in another process.
    """

    def __init__(
        self,
        texts: Sequence[str],
        classes: Sequence[str],
        seed: int = 0,
        language: str = "en",
        fields: Mapping[str, Sequence[Any]] | None = None,
        cache_dir: Path | str | None = None,
        options: Options | None = None,
        background: bool = False,
    ) -> None:
        self.classes = list(classes)
        named = not isinstance(classes, str) and all(isinstance(name, str) for name in self.classes)
        if not named or len(set(self.classes)) != len(self.classes) or len(self.classes) < 2:
            raise DpbdError(f"The classes are {classes!r}. Give a list of two or more different names.")
        self.seed, self.options = seed, options or Options()
        for name in self.options.descriptions:
            self._check_class(name)
        self.corpus = texts if isinstance(texts, Corpus) else Corpus.build(texts, language, fields, cache_dir)
        if not background:
            self.corpus.find_entities()
        self.evidence = Evidence()
        self.fitted: Fitted | None = None
        self._spaces = Spaces(self.corpus, self.options.encoder, background)
        self._matcher = Matcher(self.corpus, embeddings=self._spaces)
        self._trained: Trained | None = None
        self._catalogue = lru_cache(1)(partial(Catalogue, matcher=self._matcher))
        self._spaces.on_change = self._catalogue.cache_clear
        self._origins: dict[Rule, Origin] = {}  # of the rules offered, for `judge` to record

    @property
    def matcher(self) -> Matcher:
        self._matcher.concepts = self.evidence.concepts
        return self._matcher

    @property
    def model(self) -> Model:
        """The end model of the last fit, which can be saved and used without this workbench."""
        return self._last_fit()[0].model

    @property
    def features_note(self) -> str:
        """A sentence on which features are in use, and why."""
        return self._spaces.note

    @property
    def embeddings(self) -> Embeddings | None:
        """None if no encoder is in use."""
        return self._spaces.embeddings

    def afresh(self, seed: int) -> Workbench:
        """A workbench with no evidence, which shares this one's index and features."""
        other = copy(self)
        other.seed, other.evidence, other._origins = seed, Evidence(), {}
        other.fitted = other._trained = None
        return other

    def next(
        self, n: int, questions: bool = True, pending: Collection[Rule] = ()
    ) -> list[Document | Question]:
        """What to ask, in order, going by the last fit. `pending` rules, on open screens, are left out."""
        trained, fitted = self._last_fit()
        costs = Costs.learn(self.evidence.timings)
        documents = document_order(trained, fitted.probabilities, self.evidence, costs, self.seed)
        tally = Tally.of(self.evidence, trained, len(pending))
        screens = self.proposals(pending) if questions else iter(())
        return list(islice(schedule(documents, screens, tally, costs, self._reading(costs)), max(n, 0)))

    def proposals(self, pending: Collection[Rule] = ()) -> Iterator[list[Candidate]]:
        """Screens of proposed rules alone, best first, going by the last fit."""
        proposer, costs = self.proposer(), Costs.learn(self.evidence.timings)
        priorities = proposer.priorities(opaque_cost=1 + 2 * self._reading(costs) / costs.verdict)
        for screen in proposer.screens(priorities, pending):
            self._origins |= {candidate.rule: Origin.PROPOSED for candidate in screen}
            yield screen

    def proposer(self) -> Proposer:
        """Every condition that could be proposed, rated by the last fit."""
        return self._proposer(self._last_fit()[0])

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
        if not demonstration.spans:
            return []
        standings, held_out = self.evidence.standings(), self.evidence.held_out
        knowledge = Knowledge(
            self.classes,
            {index: label for index, label in self.evidence.labels().items() if index not in held_out},
            accepted=[rule for rule, standing in standings.items() if standing.accepted],
            seen=[*standings, *pending],
            probabilities=self.fitted.probabilities if self.fitted else None,
            held_out=held_out,
        )
        candidates = synthesize(self.matcher, demonstration, knowledge)
        self._origins |= {candidate.rule: Origin.DEMONSTRATED for candidate in candidates}
        if self.options.mode == "verified":
            return [replace(candidate, likely=False) for candidate in candidates]
        return candidates

    def judge(self, rule: Rule | str, verdict: str) -> None:
        """Give a verdict on a candidate, or add a rule written by hand by accepting it."""
        rule = self._rule(rule)
        self._check_class(rule.label)
        if verdict not in list(Verdict):
            raise DpbdError(f"{verdict!r} is not a verdict. Use one of: {', '.join(Verdict)}.")
        origin = self._origins.get(rule, Origin.WRITTEN)
        self.evidence.judgements.append(Judgement(rule, Verdict(verdict), origin))

    def define_concept(self, name: str, entries: Iterable[str]) -> None:
        """Set a concept's words, phrases and /regexes/."""
        self.evidence.concepts[checked_name(name)] = checked_entries(entries)

    def suggest_entries(self, concept: str, n: int = 10) -> list[str]:
        """Words of the corpus that might join a concept, best first."""
        self.matcher.check(Concept(name := checked_name(concept)))
        return suggest_entries(self._catalogue(self._spaces.current()), self.evidence.concepts[name], n)

    def matches(self, rule: Rule | str) -> np.ndarray:
        """The sorted indices of the documents that a rule matches."""
        return self.matcher.documents(self._rule(rule).condition)

    def fit(self) -> None:
        """Train the label model and the end model on the evidence, and set `fitted`."""
        self._trained = self.fitted = None  # frees the old arrays first
        trainer, standings = self._trainer(), self.evidence.standings()
        trust = {rule: each.usefulness * each.weight for rule, each in standings.items() if each.accepted}
        trained = trainer.train(trust)
        if self.options.mode in USING_UNSEEN and (unseen := self._proposer(trained).unseen()):
            trained = trainer.train(trust | unseen)
        self._trained = trained
        self.fitted = Fitted(
            trained.rules,
            np.array([rule in trust for rule in trained.rules], dtype=bool),
            trained.votes,
            trained.label_model.precisions_,
            trained.label_model.predict_proba(trained.votes),
            trained.probabilities(),
            self.features_note,
        )

    def predict_proba(self, texts: Sequence[str] | None = None) -> np.ndarray:
        """The end model's probabilities for new texts, or for the pool, where people's labels win."""
        if texts is not None:
            return self.model.predict_proba(texts)
        small = len(self.corpus) <= EMBEDDED_ON_REQUEST
        if small and not self._spaces.background and (names := self.unprepared()):
            for name in names:
                self.prepare(name)
            self.fit()
        probabilities = np.array((self.fitted or self._last_fit()[1]).probabilities)
        for index, label in self.evidence.labels().items():
            if index not in self.evidence.held_out:
                probabilities[index] = np.arange(len(self.classes)) == self.classes.index(label)
        return probabilities

    def labels_only_proba(self, documents: Sequence[int] | np.ndarray) -> np.ndarray:
        """What the end model would say of some documents if it had the labels, but no highlights or rules."""
        trained = self._trainer().train({}, highlights=False)
        return trained.probabilities()[np.asarray(documents, dtype=np.intp)]

    def unprepared(self) -> list[str]:
        """The names of the blocks of embeddings still to compute, a random sample of the documents first."""
        return self._spaces.unprepared()

    def prepare(self, name: str) -> None:
        """Compute one block into the cache. Several processes may do so at once."""
        self._spaces.prepare(name)

    def _last_fit(self) -> tuple[Trained, Fitted]:
        if self._trained is None or self.fitted is None:
            self.fit()
        assert self._trained and self.fitted
        return self._trained, self.fitted

    def _trainer(self) -> Trainer:
        plain = self.options.end_model == "bag-of-words"
        space = self._spaces.bag_of_words if plain else self._spaces.current()
        return Trainer(space, self.matcher, self.classes, self.evidence, self.options)

    def _proposer(self, trained: Trained) -> Proposer:
        self._matcher.concepts = self.evidence.concepts
        return Proposer(self._catalogue(trained.space), trained, self.evidence, self.options.mode, self.seed)

    def _reading(self, costs: Costs) -> float:
        """Seconds for a usual document of those asked about, which tend to be the shorter ones."""
        return (
            float(costs.reading(np.percentile(self.corpus.words, 25))) if len(self.corpus) else costs.screen
        )

    def _rule(self, rule: Rule | str) -> Rule:
        rule = Rule.parse(rule) if isinstance(rule, str) else rule
        self.matcher.check(rule.condition)
        if any(isinstance(part, Similar) for part in rule.condition.walk()):
            self._spaces.check_similarity()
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
