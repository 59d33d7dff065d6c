"""Evidence as JSON, for a job to read: workers never open the store."""

from __future__ import annotations

from dataclasses import astuple
from typing import Any

from dpbd_backend.evidence import Demonstration, Evidence, Judgement, Link, Origin, Span, Timing, Verdict
from dpbd_backend.rules import Rule


def evidence_to_json(evidence: Evidence) -> dict[str, Any]:
    return {
        "demonstrations": [
            (each.index, each.label, [*map(astuple, each.spans)], [*map(astuple, each.links)])
            for each in evidence.demonstrations
        ],
        "judgements": [(str(j.rule), j.verdict, j.origin, j.author) for j in evidence.judgements],
        "concepts": evidence.concepts,
        "timings": [astuple(timing) for timing in evidence.timings],
        "skipped": sorted(evidence.skipped),
        "held_out": sorted(evidence.held_out),
    }


def evidence_from_json(data: dict[str, Any]) -> Evidence:
    return Evidence(
        demonstrations=[
            Demonstration(
                index, label, tuple(Span(*span) for span in spans), tuple(Link(*link) for link in links)
            )
            for index, label, spans, links in data["demonstrations"]
        ],
        judgements=[
            Judgement(Rule.parse(rule), Verdict(verdict), Origin(origin), author)
            for rule, verdict, origin, author in data["judgements"]
        ],
        concepts={name: tuple(entries) for name, entries in data["concepts"].items()},
        timings=[Timing(*timing) for timing in data["timings"]],
        skipped=set(data["skipped"]),
        held_out=set(data["held_out"]),
    )
