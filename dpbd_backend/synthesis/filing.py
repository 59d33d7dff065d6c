"""Filing a highlight under a concept adds its words to that concept."""

from __future__ import annotations

from dpbd_backend.evidence import Demonstration
from dpbd_backend.rules import Matcher
from dpbd_backend.rules.concepts import with_highlight
from dpbd_backend.synthesis.highlights import Reading


def file_highlights(
    matcher: Matcher, demonstration: Demonstration, concepts: dict[str, tuple[str, ...]]
) -> None:
    """Add a demonstration's filed highlights to `concepts`, as whole tokens so that they match."""
    if filed := [span for span in demonstration.spans if span.concept]:
        reading = Reading(matcher, demonstration.index)
        for highlight in filter(None, map(reading.highlight, filed)):
            name = str(highlight.concept)
            concepts[name] = with_highlight(
                concepts.get(name, ()), reading.words(highlight.first, highlight.last)
            )
