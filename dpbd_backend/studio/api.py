"""The calls that we make to one Label Studio server."""

from __future__ import annotations

import json
import threading
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass
from datetime import datetime
from email.utils import parsedate_to_datetime
from functools import cached_property
from typing import Any

import httpx

from dpbd_backend.errors import DpbdError

Json = dict[str, Any]
PAGE_SIZE = 2_000
FULL_PAGE_SIZE = 200
QUOTING_PATHS = ("/import", "/api/tasks/")
CONFIRMED_DELETIONS = 5
TASK_FIELDS = "id,data,updated_at,total_annotations,cancelled_annotations"


class StudioError(DpbdError):
    """Label Studio could not be reached (no `status`) or refused a call."""

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status


@dataclass(frozen=True)
class Totals:
    tasks: int
    annotations: int  # skips aside


def where(column: str, operator: str, value: int | datetime) -> Json:
    """A Data Manager filter."""
    if isinstance(value, datetime):
        kind, given = "Datetime", value.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
    else:
        kind, given = "Number", str(value)
    return {"filter": f"filter:tasks:{column}", "operator": operator, "type": kind, "value": given}


class Studio:
    """The SDK signs each call, as it knows both kinds of token.

    The calls themselves are plain HTTP: the SDK's would repeat a failed import, and so could
    double it, and would build a model for each of 100,000 tasks.
    """

    def __init__(self, url: str, api_key: str) -> None:
        self.url = url.rstrip("/")
        self._api_key = api_key
        self._http = httpx.Client(base_url=self.url, timeout=httpx.Timeout(120, connect=5))
        # One write at a time. On SQLite, imports that overlap can be given the same task ids,
        # and an import that meets another write sleeps for three seconds.
        self._writing = threading.Lock()
        # Projects where nobody is at work take turns to poll, so that many cost no more than one.
        self.idle_turn = threading.Lock()

    def close(self) -> None:
        self._http.close()

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        with nullcontext() if method == "GET" else self._writing:
            return _decoded(self._send(method, path, body, query))

    def clock(self) -> datetime:
        return parsedate_to_datetime(self._send("GET", "/health", None, {}).headers["date"])

    def project(self, project: int, *fields: str) -> Json:
        """Naming the fields spares Label Studio from counting everything in the project."""
        query = {"include": ",".join(("id", "created_at", *fields))} if fields else {}
        return self.call("GET", f"/api/projects/{project}/", **query)

    def update_project(self, project: int, **settings: Any) -> Json:
        return self.call("PATCH", f"/api/projects/{project}/", settings)

    def import_tasks(self, project: int, tasks: Sequence[Json]) -> list[int]:
        answer = self.call("POST", f"/api/projects/{project}/import", tasks, return_task_ids="true")
        if len(answer.get("task_ids", ())) != len(tasks):
            raise StudioError(f"Label Studio did not confirm the import of {len(tasks)} tasks. See its log.")
        return answer["task_ids"]

    def add_task(self, project: int, data: Json) -> int:
        """Not an import: on SQLite, one that meets an annotator's write sleeps, and then drops its predictions."""
        return self.call("POST", "/api/tasks/", {"project": project, "data": data})["id"]

    def totals(self, project: int, *filters: Json) -> Totals:
        page = _checked(_decoded(self._page(project, filters, include="id", page_size=1)))
        return Totals(page["total"], page["total_annotations"])

    def tasks(
        self, project: int, *filters: Json, include: str = TASK_FIELDS
    ) -> Iterator[tuple[list[Json], datetime]]:
        """Pages of tasks without their annotations, each with the time of Label Studio's answer.

        Paging is by id, so that a task deleted meanwhile cannot make us miss another.
        """
        last = 0
        while True:
            after = (*filters, where("id", "greater", last))
            response = self._page(project, after, include=include, page_size=PAGE_SIZE)
            page = _checked(_decoded(response))
            yield page["tasks"], parsedate_to_datetime(response.headers["date"])
            if len(page["tasks"]) >= page["total"]:
                return
            last = page["tasks"][-1]["id"]

    def annotated_tasks(self, project: int) -> Iterator[list[Json]]:
        """Pages of the tasks that have annotations, whatever their counts say, each with its `annotators`."""
        annotated = where("annotations_ids", "greater", 0)
        for page, _ in self.tasks(project, annotated, include=f"{TASK_FIELDS},annotators"):
            yield list({task["id"]: task for task in page}.values())  # the join can repeat a task

    def whole_tasks(self, project: int, ids: Sequence[int]) -> list[Json]:
        """Those of these tasks that exist, with their annotations and predictions."""
        found: list[Json] = []
        waiting = sorted(ids)
        while waiting:
            asked = waiting[:FULL_PAGE_SIZE]
            page = _checked(_decoded(self._page(project, (), asked, fields="all", page_size=len(asked))))
            found += page["tasks"]
            # A server may cap the size of a page.
            done = asked[-1] if len(page["tasks"]) >= page["total"] else page["tasks"][-1]["id"]
            waiting = [task for task in waiting if task > done]
        return found

    def absent(self, project: int, ids: Sequence[int]) -> list[int]:
        """Those of these tasks that Label Studio says it does not have."""
        gone: list[int] = []
        for start in range(0, len(ids), FULL_PAGE_SIZE):
            asked = ids[start : start + FULL_PAGE_SIZE]
            if _checked(_decoded(self._page(project, (), asked, include="id", page_size=1)))["total"] == 0:
                gone += asked
        # An empty listing alone is not believed: some of them must be missing by a second route too.
        for task in gone[:: len(gone) // CONFIRMED_DELETIONS + 1]:
            if self._project_of(task) == project:
                raise StudioError("Label Studio left a task out of its listing. It will be asked again.")
        return gone

    def _project_of(self, task: int) -> int | None:
        try:
            return self.call("GET", f"/api/tasks/{task}/", resolve_uri="false")["project"]
        except StudioError as error:
            if error.status != httpx.codes.NOT_FOUND:
                raise
        return None

    def delete_tasks(self, project: int, ids: Sequence[int]) -> None:
        # In small batches, since a long deletion locks the database and fails annotators' submits.
        for start in range(0, len(ids), FULL_PAGE_SIZE):
            selection = {
                "selectedItems": {"all": False, "included": list(ids[start : start + FULL_PAGE_SIZE])}
            }
            self.call("POST", "/api/dm/actions/", selection, id="delete_tasks", project=project)

    def _page(
        self, project: int, filters: Sequence[Json], ids: Sequence[int] = (), **query: Any
    ) -> httpx.Response:
        selection: Json = {"filters": {"conjunction": "and", "items": list(filters)}}
        if ids:
            selection["selectedItems"] = {"all": False, "included": list(ids)}
        # Without `review`, listing tasks can make Label Studio ask another backend for predictions.
        query |= {
            "review": "true",
            "project": project,
            "resolve_uri": "false",
            "query": json.dumps(selection),
        }
        return self._send("GET", "/api/tasks/", None, query)

    @cached_property
    def _signer(self) -> Any:
        from label_studio_sdk import LabelStudio  # takes two seconds to import

        return LabelStudio(
            base_url=f"{self.url}/", api_key=self._api_key, httpx_client=self._http
        )._client_wrapper

    def _send(self, method: str, path: str, body: Any, query: Json) -> httpx.Response:
        from label_studio_sdk.core.api_error import ApiError

        content = None if body is None else json.dumps(body)
        try:
            # An access token can lapse on its way. A refused call did nothing, so it is safe to repeat.
            for _ in range(2):
                headers = self._signer.get_headers() | {"Content-Type": "application/json"}
                response = self._http.request(method, path, params=query, content=content, headers=headers)
                if response.status_code != httpx.codes.UNAUTHORIZED:
                    break
        except ApiError as error:
            raise _refusal(error.status_code or httpx.codes.UNAUTHORIZED, "the token exchange", "") from None
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise StudioError(
                f"Label Studio does not answer at {self.url} ({error}). Start it, or correct LABEL_STUDIO_URL."
            ) from None
        if not response.is_success:
            raise _refusal(response.status_code, f"{method} {path}", _reason(response))
        return response


def _refusal(status: int, call: str, reason: str) -> StudioError:
    if status == httpx.codes.UNAUTHORIZED:
        return StudioError(
            "Label Studio refused the token (401). Put a personal access token from its Account & Settings "
            "page in LABEL_STUDIO_API_KEY; legacy tokens work only where they are turned on.",
            status,
        )
    return StudioError(f"Label Studio answered {status} to {call}: {reason or 'see its log'}", status)


def _reason(response: httpx.Response) -> str:
    if response.is_redirect:
        return f"it redirects to {response.headers.get('location')}. Correct LABEL_STUDIO_URL"
    # Errors about tasks quote their text, which must stay out of our log.
    if "json" not in response.headers.get("content-type", "") or response.url.path.endswith(QUOTING_PATHS):
        return ""
    answer = response.json()
    return str(
        answer.get("validation_errors") or answer.get("detail") if isinstance(answer, dict) else answer
    )[:400]


def _decoded(response: httpx.Response) -> Any:
    try:
        return response.json() if response.content else None
    except ValueError:
        raise StudioError(
            f"{response.url.host} did not answer as Label Studio does. Check LABEL_STUDIO_URL."
        ) from None


def _checked(page: Any) -> Json:
    """A page that is cut short must never read as "these tasks are gone"."""
    whole = isinstance(page, dict) and {"tasks", "total", "total_annotations"} <= page.keys()
    if not whole or (page["total"] and not page["tasks"]):
        raise StudioError("Label Studio sent an incomplete page of tasks. It will be asked again.")
    return page
