"""The doctor's checks of one project. They change nothing."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.backend import Backend
from dpbd_backend.service.doctor import Check, attempt, is_loopback
from dpbd_backend.service.follower import project_details
from dpbd_backend.service.loops import Loops
from dpbd_backend.service.project import Project
from dpbd_backend.studio import connection
from dpbd_backend.studio.api import Json
from dpbd_backend.studio.config import is_wrapped
from dpbd_backend.studio.inspection import prediction_versions
from dpbd_backend.studio.layout import read_layout
from dpbd_backend.studio.queue import MODEL_VERSION, UNCERTAINTY_SAMPLING

SETTINGS = ("label_config", "sampling", "model_version", "show_collab_predictions")
RECENT_ANSWERS, FEWEST_STRAYS = 10, 5


def project_checks(backend: Backend, loops: Loops) -> list[Check]:
    project, checks = loops.project, []
    try:
        for check in _checks(backend, project):
            checks.append(check)
    except DpbdError as error:
        checks.append(Check("project", "failed", f"{error} `dpbd detach {project.id}` stops serving it."))
    else:
        checks += [Check(name, "failed", problem) for name, problem in list(project.problems.items())]
    return [replace(check, project=project.id) for check in checks]


def _checks(backend: Backend, project: Project) -> Iterator[Check]:
    details = project_details(project.studio, project.record.own, *SETTINGS)
    yield attempt("config", lambda: _config(project, details["label_config"]))
    if project.record.polling_reason:
        yield _polling(project)
    else:
        yield attempt("backend", lambda: _calls_us(project))
        yield attempt("webhook", lambda: _webhook(project, backend.secret))
    if project.record.claims_queue:
        yield Check(
            "sampling", "warning", f"It is set once a first model is ready. See `dpbd status {project.id}`."
        )
    else:
        yield attempt("sampling", lambda: _sampling(project, details))
        yield attempt("model version", lambda: _model_version(project, details))
    yield _stream(project)


def _reconnect(project: Project, url: str | None = None) -> str:
    return f"`dpbd configure {project.id} --backend-url {url or project.record.backend_url}`"


def _fault(project: Project, found: str) -> DpbdError:
    return DpbdError(f"{found} Run {_reconnect(project)}.")


def _config(project: Project, config: str) -> str:
    layout = read_layout(config, project.record.prefix, project.record.label_control)
    if not is_wrapped(config):
        raise _fault(
            project, "The labelling config has lost our controls, so nobody can highlight or judge rules."
        )
    if layout.required:
        raise DpbdError(
            f"The control {layout.required[0]!r} is required, so nobody can submit a screen of rules. "
            'Remove required="true".'
        )
    return f"It has our controls and {len(layout.classes)} classes."


def _polling(project: Project) -> Check:
    reason = project.record.polling_reason or ""
    if connection.REFUSES_PRIVATE in reason:
        return Check(
            "webhook",
            "ok",
            f"{reason} So dpbd polls, and a review comes a task or two later. For webhooks, let Label Studio "
            f"call that address, as docs/deployment.md describes, then run {_reconnect(project)}.",
        )
    return Check("webhook", "warning", f"{reason} So dpbd polls. {_address_advice(project)}")


def _address_advice(project: Project) -> str:
    docker = (
        "If Label Studio runs in Docker, localhost is its own container; try http://host.docker.internal:9090. "
        * is_loopback(project.record.backend_url)
    )
    return f"{docker}Serve with --host 0.0.0.0, and give an address that it can reach: {_reconnect(project, 'URL')}."


def _calls_us(project: Project) -> str:
    url = project.record.backend_url
    # Label Studio calls each backend's /health and /setup before it lists them.
    found = connection.our_backends(project.studio, project.id, url)
    if not found:
        raise _fault(project, "dpbd is no longer among the project's ML backends.")
    if found[0]["state"] == "DI":
        raise DpbdError(f"Label Studio cannot reach dpbd at {url}. {_address_advice(project)}")
    if found[0]["state"] == "ER":
        raise _fault(
            project, f"Label Studio is refused at {url}, as happens with a 401 after the secret changes."
        )
    return f"Label Studio reaches dpbd at {url}."


def _webhook(project: Project, secret: str) -> str:
    hooks = connection.our_webhooks(project.studio, project.id, project.record.backend_url)
    hook = next((hook for hook in hooks if hook["is_active"]), None)
    if hook is None:
        raise _fault(project, "Our webhook was deleted or turned off, so reviews come late.")
    if hook["headers"].get("Authorization") != f"Bearer {secret}":
        raise _fault(
            project, "Our webhook lacks the server's secret, so its calls get a 401 and reviews come late."
        )
    if not hook["send_payload"] or not (
        hook["send_for_all_actions"] or set(connection.EVENTS) <= set(hook["actions"])
    ):
        raise _fault(project, "Our webhook no longer sends every event with its payload.")
    return "It is on, and carries the secret."


def _sampling(project: Project, details: Json) -> str:
    if details["sampling"] != UNCERTAINTY_SAMPLING:
        raise _fault(project, f"It is {details['sampling']!r}, so the stream ignores our order.")
    return f"{UNCERTAINTY_SAMPLING}."


def _model_version(project: Project, details: Json) -> str:
    if MODEL_VERSION not in prediction_versions(project.studio, project.id):
        raise _fault(
            project, f"The predictions {MODEL_VERSION!r} were deleted, so the queue has gone random."
        )
    if not details["show_collab_predictions"]:
        raise _fault(project, "'Use predictions to prelabel tasks' is off, so the queue has gone random.")
    if details["model_version"] != MODEL_VERSION:
        raise _fault(
            project,
            f"It is {details['model_version']!r}, not {MODEL_VERSION!r}, so the queue has gone random.",
        )
    return f"{MODEL_VERSION!r} orders the stream."


def _stream(project: Project) -> Check:
    """Which button people press is kept in their browsers, so it shows only in the tasks that they get."""
    queued = project.ledger.rows(
        """SELECT EXISTS (SELECT 1 FROM queue q WHERE q.project = ?1 AND q.task = a.task) FROM annotations a
           WHERE project = ?1 AND side = 'own' AND helper IS NULL AND NOT retracted AND created_at > ?2
               AND seconds IS NOT NULL -- a script's annotations are not timed
           ORDER BY created_at DESC LIMIT ?3""",
        project.record.connected_at,
        RECENT_ANSWERS,
    )
    advice = "Ask people to start from Label All Tasks, in a tab with no filter."
    if (strays := sum(not row[0] for row in queued)) >= FEWEST_STRAYS:
        found = f"{strays} of the last {len(queued)} documents annotated were not from our queue"
        return Check("stream", "warning", f"{found}, as happens with Label Tasks As Displayed. {advice}")
    views = project.studio.call("GET", "/api/dm/views/", project=project.id)
    if ordered := [view["data"].get("title", "Default") for view in views if view["data"].get("ordering")]:
        found = f"The tab {ordered[0]!r} is sorted, so Label Tasks As Displayed there would ignore our queue."
        return Check("stream", "warning", f"{found} {advice}")
    return Check("stream", "ok", "Nothing suggests that people bypass the queue.")
