"""The five routes that Label Studio calls on an ML backend. None does slow work, or follows an address in a request."""

from __future__ import annotations

import logging
from typing import Any

from flask import Blueprint, request

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.backend import Backend, UnknownProjectError
from dpbd_backend.service.export import class_prediction
from dpbd_backend.service.ledger import OWN
from dpbd_backend.service.loops import Loops
from dpbd_backend.studio.queue import LABELS_VERSION, MODEL_VERSION

log = logging.getLogger("dpbd")


def protocol_routes(backend: Backend) -> Blueprint:
    routes = Blueprint("protocol", __name__)

    def served(project_id: Any) -> Loops | None:
        try:
            loops = backend.find(int(project_id))
        except (UnknownProjectError, TypeError, ValueError, OverflowError):
            return None
        return loops if loops.project.record.active and loops.project.id == int(project_id) else None

    @routes.get("/health")
    def health() -> dict:
        return {"status": "UP"}

    @routes.post("/setup")
    def setup() -> dict:
        return {"model_version": LABELS_VERSION}

    @routes.get("/versions")
    def versions() -> dict:
        return {"versions": [MODEL_VERSION, LABELS_VERSION]}

    @routes.post("/predict")
    def predict() -> dict:
        """The model's class for each task, under a version that leaves the queue alone."""
        body = json_object()
        tasks = body.get("tasks")
        if not isinstance(tasks, list) or not all(isinstance(task, dict) for task in tasks):
            raise DpbdError("The request needs `tasks`, a list of Label Studio tasks.")
        loops = served(str(body.get("project")).partition(".")[0])
        if loops is None or loops.project.corpus is None:
            return {"results": [[] for _ in tasks]}
        ids = [task["id"] if type(task.get("id")) is int else 0 for task in tasks]
        known, view = loops.project.ledger.known(OWN, ids), loops.project.view()
        positions = [known[task]["position"] if task in known else None for task in ids]
        found = [
            None if index is None else class_prediction(loops.project, view, index) for index in positions
        ]
        return {"results": [prediction or [] for prediction in found]}

    @routes.post("/webhook")
    def webhook() -> dict:
        event = json_object()
        project = event["project"] if isinstance(event.get("project"), dict) else {}
        loops = served(project.get("id"))
        if loops and project.get("created_at") in (None, loops.project.record.own.created_at):
            try:
                loops.sync.hear(event)
            except DpbdError as error:
                # Label Studio would not call again anyway; the next poll catches up.
                log.warning("Project %s: %s", loops.project.id, error)
        return {"status": "ok"}

    return routes


def json_object() -> dict[str, Any]:
    body = request.get_json(force=True, silent=True)
    if not isinstance(body, dict):
        raise DpbdError("The request's body must be a JSON object.")
    return body
