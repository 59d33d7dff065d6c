"""Where a project stands, as plain JSON."""

from __future__ import annotations

from typing import Any

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.loops import Loops
from dpbd_backend.service.quality import figures
from dpbd_backend.service.runners import RETRAIN

NO_WORKER = "No worker is taking jobs from Redis. Start one with `dpbd worker`."


def summary(loops: Loops, studio_link: str | None = None) -> dict[str, Any]:
    """What is cheap to know, and true even before the documents are indexed."""
    project, record, revision = loops.project, loops.project.record, loops.project.ledger.revision
    artefact = project.artefact
    queued = project.queued_revision if record.active else artefact.revision if artefact else -1
    return {
        "id": project.id,
        "created_at": record.own.created_at,
        "title": record.title,
        "url": f"{studio_link or project.studio.url}/projects/{project.id}/data",
        "companion_of": record.source and record.source.id,
        "attached": record.active,
        "classes": list(record.layout.classes),
        "language": record.language,
        "options": record.options,
        "documents": project.ledger.value(
            "SELECT count(*) FROM tasks WHERE project = ? AND position IS NOT NULL"
        ),
        "updates": "polling" if record.polling_reason else "webhooks",
        "polling_reason": record.polling_reason,
        "jobs": loops.runner.name,
        "state": _state(loops, revision),
        "revision": revision,
        "trained_revision": artefact.revision if artefact else -1,
        "queued_revision": queued,
        "blocks_to_prepare": loops.preparer.remaining,
        "problems": _problems(loops),
    }


def status(loops: Loops, studio_link: str | None = None) -> dict[str, Any]:
    project, found = loops.project, summary(loops, studio_link)
    if project.corpus is None:
        return found
    view = project.view()
    evidence, fitted = view.replay.evidence, view.artefact and view.artefact.fitted
    standings = evidence.standings()
    return found | {
        "labelled": len(view.replay.labels()),
        "demonstrations": sum(bool(demonstration.spans) for demonstration in evidence.demonstrations),
        "rules_judged": len(standings),
        "rules_accepted": sum(standing.accepted for standing in standings.values()),
        "rules_unreviewed": int((~fitted.seen).sum()) if fitted else 0,
        "concepts": len(evidence.concepts),
        "open_reviews": project.helpers.open_reviews(),
        "features": view.artefact and loops.preparer.features_note(view.artefact),
        "quality": figures(project, view),
    }


def _state(loops: Loops, revision: int) -> str:
    project = loops.project
    if project.record.evaluation_share is None:
        return "importing"
    if not project.ledger.document_count:
        return "waiting for tasks"
    if project.corpus is None or loops.indexer.jobs:
        return "indexing"
    if project.artefact is None or project.artefact.revision < revision:
        return "training"
    ordering = project.record.active and project.queued_revision < project.artefact.revision
    return "ordering the queue" if ordering else "up to date"


def _problems(loops: Loops) -> list[str]:
    problems = list(loops.project.problems.values())
    try:
        if not loops.runner.workers(RETRAIN):
            problems.append(NO_WORKER)
    except DpbdError as error:
        problems.append(str(error))
    return list(dict.fromkeys(problems))
