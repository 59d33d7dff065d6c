"""Registers us with a project as its ML backend, where Label Studio allows that."""

from __future__ import annotations

from collections.abc import Collection

import httpx

from dpbd_backend.studio.api import Json, Studio, StudioError, where
from dpbd_backend.studio.layout import BANNER_KEY, HELPER_KEY, SOURCE_KEY

BACKEND_TITLE = "dpbd"  # must differ from the queue's model version, or each next task would call /predict
REFUSES_PRIVATE = "it refuses private addresses such as"
VIEW_TITLE = "Documents only"
# Label Studio hides these in a tab of its own making, but in ours only if we say so.
NOISY_COLUMNS = (
    "inner_id annotations_results annotations_ids predictions_score predictions_model_versions "
    "predictions_results file_upload storage_filename created_at updated_at updated_by avg_lead_time draft_exists"
)
# Not TASKS_CREATED: our own imports would wait on it, in the middle of an annotator's submit.
EVENTS = ["ANNOTATION_CREATED", "ANNOTATION_UPDATED", "ANNOTATIONS_DELETED", "TASKS_DELETED"]


def connect(studio: Studio, project: int, backend_url: str, secret: str) -> str | None:
    """Returns None if webhooks are on, else why the loop will run by polling alone."""
    disconnect(studio, project, backend_url)
    backend = {"project": project, "url": backend_url, "title": BACKEND_TITLE, "auth_method": "BASIC_AUTH"}
    try:
        studio.call("POST", "/api/ml/", backend | {"basic_auth_user": "dpbd", "basic_auth_pass": secret})
        # Label Studio adds the webhook itself, but would call it without the password.
        changes = {
            "headers": {"Authorization": f"Bearer {secret}"},
            "send_for_all_actions": False,
            "actions": EVENTS,
        }
        if hooks := our_webhooks(studio, project, backend_url):
            studio.call("PATCH", f"/api/webhooks/{hooks[0]['id']}/", changes)
            return None
        cause = "it made no webhook for"
    except StudioError as error:
        if error.status not in (httpx.codes.BAD_REQUEST, httpx.codes.FORBIDDEN):
            raise
        cause = REFUSES_PRIVATE if error.status == httpx.codes.FORBIDDEN else "it cannot reach"
    # A refusal can leave a backend with no webhook behind.
    disconnect(studio, project, backend_url)
    return f"Label Studio will not call dpbd: {cause} {backend_url}."


def disconnect(studio: Studio, project: int, backend_url: str) -> None:
    for backend in our_backends(studio, project, backend_url):
        studio.call("DELETE", f"/api/ml/{backend['id']}")
    for hook in our_webhooks(studio, project, backend_url):
        studio.call("DELETE", f"/api/webhooks/{hook['id']}/")


def our_backends(studio: Studio, project: int, backend_url: str) -> list[Json]:
    backends = studio.call("GET", "/api/ml/", project=project)
    return [
        backend for backend in backends if (backend["url"], backend["title"]) == (backend_url, BACKEND_TITLE)
    ]


def our_webhooks(studio: Studio, project: int, backend_url: str) -> list[Json]:
    hooks = studio.call("GET", "/api/webhooks/", project=project)
    return [hook for hook in hooks if hook["url"] == f"{backend_url}/webhook" and hook["project"] == project]


def add_views(studio: Studio, project: int, candidates: str) -> list[int]:
    """A Data Manager tab without our helper tasks. It is never the first: a tab's filter also filters its stream."""
    tabs: list[Json] = (
        [] if studio.call("GET", "/api/dm/views/", project=project) else [{"title": "Label here"}]
    )
    tabs.append({"title": VIEW_TITLE, "filters": {"conjunction": "and", "items": [_helpers(False)]}})
    ours = [f"data.{key}" for key in (HELPER_KEY, BANNER_KEY, SOURCE_KEY, candidates)]
    hidden = [f"tasks:{name}" for name in (*ours, *NOISY_COLUMNS.split())]
    columns = {"hiddenColumns": {"explore": hidden, "labeling": hidden}}
    return [
        studio.call("POST", "/api/dm/views/", {"project": project, "data": tab | columns})["id"]
        for tab in tabs
    ]


def remove_views(studio: Studio, project: int, views: Collection[int]) -> None:
    for view in studio.call("GET", "/api/dm/views/", project=project):
        if view["id"] in views:
            studio.call("DELETE", f"/api/dm/views/{view['id']}/")


def remove_helper_tasks(studio: Studio, project: int) -> None:
    found = (task for page, _ in studio.tasks(project, _helpers(True)) for task in page)
    # Checked again here, since a filter that Label Studio ignored would list every document.
    studio.delete_tasks(project, [task["id"] for task in found if task["data"].get(HELPER_KEY)])


def _helpers(wanted: bool) -> Json:
    return where(f"data.{HELPER_KEY}", "empty", 1) | {"type": "String", "value": str(not wanted).lower()}


def controls_in_use(studio: Studio, project: int) -> set[str]:
    """The controls that annotations or drafts use, going by the counts that Label Studio checks a config against."""
    summary = studio.call("GET", f"/api/projects/{project}/summary/")
    annotated = {key.split("|")[0] for key in summary["created_annotations"]}
    return annotated | summary["created_labels"].keys() | summary["created_labels_drafts"].keys()
