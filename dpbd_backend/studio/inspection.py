"""Looks at an existing project for what our helper tasks and predictions would disturb."""

from __future__ import annotations

from collections.abc import Collection

import httpx

from dpbd_backend.errors import DpbdError
from dpbd_backend.studio.api import Json, Studio, StudioError
from dpbd_backend.studio.layout import Layout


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


def entanglements(
    studio: Studio, details: Json, layout: Layout, our_versions: Collection[str], backend_url: str
) -> list[str]:
    """Reasons to leave a project untouched, and work in a companion."""
    project = details["id"]
    versions = studio.call("GET", f"/api/projects/{project}/model-versions/", extended="true")["static"]
    backends = studio.call("GET", "/api/ml/", project=project)
    # An organisation's webhooks hear of every project, a companion too, so they are no reason.
    hooks = [
        hook for hook in studio.call("GET", "/api/webhooks/", project=project) if hook["project"] == project
    ]
    found = {
        "it has other predictions, and Label Studio shows one version at a time": any(
            version["model_version"] not in our_versions for version in versions
        ),
        "it has another ML backend": any(backend["url"] != backend_url for backend in backends),
        "its webhooks would hear of our helper tasks": any(
            hook["url"] != f"{backend_url}/webhook" for hook in hooks
        ),
        "its export storage would receive our helper tasks": studio.call(
            "GET", "/api/storages/export", project=project
        ),
        "each of its tasks is annotated more than once": details["maximum_annotations"] > 1,
        "it has required controls, which a screen of rules could not satisfy": layout.required,
    }
    return [reason for reason, holds in found.items() if holds]
