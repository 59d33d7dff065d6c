"""Write a rule, or search, and see the matches as you type."""

from __future__ import annotations

import re
from typing import Any

import numpy as np
from flask import render_template, request
from flask.typing import ResponseReturnValue

from dpbd_backend.dashboard.page import Page
from dpbd_backend.dashboard.rules import replace_rule
from dpbd_backend.errors import DpbdError
from dpbd_backend.rules import Condition, Matcher, Phrase, Rule, RuleSyntaxError, parse_condition
from dpbd_backend.service.survey import UNKNOWN

EXAMPLES, MISTAKES, CLASSES_LISTED = 12, 4, 5
PLAIN_WORDS = re.compile(r"[\w\s'’.,!?$%-]+")


def editor(page: Page) -> str:
    return render_template("editor.html", **_preview(page))


def preview(page: Page) -> str:
    return render_template("preview.html", **_preview(page))


def save(page: Page) -> ResponseReturnValue:
    try:
        condition, label = _typed(page)
        if not label:
            raise DpbdError("Pick the class that this rule votes for.")
        return replace_rule(page, _replaced(), Rule(condition, label))
    except DpbdError as error:
        return render_template("editor.html", **_preview(page) | {"error": str(error)}), 400


def read_query(page: Page, text: str) -> tuple[Condition, str | None]:
    """A whole rule, a condition alone, or plain words, which are taken as a phrase."""
    label = None
    try:
        condition = parse_condition(text)
    except RuleSyntaxError:
        if "->" in text:
            rule = Rule.parse(text)
            condition, label = rule.condition, rule.label
        elif PLAIN_WORDS.fullmatch(text):
            condition = parse_condition(str(Phrase(" ".join(text.split()))))
        else:
            raise
    Matcher(page.view.bench.corpus, page.concepts, page.view.bench.embeddings).check(condition)
    return condition, label


def _typed(page: Page) -> tuple[Condition, str]:
    condition, label = read_query(page, request.values.get("condition", ""))
    label = label or request.values.get("label", "")
    if label and label not in page.survey.classes:
        raise DpbdError(f"There is no class {label!r}. Pick one from the list.")
    return condition, label


def _replaced() -> Rule | None:
    return Rule.parse(text) if (text := request.values.get("replacing")) else None


def _preview(page: Page) -> dict[str, Any]:
    survey = page.survey
    if not request.values.get("condition", "").strip():
        return {}
    try:
        (condition, label), replaced = _typed(page), _replaced()
        if not survey.ready(condition):
            return {"pending": True}
    except DpbdError as error:
        return {"error": str(error)}
    matches = survey.matches(condition)
    known = survey.known[matches]
    counts = np.bincount(known[known != UNKNOWN], minlength=len(survey.classes))
    commonest = np.argsort(-counts, kind="stable")[:CLASSES_LISTED]
    found: dict[str, Any] = {
        "condition": condition,
        "matches": matches,
        "uncovered": int((survey.vote_counts[matches] == 0).sum()),
        "classes": [(survey.classes[number], int(counts[number])) for number in commonest if counts[number]],
        "examples": page.sample(matches, condition, EXAMPLES),
    }
    if label:
        rule = Rule(condition, label)
        mistakes = page.lines(survey.mistakes(rule, matches)[:MISTAKES], condition)
        found |= {"rule": rule, "figures": survey.figures(rule, replaced), "mistakes": mistakes}
    return found
