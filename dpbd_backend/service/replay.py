"""Reads a project's annotations and edits, oldest first, into evidence."""

from __future__ import annotations

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain
from sqlite3 import Row

from dpbd_backend.evidence import Demonstration, Evidence, Judgement, Origin, Timing, Verdict
from dpbd_backend.rules import Concept, Matcher, Rule
from dpbd_backend.service.edits import (
    Change,
    ChangeEntries,
    Edit,
    RenameConcept,
    SetConcept,
    SetRule,
    read_edits,
)
from dpbd_backend.service.ledger import OWN, Ledger
from dpbd_backend.service.splits import Splits
from dpbd_backend.studio.layout import Layout
from dpbd_backend.studio.results import read_demonstration, read_verdicts
from dpbd_backend.synthesis import file_highlights


@dataclass(frozen=True)
class Answer:
    """One annotation that stands, and what it said."""

    key: str  # what a review names in `review_of`
    id: int
    side: str
    task: int
    author: str
    made_at: str
    seconds: float | None
    skipped: bool
    demonstration: Demonstration | None = None
    judgements: tuple[Judgement, ...] = ()
    review_of: str | None = None


@lru_cache(maxsize=50_000)
def _remembered_demonstration(
    result: str, layout: Layout, index: int, texts: tuple[str, ...]
) -> Demonstration | None:
    """Every submit replays every annotation, while the annotator waits."""
    return read_demonstration(json.loads(result), layout, index, texts)


