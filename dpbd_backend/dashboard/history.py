"""Who changed what, and what that did to quality."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from flask import flash, redirect, render_template, request, session
from flask.typing import ResponseReturnValue

from dpbd_backend.dashboard.page import Page, Paging, address
from dpbd_backend.learning.metrics import Figure
from dpbd_backend.service import editing
from dpbd_backend.service.edits import Edit
from dpbd_backend.service.quality import steering_rows
from dpbd_backend.service.replay import Answer
from dpbd_backend.service.steps import Step, gain, read_steps


@dataclass(frozen=True)
class Event:
    kind: str  # "edit", "undo", "verdicts" or "label"
    author: str
    made_at: str
    what: Edit | Answer
    included_in: Callable[[Step], bool]


@dataclass(frozen=True)
class Effect:
    """From the last model without an event to the first with it."""

    accuracy: Figure
    coverage: float
    shared: bool  # with other events that the same model took in


def history(page: Page) -> str:
    events = sorted(_events(page), key=lambda event: event.made_at, reverse=True)
    lists = {
        "Rules and concepts": [event for event in events if event.kind != "label"],
        "Labels": [event for event in events if event.kind == "label"],
    }
    show = show if (show := request.args.get("show", "")) in lists else "Rules and concepts"
    steps = read_steps(page.project.ledger, page.view.bench.classes)
    split, gold = steering_rows(page.project, page.view)

    @cache
    def effect(number: int) -> Effect:
        before, after = steps[number - 1 : number + 1]
        taken_in = sum(event.included_in(after) and not event.included_in(before) for event in events)
        return Effect(gain(before, after, gold), after.coverage - before.coverage, taken_in > 1)

    def first_model(event: Event) -> int | None:
        return next((number for number, step in enumerate(steps) if event.included_in(step)), None)

    paging = Paging(len(lists[show]))
    firsts = [(event, first_model(event)) for event in lists[show][paging.rows]]
    rows = [(event, effect(number) if number else None, number is None) for event, number in firsts]
    return render_template("history.html", lists=lists, show=show, rows=rows, paging=paging, split=split)


def undo(page: Page) -> ResponseReturnValue:
    editing.undo(page.project, session["name"], request.form.get("edit", 0, int))
    flash("Undone.")
    return redirect(address("history"), 303)


def _events(page: Page) -> list[Event]:
    """Labels on evaluation rows are left out: they change no model, and some must stay unseen."""
    replay, events = page.view.replay, list[Event]()

    def add_edit(edit: Edit) -> None:
        events.append(Event("edit", edit.author, edit.made_at, edit, lambda step: step.last_edit >= edit.id))
        if edit.undone_by and edit.undone_at:
            events.append(
                Event("undo", edit.undone_by, edit.undone_at, edit, lambda step: edit.id in step.undone)
            )

    def add_answer(kind: str, answer: Answer) -> None:
        events.append(
            Event(
                kind,
                answer.author,
                answer.made_at,
                answer,
                lambda step: step.answered_until >= answer.made_at,
            )
        )

    for edit in replay.edits:
        add_edit(edit)
    for answer in replay.answers:
        if answer.judgements:
            add_answer("verdicts", answer)
        elif answer.demonstration and answer.demonstration.index not in replay.evidence.held_out:
            add_answer("label", answer)
    return events[::-1]
