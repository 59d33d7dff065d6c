"""A project's rules as Snorkel labelling functions."""

from __future__ import annotations

from dpbd_backend.learning.snorkel_export import render_module
from dpbd_backend.service.functions import function_of
from dpbd_backend.service.project import View


def snorkel_module(view: View) -> str:
    """The accepted rules, but for those that are Python functions already."""
    bench, evidence = view.bench, view.replay.evidence
    rules = [
        rule for rule, standing in evidence.standings().items() if standing.accepted and not function_of(rule)
    ]
    named = {} if bench.options.encoder == "default" else {"encoder": bench.options.encoder}
    return render_module(rules, bench.classes, evidence.concepts, bench.corpus.language, **named)
