"""Checks people's changes to rules and concepts before they are recorded."""

from __future__ import annotations

from collections.abc import Sequence

from dpbd_backend.errors import DpbdError
from dpbd_backend.evidence import Evidence
from dpbd_backend.rules import Concept, Matcher, Rule
from dpbd_backend.rules.concepts import checked_entries, checked_name
from dpbd_backend.service.edits import (
    Change,
    ChangeEntries,
    RenameConcept,
    SetConcept,
    SetRule,
    record_edit,
    undo_edit,
)
from dpbd_backend.service.project import Project, View
from dpbd_backend.service.replay import Replay


def edit(project: Project, author: str, changes: Sequence[Change]) -> int:
    """Record changes as one edit, or none of them. Returns how many there were that change anything."""
    view = project.view()
    concepts, standings = dict(view.replay.evidence.concepts), view.replay.evidence.standings()
    matcher = Matcher(view.bench.corpus, concepts, view.bench.embeddings)
    in_use = {rule for rule, standing in standings.items() if standing.accepted}
    checked: list[Change] = []
    for change in changes:
        if isinstance(change, SetRule):
            rule = Rule.parse(change.rule)
            if change.on:
                _check_class(view, rule)
                matcher.check(rule.condition)
            if rule not in standings or (rule in in_use) != change.on:
                checked.append(SetRule(rule=str(rule), on=change.on))
            in_use = in_use | {rule} if change.on else in_use - {rule}
        elif isinstance(change, SetConcept) and change.entries is not None:
            name, entries = checked_name(change.name), checked_entries(change.entries)
            if concepts.get(name) != entries:
                checked.append(SetConcept(name=name, entries=list(entries)))
            concepts[name] = entries
        elif isinstance(change, ChangeEntries):
            matcher.check(Concept(change.name))
            change = change.model_copy(update={"add": list(checked_entries(change.add))})
            if (entries := change.applied_to(concepts[change.name])) != concepts[change.name]:
                checked.append(change)
            concepts[change.name] = entries
        else:
            name = checked_name(change.name)
            matcher.check(Concept(name))
            checked.append(_renamed_or_deleted(change, name, concepts, in_use))
    if checked:
        record_edit(project.ledger, author, checked)
        project.changed.set()
    return len(checked)


def undo(project: Project, author: str, edit_id: int) -> None:
    """Refuses if that would take a concept from under a rule in use."""
    view = project.view()
    with project.ledger.store.transaction():
        undo_edit(project.ledger, edit_id, author)
        after = Replay(project.ledger, view.bench.matcher, view.splits)
        if stranded := _stranded(after.evidence) - _stranded(view.replay.evidence):
            raise DpbdError(
                "Undoing that would leave these rules without their concept. Turn them off first: "
                + "; ".join(sorted(map(str, stranded)))
            )
    project.changed.set()


def rules_using(concept: str, rules: Sequence[Rule] | set[Rule]) -> list[Rule]:
    return sorted((rule for rule in rules if Concept(concept) in rule.condition.walk()), key=str)


def _renamed_or_deleted(
    change: Change, name: str, concepts: dict[str, tuple[str, ...]], in_use: set[Rule]
) -> Change:
    if isinstance(change, RenameConcept):
        if (new_name := checked_name(change.new_name)) in concepts:
            raise DpbdError(f"There is already a concept called {new_name!r}. Pick another name.")
        concepts[new_name] = concepts.pop(name)
        return RenameConcept(name=name, new_name=new_name)
    if users := rules_using(name, in_use):
        raise DpbdError(
            f"These rules use {Concept(name)}. Turn them off first: " + "; ".join(map(str, users))
        )
    del concepts[name]
    return SetConcept(name=name, entries=None)


def _stranded(evidence: Evidence) -> set[Rule]:
    return {
        rule
        for rule, standing in evidence.standings().items()
        for part in rule.condition.walk()
        if standing.accepted and isinstance(part, Concept) and part.name not in evidence.concepts
    }


def _check_class(view: View, rule: Rule) -> None:
    if rule.label not in view.bench.classes:
        raise DpbdError(
            f"In {rule}, there is no class {rule.label!r}. Use one of: {', '.join(view.bench.classes)}."
        )
