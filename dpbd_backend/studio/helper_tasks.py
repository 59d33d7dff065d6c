"""The tasks that we add to the stream: reviews of demonstrations, and screens of proposals."""

from __future__ import annotations

import re
from collections.abc import Sequence

from markupsafe import Markup

from dpbd_backend.evidence import Demonstration, Verdict
from dpbd_backend.rules import Candidate, Matcher
from dpbd_backend.rules.wording import excerpt, in_words
from dpbd_backend.studio.api import Json
from dpbd_backend.studio.config import NO_KEY
from dpbd_backend.studio.layout import BANNER_KEY, Layout
from dpbd_backend.studio.results import GRADES, choice_id
from dpbd_backend.studio.templates import render

CONTEXT_CHARACTERS = 250  # a long document is cut to this much on each side of a highlight
PROPOSAL_EXCERPT = 85
EXAMPLES_SHOWN = 2


def review_data(
    matcher: Matcher,
    layout: Layout,
    texts: Sequence[str],
    shown: Demonstration,
    candidates: Sequence[Candidate],
) -> Json:
    """A review stands alone, with its document and highlights, since a colleague may be the one to get it."""
    text = matcher.corpus[shown.index]
    words = [text[span.start : span.end] for span in shown.spans]
    links = [(words[link.source], "→" if link.directed else "↔", words[link.target]) for link in shown.links]
    banner = render("review.html", label=shown.label, document=_highlighted(text, shown), links=links)
    choices = [_choice(matcher, candidate, number) for number, candidate in enumerate(candidates, 1)]
    return _data(layout, texts, banner, choices)


def proposal_data(matcher: Matcher, layout: Layout, candidates: Sequence[Candidate]) -> Json:
    classes = list(dict.fromkeys(candidate.rule.label for candidate in candidates))
    grouped = sorted(candidates, key=lambda candidate: classes.index(candidate.rule.label))
    choices = []
    for number, candidate in enumerate(grouped, 1):
        heading = number == 1 or grouped[number - 2].rule.label != candidate.rule.label
        choices.append(_choice(matcher, candidate, number, graded=True, heading=heading))
        for grade in GRADES:
            html = Markup('<span class="dpbd-grade{}">{}</span>').format(" dpbd-first" * heading, grade)
            key = f"shift+{number}" if grade is Verdict.UNSURE and number < 10 else NO_KEY
            choices.append({"value": choice_id(str(candidate.rule), grade), "html": str(html), "hotkey": key})
    return _data(layout, ["Proposed rules"] * len(layout.parts), render("proposals.html"), choices)


def _data(layout: Layout, texts: Sequence[str], banner: str, choices: list[Json]) -> Json:
    data: Json = dict.fromkeys(layout.data_keys, "")
    for part, text in zip(layout.parts, texts, strict=True):
        *path, key = part.key.split(".")
        holder = data
        for step in path:
            holder = holder.setdefault(step, {})
        holder[key] = text
    # The banner is read as Markdown, where a blank line would end our HTML and let a document's text act.
    return data | {BANNER_KEY: re.sub(r"[\r\n]+", " ", banner), layout.candidates: choices}


def _choice(
    matcher: Matcher, candidate: Candidate, number: int, graded: bool = False, heading: bool = False
) -> Json:
    condition, share = candidate.rule.condition, candidate.matched / len(matcher.corpus)
    length = {"length": PROPOSAL_EXCERPT} if graded else {}
    excerpts: list[Markup] = []
    for index in candidate.examples:
        if (line := excerpt(matcher, condition, index, **length)) not in excerpts:
            excerpts.append(line)
        if len(excerpts) == EXAMPLES_SHOWN:
            break
    html = render(
        "candidate.html",
        candidate=candidate,
        words=in_words(condition, matcher.concepts),
        share="under 0.1%" if share < 0.001 else f"{share:.1%}" if share < 0.1 else f"{share:.0%}",
        examples=excerpts,
        graded=graded,
        heading=heading,
    )
    rule = str(candidate.rule)
    return {
        "value": choice_id(rule),
        "html": html,
        "hotkey": str(number) if number < 10 else NO_KEY,
        "rule": rule,
    }


def _highlighted(text: str, demonstration: Demonstration) -> Markup:
    pieces: list[str] = []
    done = 0
    for span in sorted(demonstration.spans, key=lambda span: (span.start, -span.end)):
        if span.end > done:
            start = max(span.start, done)
            pieces.append(_shortened(text[done:start], keep_start=done > 0, keep_end=True))
            concept = Markup("<sup>{}</sup>").format(span.concept) if span.concept else ""
            pieces.append(Markup("<mark>{}{}</mark>").format(text[start : span.end], concept))
            done = span.end
    pieces.append(_shortened(text[done:], keep_start=True, keep_end=False))
    return Markup("").join(pieces).replace("\n", Markup("<br>"))


def _shortened(gap: str, keep_start: bool, keep_end: bool) -> str:
    if len(gap) <= CONTEXT_CHARACTERS * (keep_start + keep_end + 0.5):
        return gap
    return f"{gap[:CONTEXT_CHARACTERS] * keep_start} […] {gap[-CONTEXT_CHARACTERS:] * keep_end}"
