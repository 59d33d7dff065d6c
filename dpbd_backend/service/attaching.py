"""Serves a project that already exists, in place or through a companion, and lets go of it again."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from dpbd_backend.errors import DpbdError
from dpbd_backend.service import creating
from dpbd_backend.service.backend import Backend
from dpbd_backend.service.follower import project_details
from dpbd_backend.service.ledger import OWN
from dpbd_backend.service.loops import Loops
from dpbd_backend.service.record import Followed, Record
from dpbd_backend.studio import connection
from dpbd_backend.studio.api import Json
from dpbd_backend.studio.config import companion_config, is_wrapped, own_config, unwrapped, wrapped
from dpbd_backend.studio.inspection import entanglements, find_project
from dpbd_backend.studio.layout import OUR_PREFIX, Layout, read_layout
from dpbd_backend.studio.queue import LABELS_VERSION, MODEL_VERSION

RESTORED = ("sampling", "model_version", "show_collab_predictions", "expert_instruction")
# A project that we created has no earlier settings, so it gets those of a new one.
PLAIN = {"sampling": "Sequential sampling", "model_version": "", "expert_instruction": ""}
COMPANION_SUFFIX = " (dpbd)"


class Attachment(creating.Method):
    project: int
    created_at: str | None = None  # as the caller's own Label Studio client sees it
    control: str | None = None  # the Choices tag that holds the class, if there are several
    companion: bool | None = None  # by default, whichever is safe


class Plan(BaseModel):
    title: str
    classes: list[str]
    companion: bool
    reasons: list[str]  # why working in place would disturb the project
    changes: list[str]


def plan(backend: Backend, request: Attachment) -> Plan:
    """What `attach` would do. Nothing is changed."""
    return _plan(backend, request, find_project(backend.studio, request.project))[0]


def attach(backend: Backend, request: Attachment) -> Loops:
    details = find_project(backend.studio, request.project)
    planned, layout, earlier = _plan(backend, request, details)
    method = creating.checked_method(backend, request, layout.classes)
    theirs, studio = Followed(id=details["id"], created_at=details["created_at"]), backend.studio
    record: dict[str, Any] = {"prefix": layout.prefix, "label_control": layout.label, **method}
    if planned.companion:
        config = companion_config(details["label_config"], layout)
        if earlier is None:
            title = details["title"][: creating.LONGEST_TITLE - len(COMPANION_SUFFIX)] + COMPANION_SUFFIX
            details = creating.new_studio_project(backend, title, config, method["backend_url"])
            record |= {"own": Followed(id=details["id"], created_at=details["created_at"]), "source": theirs}
    else:
        config = wrapped(details["label_config"], layout)
        record |= {"own": theirs, "settings_before": {name: details[name] for name in RESTORED}}
    record |= {"title": details["title"], "config": config}
    studio.call("POST", f"/api/projects/{details['id']}/validate/", {"label_config": config})

    # Recorded before anything of theirs is touched, so that `detach` can always undo it.
    loops = earlier or backend.add(Record(**record))
    with loops.sync.lock:
        loops.project.ledger.update(**record | {"active": True, "claims_queue": True})
        loops.project.queued_revision = -1
        guide = details["expert_instruction"] if not planned.companion else ""
        guide = (guide or "") + creating.instructions(backend, method["backend_url"])
        studio.update_project(loops.project.id, label_config=config, expert_instruction=guide)
        creating.finish(backend, loops)
    return loops


def detach(backend: Backend, loops: Loops) -> None:
    """Restore the project. Annotations of documents stay in Label Studio, and every rule stays with us."""
    project, ledger, studio = loops.project, loops.project.ledger, backend.studio
    with loops.sync.lock, loops.writing:
        # A detach that failed half way is simply run again.
        if not project.record.active and not is_wrapped(project.record.config):
            raise DpbdError(f"Project {project.id} is already detached.")
        loops.sync.poll(thorough=True)
        config = project_details(studio, project.record.own, "label_config")["label_config"]
        ledger.update(active=False)
        record = project.record
        connection.disconnect(studio, project.id, record.backend_url)
        connection.remove_views(studio, project.id, record.views)

        helpers = [
            row[0] for row in ledger.rows("SELECT id FROM tasks WHERE project = ? AND helper IS NOT NULL")
        ]
        # Forgotten, not removed, so that the verdicts on them stand.
        studio.delete_tasks(project.id, helpers)
        for task in helpers:
            ledger.forget_task(OWN, task)
        ledger.write("UPDATE helpers SET unsent = NULL WHERE project = ?")

        restored = unwrapped(config, record.layout, connection.controls_in_use(studio, project.id))
        studio.update_project(project.id, label_config=restored, **(record.settings_before or PLAIN))
        ledger.update(config=restored, views=[], polling_reason=None)
        for problem in ("sync", "queue", "source"):
            project.problems.pop(problem, None)


def _plan(backend: Backend, request: Attachment, details: Json) -> tuple[Plan, Layout, Loops | None]:
    if request.created_at not in (None, details["created_at"]):
        raise DpbdError(
            f"This dpbd server serves another Label Studio than your SDK client's: {backend.studio.url}."
        )
    earlier = next((loops for loops in backend.loops if _concerns(loops.project.record, details)), None)
    record = earlier.project.record if earlier else None
    if record and record.active and record.evaluation_share is not None and not record.claims_queue:
        raise DpbdError(f"Project {details['id']} is already attached. See `dpbd status {details['id']}`.")
    if record is None and is_wrapped(details["label_config"]):
        raise DpbdError(
            f"Project {details['id']} belongs to a dpbd server with another data folder. "
            "Use that folder, or detach the project there."
        )
    prefix = record.prefix if record else OUR_PREFIX
    control = request.control or (record.label_control if record else None)
    layout = read_layout(own_config(details["label_config"]), prefix, control)
    ours = {MODEL_VERSION, LABELS_VERSION}
    reasons = entanglements(backend.studio, details, layout, ours, request.backend_url.rstrip("/"))
    companion = bool(reasons) if request.companion is None else request.companion
    if record:
        # Its evidence is tied to the way that it was attached before.
        companion = record.source is not None and record.source.id == details["id"]
    if layout.required and not companion:
        raise DpbdError(
            f"The control {layout.required[0]!r} is required, so nobody could submit a screen of rules. "
            'Use a companion project, or remove required="true".'
        )
    changes = _COMPANION_CHANGES if companion else _IN_PLACE_CHANGES
    planned = Plan(
        title=details["title"],
        classes=list(layout.classes),
        companion=companion,
        reasons=reasons,
        changes=changes,
    )
    return planned, layout, earlier


def _concerns(record: Record, details: Json) -> bool:
    known = [(followed.id, followed.created_at) for followed in (record.own, record.source) if followed]
    return (details["id"], details["created_at"]) in known


_COMPANION_CHANGES = [
    "Create a companion project, with a copy of each task, for people to annotate in.",
    "Keep reading this project's tasks and annotations. Nothing in it is changed.",
]
_IN_PLACE_CHANGES = [
    "Wrap the labelling config in controls for highlights and rules; your own controls stay as they are.",
    "Set uncertainty sampling, and show predictions of the version 'dpbd queue', which order the stream.",
    "Add helper tasks that ask about rules, and a Data Manager tab that hides them.",
    "Add our guide to the instructions, and connect dpbd as an ML backend with its webhook.",
]
