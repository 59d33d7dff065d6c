"""Concepts and their entries.

Entries are added and removed one at a time, so a page left open cannot drop what annotators filed meanwhile.
"""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass, replace

from flask import abort, render_template, request
from flask.typing import ResponseReturnValue

from dpbd_backend.dashboard.page import Page, Paging, address
from dpbd_backend.errors import DpbdError
from dpbd_backend.rules import Concept, Condition, Lemma, Phrase, Regex, Rule
from dpbd_backend.rules.concepts import checked_name, entry_condition
from dpbd_backend.service.editing import rules_using
from dpbd_backend.service.edits import Change, ChangeEntries, RenameConcept, SetConcept, SetRule

EXAMPLES = 8
ENTRIES_A_PAGE = 100


@dataclass(frozen=True)
class Entry:
    text: str
    condition: Condition
    matches: int

    @property
    def kind(self) -> str:
        return {Regex: "regex", Lemma: "any form"}.get(type(self.condition), "words")


def concepts(page: Page, error: str | None = None) -> str:
    listed = [
        (name, entries, len(page.survey.matches(Concept(name))), len(_users(page, name)))
        for name, entries in sorted(page.concepts.items(), key=lambda pair: pair[0].casefold())
    ]
    return render_template("concepts.html", concepts=listed, error=error)


def concept(page: Page, error: str | None = None) -> str:
    name, survey = _name(page), page.survey
    matches, paging = survey.matches(Concept(name)), Paging(len(page.concepts[name]), ENTRIES_A_PAGE)
    conditions = {text: entry_condition(text) for text in page.concepts[name][::-1][paging.rows]}
    return render_template(
        "concept.html",
        name=name,
        reference=Concept(name),
        entries=[Entry(text, each, len(survey.matches(each))) for text, each in conditions.items()],
        paging=paging,
        matches=matches,
        examples=page.sample(matches, Concept(name), EXAMPLES),
        users=_users(page, name),
        error=error,
    )


def entry_preview(page: Page) -> str:
    name, survey = _name(page), page.survey
    try:
        condition = entry_condition(_typed_entry()) if request.values.get("entry", "").strip() else None
    except DpbdError as error:
        return render_template("entry_preview.html", refusal=str(error))
    matches = survey.matches(condition or Concept(name))
    new = len(set(matches.tolist()).difference(survey.matches(Concept(name)).tolist()))
    examples = page.sample(matches, condition or Concept(name), EXAMPLES)
    return render_template("entry_preview.html", typed=condition, matches=matches, new=new, examples=examples)


def suggestions(page: Page) -> str:
    name = _name(page)
    return render_template(
        "suggestions.html", name=name, words=page.errands.suggested_entries(page.view, name)
    )


def create(page: Page) -> ResponseReturnValue:
    try:
        if (name := checked_name(request.form["name"])) in page.concepts:
            raise DpbdError(f"There is already a concept called {name!r}. Open it, or pick another name.")
        entries = [line for line in request.form.get("entries", "").splitlines() if line.strip()]
        return _save(page, SetConcept(name=name, entries=entries), f"Created {Concept(name)}.")
    except DpbdError as error:
        return concepts(page, str(error)), 400


def add_entry(page: Page) -> ResponseReturnValue:
    name = _name(page)
    try:
        return _save(page, ChangeEntries(name=name, add=[entry := _typed_entry()]), f"Added {entry}")
    except DpbdError as error:
        return concept(page, str(error)), 400


def change_entry(page: Page) -> ResponseReturnValue:
    name, entry = _name(page), request.form["target"]
    condition = entry_condition(entry)
    if request.form["action"] == "case" and isinstance(condition, Phrase | Regex):
        switched = _entry_of(replace(condition, exact=not condition.exact))
        return _save(page, ChangeEntries(name=name, add=[switched], remove=[entry]), f"Changed to {switched}")
    return _save(page, ChangeEntries(name=name, remove=[entry]), f"Removed {entry}")


def rename(page: Page) -> ResponseReturnValue:
    name = _name(page)
    try:
        new_name = checked_name(request.form["new_name"])
        changes = [RenameConcept(name=name, new_name=new_name)] if new_name != name else []
        return page.change(changes, f"Renamed to {Concept(new_name)}.", address("concept", name=new_name))
    except DpbdError as error:
        return concept(page, str(error)), 400


def delete(page: Page) -> ResponseReturnValue:
    """Only the rules that the page named are turned off. One that has come since makes it refuse."""
    name, named = _name(page), request.form.getlist("rule")
    changes: list[Change] = [
        SetRule(rule=str(rule), on=False) for rule in _users(page, name) if str(rule) in named
    ]
    changes.append(SetConcept(name=name, entries=None))
    try:
        return page.change(changes, f"Deleted {Concept(name)}. History can undo that.", address("concepts"))
    except DpbdError as error:
        return concept(page, str(error)), 400


def _name(page: Page) -> str:
    if (name := request.values["name"]) not in page.concepts:
        abort(404, f"There is no concept called {name!r}. It may have been renamed or deleted: see History.")
    return name


def _users(page: Page, name: str) -> list[Rule]:
    return rules_using(name, set(page.survey.in_use))


def _typed_entry() -> str:
    text, kind, exact = request.values["entry"].strip(), request.values.get("kind"), "exact" in request.values
    if not text:
        raise DpbdError("Type a word, a phrase or a regex to add.")
    if kind == "regex":
        slashed = len(text) > 2 and text[0] == text[-1] == "/"
        return _entry_of(Regex(text[1:-1] if slashed else text, exact))
    return _entry_of(Lemma(text) if kind == "lemma" else Phrase(text, exact))


def _entry_of(condition: Phrase | Lemma | Regex) -> str:
    """The entry that reads back as this condition: bare words where that will do."""
    with suppress(DpbdError):
        if isinstance(condition, Phrase) and entry_condition(condition.text) == condition:
            return condition.text
    return str(condition)


def _save(page: Page, change: SetConcept | ChangeEntries, notice: str) -> ResponseReturnValue:
    return page.change([change], notice, address("concept", name=change.name))
