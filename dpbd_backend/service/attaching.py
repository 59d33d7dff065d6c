"""Serves a project that already exists, in place or through a companion."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from dpbd_backend.errors import DpbdError
from dpbd_backend.service import creating
from dpbd_backend.service.backend import Backend
from dpbd_backend.service.follower import ProjectGoneError, project_details
from dpbd_backend.service.loops import Loops
from dpbd_backend.service.record import Followed, Record
from dpbd_backend.studio.api import Json
from dpbd_backend.studio.config import companion_config, is_wrapped, own_config, prefix_for, wrapped
from dpbd_backend.studio.inspection import entanglements, find_project
from dpbd_backend.studio.layout import Layout, read_layout

RESTORED = ("sampling", "model_version", "show_collab_predictions")
COMPANION_SUFFIX = " (dpbd)"
COMPANION_CHANGES = [
    "Create a companion project, with a copy of each task, for people to annotate in.",
    "Keep reading this project's tasks and annotations. Nothing in it is changed.",
]
RESUMED_COMPANION_CHANGES = ["Serve its earlier companion project again.", COMPANION_CHANGES[1]]
IN_PLACE_CHANGES = [
    "Wrap the labelling config in controls for highlights and rules; your own controls stay as they are.",
    "Set uncertainty sampling, and show predictions of the version 'dpbd queue', which order the stream.",
    "Add helper tasks that ask about rules, and a Data Manager tab that hides them.",
    "Add our guide to the instructions, and connect dpbd as an ML backend with its webhook.",
]


class Attachment(creating.Method):
    project: int
    created_at: str | None = None  # as the caller's own Label Studio client sees it
    control: str | None = None  # the Choices tag that holds the class, if there are several
    companion: bool | None = None  # by default, whichever is safe
    take_over: bool = False  # from a data folder that is lost


class Plan(BaseModel):
    title: str
    classes: list[str]
    companion: bool
    reasons: list[str]  # why working in place would disturb the project
    changes: list[str]


def plan(backend: Backend, request: Attachment) -> Plan:
    """What `attach` would do. Nothing is changed."""
    planned, layout, _ = _plan(backend, request, find_project(backend.studio, request.project))
    creating.checked_method(backend, request, layout.classes)
    return planned


def attach(backend: Backend, request: Attachment) -> Loops:
    studio, theirs = backend.studio, find_project(backend.studio, request.project)
    planned, layout, earlier = _plan(backend, request, theirs)
    if earlier:
        request = _resumed(request, earlier.project.record)
    record = creating.checked_method(backend, request, layout.classes)
    config = (companion_config if planned.companion else wrapped)(theirs["label_config"], layout)
    if not planned.companion:
        own = theirs
        studio.call("POST", f"/api/projects/{own['id']}/validate/", {"label_config": config})
    elif earlier:
        own = studio.project(earlier.project.id)
    else:
        title = theirs["title"][: creating.LONGEST_TITLE - len(COMPANION_SUFFIX)] + COMPANION_SUFFIX
        own = creating.new_studio_project(backend, title, config, theirs["expert_instruction"] or "")
        record["source"] = _followed(theirs)
    record |= {
        "title": own["title"],
        "config": config,
        "prefix": layout.prefix,
        "label_control": layout.label,
    }
    # In a project that already has our controls, the settings are ours too.
    if not is_wrapped(own["label_config"]):
        record["settings_before"] = {name: own[name] for name in RESTORED}

    # Recorded before anything of theirs is touched, so that `detach` can always undo it.
    loops = earlier or backend.add(Record(own=_followed(own), active=False, **record))
    with loops.sync.lock:
        creating.reclaim_queue(loops, **record)
        ledger = loops.project.ledger
        before = (own["expert_instruction"] or "").replace(ledger.record.guide, "")
        guide = creating.instructions(backend, record["backend_url"])
        stored = studio.update_project(own["id"], label_config=config, expert_instruction=before + guide)
        ledger.update(active=True, guide=stored["expert_instruction"].removeprefix(before))
        loops.project.queued_revision = -1
        creating.finish(backend, loops)
    return loops


def _plan(backend: Backend, request: Attachment, details: Json) -> tuple[Plan, Layout, Loops | None]:
    if request.created_at not in (None, details["created_at"]):
        raise DpbdError(
            f"This dpbd server serves another Label Studio than your SDK client's: {backend.studio.url}."
        )
    number, config, earlier = details["id"], details["label_config"], _earlier(backend, details)
    record = earlier.project.record if earlier else None
    if record and record.active and record.evaluation_share is not None and not record.claims_queue:
        raise DpbdError(f"Project {number} is already attached. See `dpbd status {number}`.")
    if record is None and is_wrapped(config) and not request.take_over:
        raise DpbdError(
            f"Project {number} belongs to a dpbd server with another data folder. "
            "Use that folder or its backup. "
            "If both are lost, give --take-over: labels and highlights are kept, but not the rules."
        )
    if record and request.control not in (None, record.label_control):
        raise DpbdError(
            f"The rules of project {number} are for the control {record.label_control!r}. "
            "To work on another, use another data folder."
        )
    prefix, control = (
        (record.prefix, record.label_control) if record else (prefix_for(config), request.control)
    )
    layout = read_layout(own_config(config), prefix, control)
    reasons = entanglements(backend.studio, details, layout)
    companion = bool(reasons) if request.companion is None else request.companion
    if record:
        companion = _same_way(record, number, companion, request.companion is not None, reasons)
    if layout.required and not companion:
        raise DpbdError(
            f"The control {layout.required[0]!r} is required, so nobody could submit a screen of rules. "
            'Use a companion project, or remove required="true".'
        )
    changes = (RESUMED_COMPANION_CHANGES if record else COMPANION_CHANGES) if companion else IN_PLACE_CHANGES
    found: dict[str, Any] = {"title": details["title"], "classes": layout.classes, "reasons": reasons}
    return Plan(companion=companion, changes=changes, **found), layout, earlier


def _same_way(record: Record, number: int, companion: bool, insisted: bool, reasons: list[str]) -> bool:
    """Whether a project that we knew gets a companion. Its evidence is tied to the way that it was attached."""
    before = record.source is not None and record.source.id == number
    if companion == before or (before and not insisted):
        return before
    now = "" if insisted else f", and now {'; '.join(reasons)}"
    way, flag = ("through a companion", "--companion") if before else ("in place", "--in-place")
    raise DpbdError(
        f"Project {number} was attached {way} before{now}. Give {flag} to go on that way. To change, save its "
        f"rules with `dpbd rules {number} export FILE`, and attach it with another data folder."
    )


def _earlier(backend: Backend, details: Json) -> Loops | None:
    for loops in reversed(backend.loops):
        record = loops.project.record
        known = [(followed.id, followed.created_at) for followed in (record.own, record.source) if followed]
        if (details["id"], details["created_at"]) in known:
            try:
                project_details(backend.studio, record.own)
            except ProjectGoneError:
                continue  # its companion was deleted, so it needs a new one
            return loops
    return None


def _resumed(request: Attachment, record: Record) -> Attachment:
    """The index is in the earlier language, and earlier options stand unless others are given."""
    if request.language not in ("en", record.language):
        raise DpbdError(
            f"This project was indexed as {record.language!r}. For another language, use another data folder."
        )
    return request.model_copy(
        update={"language": record.language, "options": record.options | request.options}
    )


def _followed(details: Json) -> Followed:
    return Followed(id=details["id"], created_at=details["created_at"])
