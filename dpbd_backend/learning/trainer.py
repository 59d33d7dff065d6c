"""From evidence to trained models."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dpbd_backend.evidence import Evidence
from dpbd_backend.learning import examples
from dpbd_backend.learning.end_model import Lessons, train, train_bag_of_words
from dpbd_backend.learning.label_model import LabelModel, label_model
from dpbd_backend.learning.linear import Weights, softmax
from dpbd_backend.learning.model import Embedded, Model
from dpbd_backend.learning.options import Options
from dpbd_backend.learning.sample import Sample
from dpbd_backend.learning.space import EmbeddingSpace, Space
from dpbd_backend.learning.votes import Votes
from dpbd_backend.rules import Lemma, Matcher, Phrase, Rule

LONGEST_HIGHLIGHT = 200  # characters


@dataclass(frozen=True, eq=False)
class Trained:
    classes: list[str]
    space: Space
    sample: Sample
    rules: list[Rule]
    votes: Votes
    label_model: LabelModel
    weights: Weights
    named: bool  # whether embedded class names give the model a start

    @cached_property
    def beliefs(self) -> np.ndarray:
        """(sample, classes) the end model's probabilities."""
        return softmax(self.weights.scores(self.sample.features))

    @cached_property
    def model(self) -> Model:
        space, plain = self.space, self.space.lexical_only(self.weights, self.sample)
        model = Model(self.classes, space.corpus.language, space.reading.lexicon, plain)
        if not isinstance(space, EmbeddingSpace):
            return model
        encoding = space.embeddings.encoder.name, space.embeddings.of_texts
        return replace(model, embedded=Embedded(*encoding, space.projection, self.weights))

    def probabilities(self) -> np.ndarray:
        return self.space.probabilities(self.weights, self.sample)


class Trainer:
    """Trains on one state of the evidence, with any set of rules."""

    def __init__(
        self, space: Space, matcher: Matcher, classes: Sequence[str], evidence: Evidence, options: Options
    ) -> None:
        self.space, self.matcher, self.evidence, self.options = space, matcher, evidence, options
        self.classes = list(classes)
        self._numbers = {name: number for number, name in enumerate(classes)}
        self.sample = space.sample.without(evidence.held_out)
        self.labels = {
            index: self._numbers[label]
            for index, label in evidence.labels().items()
            if index not in evidence.held_out
        }
        self._labelled = examples.label_examples(space, self.labels, len(classes))
        self._names = examples.name_examples(space, classes, options.descriptions)

    def train(self, trust: Mapping[Rule, float], highlights: bool = True) -> Trained:
        """`trust` is the confidence in each rule to use, from 0 to 1."""
        rules, sample, size, class_count = list(trust), self.sample, len(self.space.corpus), len(self.classes)
        matches = [self.matcher.documents(rule.condition) for rule in rules]
        votes = Votes.from_matches(matches, [self._numbers[rule.label] for rule in rules], size, class_count)
        trusts = np.array(list(trust.values()), dtype=float)
        training = ~np.isin(np.arange(size), list(self.evidence.held_out)) if self.evidence.held_out else None
        merger = label_model(self.options.label_model).fit(votes, self.labels, trusts, training)

        sampled = votes.take(sample.documents)
        phrases = [*self._rule_phrases(trust), *(self._highlights() if highlights else ())]
        reasons = [
            examples.phrase_examples(self.space, phrases, class_count),
            examples.rule_examples(sample, sampled.matrix.T.tocsr(), votes.rule_classes, trusts, class_count),
        ]
        soft_labels = merger.predict_proba(sampled) * sampled.covered[:, None]
        lessons = Lessons(self._labelled, self._names, reasons, soft_labels)
        if self.options.end_model == "bag-of-words":
            weights = train_bag_of_words(lessons, sample, np.isin(sample.documents, list(self.labels)))
        else:
            weights = train(lessons, sample, self.space.evenness)
        named = self.space.projection is not None and len(self._names) > 1
        return Trained(self.classes, self.space, sample, rules, votes, merger, weights, named)

    def _rule_phrases(self, trust: Mapping[Rule, float]) -> list[tuple[str, int]]:
        """The words of the plain rules that people accepted."""
        judged = {judgement.rule for judgement in self.evidence.judgements}
        return [
            (rule.condition.text.lower(), self._numbers[rule.label])
            for rule in trust
            if rule in judged and isinstance(rule.condition, Phrase | Lemma)
        ]

    def _highlights(self) -> list[tuple[str, int]]:
        """Highlighted words, unless their label was outvoted or a rule of just those words rejected."""
        refused = {
            (rule.condition.text.lower(), self._numbers[rule.label])
            for rule, standing in self.evidence.standings().items()
            if standing.usefulness < 0.5
            and standing.weight > 0.5
            and isinstance(rule.condition, Phrase | Lemma)
        }
        found = (
            (self.space.corpus[shown.index][span.start : span.end][:LONGEST_HIGHLIGHT].strip().lower(), label)
            for shown in self.evidence.demonstrations
            if (label := self._numbers[shown.label]) == self.labels.get(shown.index)
            for span in shown.spans
        )
        return [pair for pair in found if pair[0] and pair not in refused]
