"""Looks at an existing project for what our helper tasks and predictions would disturb."""

from __future__ import annotations

import re

import httpx

from dpbd_backend.errors import DpbdError
from dpbd_backend.studio.api import Json, Studio, StudioError
from dpbd_backend.studio.connection import BACKEND_TITLE
from dpbd_backend.studio.layout import Layout
from dpbd_backend.studio.queue import LABELS_VERSION, MODEL_VERSION

OLDEST_RELEASE = (1, 22)  # the first with the Markdown tag, which our screens need


def supported_release(studio: Studio) -> str:
    """Label Studio's release, once it is sure to be one that can show our screens."""
    about = studio.call("GET", "/api/version")
    # Enterprise has numbers of its own, and names the open-source release inside it.
    release = str(about.get("label-studio-os-package", {}).get("version") or about.get("release"))
    numbers = tuple(map(int, re.findall(r"\d+", release)[:2]))
    if numbers and numbers < OLDEST_RELEASE:
        raise DpbdError(
            f"Label Studio at {studio.url} is release {release}, which cannot show dpbd's screens. "
            f"Upgrade it to {'.'.join(map(str, OLDEST_RELEASE))} or later."
        )
    return release


def prediction_versions(studio: Studio, project: int) -> list[str]:
    found = studio.call("GET", f"/api/projects/{project}/model-versions/", extended="true")["static"]
    return [version["model_version"] or "" for version in found]


def find_project(studio: Studio, project: int) -> Json:
    try:
        return studio.project(project)
    except StudioError as error:
        if error.status != httpx.codes.NOT_FOUND:
            raise
    raise DpbdError(
        f"Label Studio at {studio.url} has no project {project} for this token. "
        "A project's id is the number after /projects/ in its address."
    )


def entanglements(studio: Studio, details: Json, layout: Layout) -> list[str]:
    """Reasons to leave a project untouched, and work in a companion."""
    project = details["id"]
    # Asked this way, since listing the backends would make Label Studio call each of them.
    live = {"extended": "true", "include_live_models": "true"}
    backends = studio.call("GET", f"/api/projects/{project}/model-versions/", **live)["live"] or []
    ours = {f"{backend['url']}/webhook" for backend in backends if backend["title"] == BACKEND_TITLE}
    # An organisation's webhooks hear of every project, a companion too, so they are no reason.
    hooks = [
        hook for hook in studio.call("GET", "/api/webhooks/", project=project) if hook["project"] == project
    ]
    found = {
        "it has other predictions, and Label Studio shows one version at a time": any(
            not version.startswith((MODEL_VERSION, LABELS_VERSION))
            for version in prediction_versions(studio, project)
        ),
        "it has another ML backend": any(backend["title"] != BACKEND_TITLE for backend in backends),
        "its webhooks would hear of our helper tasks": any(hook["url"] not in ours for hook in hooks),
        "its export storage would receive our helper tasks": studio.call(
            "GET", "/api/storages/export", project=project
        ),
        "each of its tasks is annotated more than once": details["maximum_annotations"] > 1,
        "it has required controls, which a screen of rules could not satisfy": layout.required,
    }
    return [reason for reason, holds in found.items() if holds]
