"""Gives a project back. Annotations of documents stay in Label Studio, and every rule stays with us."""

from __future__ import annotations

import time

import httpx

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.creating import UNFINISHED
from dpbd_backend.service.follower import ProjectGoneError, project_details
from dpbd_backend.service.ledger import OWN
from dpbd_backend.service.loops import JOB_CHECK_SECONDS, Loops
from dpbd_backend.service.project import Project
from dpbd_backend.studio import connection
from dpbd_backend.studio.api import StudioError
from dpbd_backend.studio.config import is_wrapped, own_config, unwrapped
from dpbd_backend.studio.inspection import prediction_versions
from dpbd_backend.studio.queue import MODEL_VERSION

# A project that we created has no earlier settings, so it gets those of a new one.
PLAIN = {"sampling": "Sequential sampling", "model_version": ""}


def detach(loops: Loops) -> list[str]:
    """Returns a sentence on each thing that had to stay. A detach that failed half way is simply run again."""
    project, ledger = loops.project, loops.project.ledger
    with loops.sync.lock, loops.writing:
        if not project.record.active and not is_wrapped(project.record.config):
            raise DpbdError(f"Project {project.id} is already detached.")
        try:
            project_details(project.studio, project.record.own)
        except ProjectGoneError:
            ledger.update(config=own_config(project.record.config))
            notes = ["It is no longer in Label Studio, so there was nothing to restore."]
        else:
            loops.sync.poll(thorough=True)
            ledger.update(active=False)
            connection.disconnect(project.studio, project.id, project.record.backend_url)
            while loops.sync.submits_waiting:  # a last webhook may still be adding a review
                time.sleep(JOB_CHECK_SECONDS)
            connection.remove_views(project.studio, project.id, project.record.views)
            _remove_helpers(project)
            notes = _empty_queue(project) + _restore(project)
        ledger.update(active=False, guide="", views=[], polling_reason=None)
        for problem in ("sync", "queue", "source"):
            project.problems.pop(problem, None)
    return notes


def _remove_helpers(project: Project) -> None:
    ledger = project.ledger
    with ledger.store.transaction():
        # Forgotten before they are deleted, so that no later sync can take back the verdicts on them.
        for (task,) in ledger.rows("SELECT id FROM tasks WHERE project = ? AND helper IS NOT NULL"):
            ledger.forget_task(OWN, task)
        # Screens that nobody answered are made again if the project comes back.
        ledger.write(
            """DELETE FROM helpers WHERE project = ?1 AND rules != '[]' AND id NOT IN (
                   SELECT helper FROM annotations WHERE project = ?1 AND helper IS NOT NULL)"""
        )
    connection.remove_helper_tasks(project.studio, project.id)


def _empty_queue(project: Project) -> list[str]:
    """Our predictions are emptied, not deleted: somebody who had such a task open could not submit it."""
    ledger = project.ledger
    for task, prediction in ledger.rows(
        f"SELECT task, prediction FROM queue WHERE {UNFINISHED} AND result != '[]'"
    ):
        try:
            project.studio.call("PATCH", f"/api/predictions/{prediction}/", {"result": []})
        except StudioError as error:
            if error.status != httpx.codes.NOT_FOUND:
                raise
        ledger.write("UPDATE queue SET result = '[]' WHERE project = ? AND task = ?", task)
    if MODEL_VERSION not in prediction_versions(project.studio, project.id):
        return []
    return [
        f"The predictions {MODEL_VERSION!r} stay, unused, since a task that is open could not be submitted "
        "without its own. When nobody is annotating, you may delete them under Settings > Predictions."
    ]


def _restore(project: Project) -> list[str]:
    studio, record = project.studio, project.record
    details = project_details(studio, record.own, "label_config", "expert_instruction")
    config = unwrapped(details["label_config"], connection.controls_in_use(studio, project.id))
    settings = PLAIN | record.settings_before
    # Label Studio refuses a version that nothing has any more.
    backends = [backend["title"] for backend in studio.call("GET", "/api/ml/", project=project.id)]
    if settings["model_version"] not in (*backends, *prediction_versions(studio, project.id)):
        settings["model_version"] = ""
    instructions = (details["expert_instruction"] or "").replace(record.guide, "")
    studio.update_project(project.id, label_config=config, expert_instruction=instructions, **settings)
    project.ledger.update(config=config)
    hidden = (
        "Annotations use some of our controls, so those stay, hidden, at the end of the labelling config."
    )
    return [hidden] if config != own_config(config) else []
