"""Reads a demonstration every sensible way, within bounds, and hands the drafts to the ranker."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace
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
TRUST_ALONE = 0.8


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
    links = [link for link in demonstration.links if highlights[link.source] != highlights[link.target]]
    in_links = [highlights[end] for link in links for end in (link.source, link.target)]
    chosen = list(dict.fromkeys(filter(None, in_links + highlights)))[:MOST_HIGHLIGHTS]

    operands: dict[Highlight | None, Operand] = {}
    for highlight in chosen:
        wholes = [draft for draft in reading.wholes(highlight) if ranker.score(draft)]
        parts = islice(reading.parts(highlight), MOST_PARTS // len(chosen))
        telling = sorted(filter(ranker.score, parts), key=ranker.worth, reverse=True)[:PARTS_KEPT]
        for draft in (*wholes, *telling, *reading.variants(highlight)):
            # A link says that these words matter together, so each is less to be trusted alone.
            yield replace(draft, trust=TRUST_ALONE * draft.trust) if highlight in in_links else draft
        # The person's own words and concept always get their turn, and our best guesses fill up the rest.
        given = wholes[:1] + [draft for draft in wholes if isinstance(draft.condition, Concept)][:1]
        guesses = sorted((d for d in wholes + telling if d.condition.located), key=ranker.worth, reverse=True)
        if kept := list(dict.fromkeys(given + guesses))[:DRAFTS_AN_OPERAND]:
            operands[highlight] = Operand(highlight, tuple(sorted(kept, key=ranker.worth, reverse=True)))

    alone = [operand for operand in operands.values() if operand.highlight not in in_links]
    yield from unlinked(sorted(alone, key=lambda operand: -ranker.worth(operand.drafts[0])))
    edges: list[Edge] = []
    for link in links:
        ends = {operands.get(highlights[link.source]), operands.get(highlights[link.target])}
        if len(ends) == 2 and None not in ends:
            # An arrow cannot put words in an order that the document does not have.
            left, right = sorted(filter(None, ends), key=lambda operand: operand.place)
            edges.append((left, right, link.directed))
    yield from linked(reading, list(dict.fromkeys(edges)))
