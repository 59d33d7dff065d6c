"""Reads a demonstration every sensible way, within bounds, and hands the drafts to the ranker."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import islice

from dpbd_backend.evidence import Demonstration
from dpbd_backend.rules import Candidate, Concept, Matcher
from dpbd_backend.synthesis.combining import Edge, Operand, linked, unlinked
from dpbd_backend.synthesis.draft import Draft
from dpbd_backend.synthesis.highlights import Highlight, Reading
from dpbd_backend.synthesis.ranking import Knowledge, Ranker

MOST_HIGHLIGHTS = 30  # linked ones are read first
MOST_PARTS = 120  # shared among the highlights
PARTS_KEPT = 3
DRAFTS_AN_OPERAND = 3


def synthesize(matcher: Matcher, demonstration: Demonstration, knowledge: Knowledge) -> list[Candidate]:
    """The candidates for a review screen, best first. Each matches the demonstrated document."""
    if not demonstration.spans:
        return []
    ranker = Ranker(matcher, demonstration, knowledge)
    return ranker.pick(drafts(ranker, demonstration))


def drafts(ranker: Ranker, demonstration: Demonstration) -> Iterator[Draft]:
    """Everything that the ranker chooses among."""
    reading = Reading(ranker.matcher, demonstration.index)
    highlights = [reading.highlight(span) for span in demonstration.spans]
    in_links = [highlights[end] for link in demonstration.links for end in (link.source, link.target)]
    chosen = list(dict.fromkeys(filter(None, in_links + highlights)))[:MOST_HIGHLIGHTS]

    operands: dict[Highlight | None, Operand] = {}
    for highlight in chosen:
        wholes = [draft for draft in reading.wholes(highlight) if ranker.score(draft)]
        parts = islice(reading.parts(highlight), MOST_PARTS // len(chosen))
        telling = sorted(filter(ranker.score, parts), key=ranker.worth, reverse=True)[:PARTS_KEPT]
        yield from (*wholes, *telling, *reading.variants(highlight))
        # The person's own words and concept always get their turn, and our best guesses fill up the rest.
        given = wholes[:1] + [draft for draft in wholes if isinstance(draft.condition, Concept)][:1]
        guesses = sorted((d for d in wholes + telling if d.condition.located), key=ranker.worth, reverse=True)
        if kept := list(dict.fromkeys(given + guesses))[:DRAFTS_AN_OPERAND]:
            operands[highlight] = Operand(highlight, tuple(sorted(kept, key=ranker.worth, reverse=True)))

    yield from unlinked(sorted(operands.values(), key=lambda operand: -ranker.worth(operand.drafts[0])))
    edges: list[Edge] = []
    for link in demonstration.links:
        ends = {operands.get(highlights[link.source]), operands.get(highlights[link.target])}
        if len(ends) == 2 and None not in ends:
            # An arrow cannot put words in an order that the document does not have.
            left, right = sorted(filter(None, ends), key=lambda operand: operand.place)
            edges.append((left, right, link.directed))
    yield from linked(reading, list(dict.fromkeys(edges)))
