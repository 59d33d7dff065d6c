"""The table of rules, each rule's own page, and turning them off and on."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from flask import abort, render_template, request
from flask.typing import ResponseReturnValue

from dpbd_backend.dashboard.page import Page, Paging, address
from dpbd_backend.evidence import Verdict
from dpbd_backend.rules import Rule
from dpbd_backend.service.edits import SetRule
from dpbd_backend.service.survey import Record, RuleFigures

EXAMPLES, MISTAKES = 12, 20
ROWS_A_PAGE = 100


@dataclass(frozen=True)
class Entry:
    """All that is shown of a rule."""

    rule: Rule
    on: bool
    unreviewed: bool
    origin: str
    verdicts: dict[str, Verdict]
    figures: RuleFigures
    estimate: float | None
    measured: Record  # on dev rows if the project has any, else on people's labels
    warnings: list[str]

    @property
    def accepted_by(self) -> str:
        return ", ".join(author for author, verdict in self.verdicts.items() if verdict.useful and author)

    @property
    def matched(self) -> int:
        return len(self.figures.matches)


ORDERS: dict[str, Callable[[Entry], Any]] = {
    "rule": lambda entry: str(entry.rule).casefold(),
    "class": lambda entry: entry.rule.label.casefold(),
    "coverage": lambda entry: -entry.matched,
    "overlap": lambda entry: -entry.figures.overlap / max(entry.matched, 1),
    "conflict": lambda entry: -entry.figures.conflict / max(entry.matched, 1),
    "estimated": lambda entry: -(entry.estimate or 0),
    "measured": lambda entry: -entry.measured.hits / entry.measured.size if entry.measured.size else 1,
    "origin": lambda entry: entry.origin,
    "accepted": lambda entry: entry.accepted_by.casefold(),
}
LISTS: dict[str, Callable[[Entry], bool]] = {
    "In use": lambda entry: entry.on,
    "With warnings": lambda entry: bool(entry.warnings),
    "Unreviewed": lambda entry: entry.unreviewed,
    "Off": lambda entry: not entry.on,
}


def rules(page: Page) -> str:
    derived, survey = page.view.derived, page.survey
    entries = derived.get(Entry) or [entry_of(page, rule) for rule in survey.standings | survey.in_use]
    if all(survey.ready(entry.rule.condition) for entry in entries):
        derived[Entry] = entries
    entries = [entry for entry in entries if request.args.get("label", "") in ("", entry.rule.label)]
    lists = {name: list(filter(keeps, entries)) for name, keeps in LISTS.items()}
    show = show if (show := request.args.get("show", "")) in LISTS else "In use"
    sort = sort if (sort := request.args.get("sort", "")) in ORDERS else "coverage"
    listed = sorted(lists[show], key=ORDERS[sort], reverse="reverse" in request.args)
    paging = Paging(len(listed), ROWS_A_PAGE)
    return render_template(
        "rules.html", lists=lists, show=show, sort=sort, entries=listed[paging.rows], paging=paging
    )


def rule(page: Page) -> str:
    chosen, survey = _known_rule(page), page.survey
    entry = entry_of(page, chosen)
    mistakes = survey.mistakes(chosen, entry.figures.matches)
    return render_template(
        "rule.html",
        entry=entry,
        examples=page.sample(entry.figures.matches, chosen.condition, EXAMPLES),
        mistakes=page.lines(mistakes[:MISTAKES], chosen.condition),
        mistake_count=len(mistakes),
        source=page.view.replay.demonstration_of(chosen),
    )


def switch(page: Page) -> ResponseReturnValue:
    chosen, on = _known_rule(page), request.form["on"] == "yes"
    listing = request.form.get("listing")
    then = (
        f"{address('rules')}{listing}"
        if listing and listing.startswith("?")
        else address("rule", rule=chosen)
    )
    return page.change([SetRule(rule=str(chosen), on=on)], f"Turned {'on' if on else 'off'}: {chosen}", then)


def change_class(page: Page) -> ResponseReturnValue:
    old = _known_rule(page)
    return replace_rule(page, old, Rule(old.condition, request.form["label"]))


def replace_rule(page: Page, old: Rule | None, new: Rule) -> ResponseReturnValue:
    """One edit, so that one undo brings the old rule back."""
    changes = [SetRule(rule=str(old), on=False)] if old and old != new else []
    return page.change([*changes, SetRule(rule=str(new))], f"Saved: {new}", address("rule", rule=new))


def entry_of(page: Page, rule: Rule) -> Entry:
    survey = page.survey
    figures, on, standing = survey.figures(rule), rule in survey.in_use, survey.standings.get(rule)
    origin = standing.origin if standing else "proposed"
    return Entry(
        rule,
        on,
        rule in survey.unreviewed,
        origin,
        page.view.replay.verdicts_on(rule),
        figures,
        survey.estimates.get(rule) if on and len(figures.matches) else None,
        figures.dev if page.view.splits.gold else figures.people,
        survey.warnings(rule, figures) if on else [],
    )


def _known_rule(page: Page) -> Rule:
    chosen = Rule.parse(request.values["rule"])
    if chosen.label not in page.survey.classes:
        abort(404, f"The project has no class {chosen.label!r}. Pick a rule from the list.")
    return chosen