class Replay:
    """A project's evidence at one revision. Nothing changes it once it is made."""

    def __init__(
        self, ledger: Ledger, matcher: Matcher, splits: Splits, functions: Sequence[Rule] = ()
    ) -> None:
        """`functions` are the rules that carry Python labelling functions. They start out on."""
        self._ledger, self._matcher = ledger, matcher
        with ledger.store.transaction():
            self.revision, self._layout = ledger.revision, ledger.record.layout
            rows, self.edits = ledger.annotations(), read_edits(ledger)
        self.evidence = Evidence(held_out=splits.held_out)
        self._judged = {rule: [Judgement(rule, Verdict.ACCEPT, Origin.FUNCTION)] for rule in functions}
        self.answers: list[Answer] = []
        # People's labels on held-out documents: they are exported and measured against, but never learnt.
        self.evaluation = Evidence()
        self._names = {row["author"]: row["author_name"] for row in rows if row["author_name"]}
        self._renamed: dict[str, str] = {}
        standing = [(edit.made_at, edit) for edit in self.edits if edit.undone_by is None]
        events: list[tuple[str, Row | Edit]] = [*((row["updated_at"], row) for row in rows), *standing]
        for _, event in sorted(events, key=lambda pair: pair[0]):
            if isinstance(event, Edit):
                for change in event.changes:
                    self._apply(change, event.author)
            else:
                self._read(event)
        # A class that left the config takes its rules with it, until it comes back.
        self._judged = {
            rule: given for rule, given in self._judged.items() if rule.label in self._layout.classes
        }
        self.evidence.judgements = list(chain.from_iterable(self._judged.values()))

    def labels(self) -> dict[int, str]:
        """Every person's label, evaluation rows included."""
        return self.evaluation.labels() | self.evidence.labels()

    def verdicts_on(self, rule: Rule) -> dict[str, Verdict]:
        """Each author's verdict that counts."""
        return {judgement.author: judgement.verdict for judgement in self._judged.get(rule, ())}

    def demonstration_of(self, rule: Rule) -> Answer | None:
        """The answer whose review first offered a rule."""
        reviews = (a for a in self.answers for j in a.judgements if self._up_to_date(j.rule) == rule)
        key = next((review.review_of for review in reviews if review.review_of), None)
        return next((answer for answer in self.answers if answer.key == key and answer.demonstration), None)

    def _note(self, judgements: Iterable[Judgement]) -> None:
        for judgement in judgements:
            self._judged.setdefault(judgement.rule, []).append(judgement)

    def _read(self, row: Row) -> None:
        author = self._names.get(row["author"], f"user {row['author']}")
        key, skipped = f"{row['id']} {row['created_at']}", bool(row["skipped"])
        answer = Answer(
            key, row["id"], row["side"], row["task"], author, row["updated_at"], row["seconds"], skipped
        )
        if row["rules"] is not None:
            answer = replace(answer, judgements=self._judgements(row, author), review_of=row["review_of"])
            self._note(answer.judgements)
            timing = Timing(row["seconds"], rules=len(answer.judgements))
        elif row["position"] is not None and row["position"] < len(self._matcher.corpus):
            answer = replace(answer, demonstration=self._demonstration(row))
            spans = answer.demonstration.spans if answer.demonstration else ()
            timing = Timing(row["seconds"], int(self._matcher.corpus.words[row["position"]]), len(spans))
        else:
            return
        self.answers.append(answer)
        if (
            row["seconds"]
            and row["side"] == OWN
            and not skipped
            and row["position"] not in self.evidence.held_out
        ):
            self.evidence.timings.append(timing)

    def _demonstration(self, row: Row) -> Demonstration | None:
        index, shown = row["position"], None
        if not row["skipped"]:
            one_part = len(self._layout.parts) == 1
            texts = [self._matcher.corpus[index]] if one_part else self._layout.fit(self._ledger.parts(index))
            shown = _remembered_demonstration(row["result"], self._layout, index, tuple(texts))
        if shown is None:
            self.evidence.skipped.add(index)
        elif index in self.evidence.held_out:
            self.evaluation.demonstrations.append(shown)
        else:
            if self._renamed:  # a tab that was open during a rename still offers the old label
                spans = (
                    replace(span, concept=span.concept and self._current(span.concept))
                    for span in shown.spans
                )
                shown = replace(shown, spans=tuple(spans))
            self.evidence.demonstrations.append(shown)
            file_highlights(self._matcher, shown, self.evidence.concepts)
        return shown

    def _judgements(self, row: Row, author: str) -> tuple[Judgement, ...]:
        if row["skipped"]:
            return ()
        rules, proposed = json.loads(row["rules"]), row["review_of"] is None
        verdicts = read_verdicts(
            json.loads(row["result"]), self._layout, rules, json.loads(row["ticked"]), proposed
        )
        origin = Origin.PROPOSED if proposed else Origin.DEMONSTRATED
        return tuple(
            Judgement(self._up_to_date(Rule.parse(rule)), verdict, origin, author)
            for rule, verdict in zip(rules, verdicts, strict=True)
        )

    def _apply(self, change: Change, author: str) -> None:
        concepts = self.evidence.concepts
        match change:
            case SetRule():
                rule, verdict = Rule.parse(change.rule), Verdict.ACCEPT if change.on else Verdict.REJECT
                origin = self._judged[rule][0].origin if rule in self._judged else Origin.WRITTEN
                self._judged[rule] = [Judgement(rule, verdict, origin, author)]
            case SetConcept(entries=None):
                concepts.pop(change.name, None)
            case SetConcept():
                self._renamed.pop(change.name, None)
                concepts[change.name] = tuple(change.entries or ())
            case ChangeEntries():
                concepts[change.name] = change.applied_to(concepts.get(change.name, ()))
            case RenameConcept():
                old, new = change.name, change.new_name
                self._renamed = {
                    was: new if now == old else now for was, now in self._renamed.items() if was != new
                }
                self._renamed[old] = new
                if old in concepts:
                    concepts[new] = tuple(dict.fromkeys(concepts.get(new, ()) + concepts.pop(old)))
                earlier, self._judged = chain.from_iterable(self._judged.values()), {}
                self._note(replace(each, rule=self._up_to_date(each.rule)) for each in earlier)

    def _current(self, concept: str) -> str:
        return self._renamed.get(concept, concept)

    def _up_to_date(self, rule: Rule) -> Rule:
        if not self._renamed:
            return rule
        return Rule(
            rule.condition.with_concepts(lambda concept: Concept(self._current(concept.name))), rule.label
        )
