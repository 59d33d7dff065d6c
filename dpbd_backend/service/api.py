"""The routes behind the command line and the Python client."""

from __future__ import annotations

import tempfile
from dataclasses import asdict
from functools import partial
from pathlib import Path

from flask import Blueprint, Response, request
from pydantic import BaseModel

from dpbd_backend.service import attaching, creating, detaching, doctor, export
from dpbd_backend.service.backend import Backend
from dpbd_backend.service.editing import edit
from dpbd_backend.service.edits import Change
from dpbd_backend.service.protocol import json_object
from dpbd_backend.service.rule_export import snorkel_module
from dpbd_backend.service.status import status, summary
from dpbd_backend.service.write_back import write_predictions


class Batch(BaseModel):
    documents: list[creating.NewDocument]


class EditRequest(BaseModel):
    author: str
    changes: list[Change]


def api_routes(backend: Backend) -> Blueprint:
    routes = Blueprint("api", __name__, url_prefix="/api")
    link = backend.settings.studio_link
    brief = partial(summary, studio_link=link)

    @routes.get("/projects")
    def projects() -> dict:
        return {"studio_url": backend.studio.url, "projects": [brief(loops) for loops in backend.loops]}

    @routes.post("/projects")
    def begin() -> dict:
        return brief(creating.begin(backend, creating.NewProject(**json_object())))

    @routes.post("/projects/<int:project>/documents")
    def add_documents(project: int) -> dict:
        creating.add_documents(backend.find(project), Batch(**json_object()).documents)
        return {}

    @routes.post("/projects/<int:project>/finish")
    def finish(project: int) -> dict:
        creating.finish(backend, loops := backend.find(project))
        return brief(loops)

    @routes.post("/projects/<int:project>/reconnect")
    def reconnect(project: int) -> dict:
        creating.reconnect(
            backend, loops := backend.find(project), creating.Method(**json_object()).backend_url
        )
        return brief(loops)

    @routes.delete("/projects/<int:project>")
    def abandon(project: int) -> dict:
        creating.abandon(backend, backend.find(project))
        return {}

    @routes.post("/attach/plan")
    def plan_attachment() -> dict:
        return attaching.plan(backend, attaching.Attachment(**json_object())).model_dump()

    @routes.post("/attach")
    def attach() -> dict:
        return brief(attaching.attach(backend, attaching.Attachment(**json_object())))

    @routes.post("/projects/<int:project>/detach")
    def detach(project: int) -> dict:
        return {"notes": detaching.detach(backend.find(project))}

    @routes.get("/doctor")
    def checks() -> dict:
        return {"checks": [asdict(check) for check in doctor.server_checks(backend)]}

    @routes.get("/projects/<int:project>")
    def project_status(project: int) -> dict:
        return (summary if "brief" in request.args else status)(backend.find(project), link)

    @routes.post("/projects/<int:project>/sync")
    def sync(project: int) -> dict:
        (loops := backend.find(project)).catch_up()
        return brief(loops)

    @routes.post("/projects/<int:project>/options")
    def set_options(project: int) -> dict:
        served = backend.find(project).project
        options = creating.checked_options(
            served.record.options | json_object(), served.record.layout.classes
        )
        if options != served.record.options:
            served.ledger.update(options=options)
            served.ledger.bump()
            served.changed.set()
        return options

    @routes.get("/projects/<int:project>/rules")
    def rules(project: int) -> dict:
        view = backend.find(project).project.view()
        listed = [
            {
                "rule": str(rule),
                "on": standing.accepted,
                "origin": standing.origin,
                "matches": len(view.bench.matcher.documents(rule.condition)),
            }
            for rule, standing in view.replay.evidence.standings().items()
        ]
        return {"rules": listed, "concepts": view.replay.evidence.concepts}

    @routes.get("/projects/<int:project>/snorkel")
    def snorkel(project: int) -> dict:
        return {"module": snorkel_module(backend.find(project).project.view())}

    @routes.post("/projects/<int:project>/edits")
    def add_edit(project: int) -> dict:
        wanted = EditRequest(**json_object())
        return {"changed": edit(backend.find(project).project, wanted.author, wanted.changes)}

    @routes.get("/projects/<int:project>/labels")
    def labels(project: int) -> Response:
        table = export.labels_table(backend.find(project).project, request.args.get("threshold", 0.0, float))
        return Response(export.as_parquet(table), mimetype="application/vnd.apache.parquet")

    @routes.post("/projects/<int:project>/predictions")
    def predictions(project: int) -> dict:
        return write_predictions(backend.find(project).project, request.args.get("threshold", 0.0, float))

    @routes.get("/projects/<int:project>/model")
    def model(project: int) -> Response:
        return Response(export.model_archive(backend.find(project).project), mimetype="application/zip")

    @routes.get("/backup")
    def backup() -> Response:
        with tempfile.TemporaryDirectory(dir=backend.data_dir) as folder:
            backend.store.back_up(copy := Path(folder, "store.sqlite"))
            return Response(copy.read_bytes(), mimetype="application/vnd.sqlite3")

    return routes
