"""Sets up a new project: `begin`, `add_documents` in batches, then `finish`."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import asdict, fields
from typing import Any

from pydantic import BaseModel

from dpbd_backend.corpus import Tokeniser
from dpbd_backend.corpus.encoder import Encoder
from dpbd_backend.errors import DpbdError
from dpbd_backend.files import MAX_DOCUMENT_CHARACTERS
from dpbd_backend.learning.options import Options
from dpbd_backend.service.backend import Backend
from dpbd_backend.service.follower import project_details
from dpbd_backend.service.ledger import draw_of
from dpbd_backend.service.loops import Loops
from dpbd_backend.service.record import Followed, Record
from dpbd_backend.service.splits import evaluation_share
from dpbd_backend.service.store import timestamp
from dpbd_backend.studio import connection
from dpbd_backend.studio.config import classification_config, is_wrapped, wrapped
from dpbd_backend.studio.inspection import prediction_versions, supported_release
from dpbd_backend.studio.layout import OUR_PREFIX, read_layout
from dpbd_backend.studio.queue import MODEL_VERSION
from dpbd_backend.studio.templates import render

SHORTEST_TITLE, LONGEST_TITLE = 3, 50  # Label Studio's limits
USUAL_DOCUMENTS = 5_000  # assumed of a project that is still empty, so that later tasks get an audit sample
UNFINISHED = """project = ?1 AND task NOT IN (
    SELECT task FROM annotations WHERE project = ?1 AND side = 'own' AND NOT retracted AND NOT skipped)"""


class Method(BaseModel):
    """What a project is set up with, whether it is new or attached."""

    backend_url: str
    language: str = "en"
    options: dict[str, Any] = {}


class NewProject(Method):
    title: str
    classes: list[str]


class NewDocument(BaseModel):
    text: str
    id: str | None = None
    gold: str | None = None
    fields: dict[str, Any] = {}


def begin(backend: Backend, request: NewProject) -> Loops:
    inner = classification_config(request.classes, Tokeniser.of(request.language).spaced)
    config, method = wrapped(inner, read_layout(inner)), checked_method(backend, request, request.classes)
    details = new_studio_project(backend, request.title, config, instructions(backend, method["backend_url"]))
    own = Followed(id=details["id"], created_at=details["created_at"])
    known = {"title": details["title"], "guide": details["expert_instruction"]}
    return backend.add(Record(own=own, config=config, **known, **method))


def add_documents(loops: Loops, documents: Sequence[NewDocument]) -> None:
    """Gold labels stay with us, so that annotators never see them."""
    project, layout = loops.project, loops.project.record.layout
    if layout.prefix or project.record.source:
        raise DpbdError("This project was attached, so add its tasks through Label Studio's own import.")
    for number, document in enumerate(documents, 1):
        if len(document.text) > MAX_DOCUMENT_CHARACTERS:
            raise DpbdError(
                f"Document {number} is over {MAX_DOCUMENT_CHARACTERS:,} characters. Split or shorten it."
            )
        if document.gold not in (None, *layout.classes):
            raise DpbdError(f"Document {number} has the gold label {document.gold!r}, which is not a class.")
    tasks = [{"data": _task_data(document)} for document in documents]
    gold = [
        (project.ledger.key, draw_of(document.text), document.gold) for document in documents if document.gold
    ]
    project.ledger.store.write_each("INSERT OR IGNORE INTO gold VALUES (?, ?, ?)", gold)
    if tasks:
        with loops.sync.lock:
            ids = project.studio.import_tasks(project.id, tasks)
            project.ledger.put_tasks([task | {"id": number} for task, number in zip(tasks, ids, strict=True)])
            if project.record.evaluation_share is None:
                loops.sync.own.skip_to_now()


def finish(backend: Backend, loops: Loops) -> None:
    """Reserve the evaluation rows, connect to Label Studio, and let training start."""
    project, ledger, record = loops.project, loops.project.ledger, loops.project.record
    loops.sync.poll(thorough=True)
    changes: dict[str, Any] = {
        "polling_reason": connection.connect(backend.studio, project.id, record.backend_url, backend.secret),
        "views": record.views or connection.add_views(backend.studio, project.id, record.layout.candidates),
        "connected_at": timestamp(),
    }
    if record.evaluation_share is None:
        gold = ledger.value("SELECT count(*) FROM gold WHERE project = ?")
        changes["evaluation_share"] = evaluation_share(ledger.document_count or USUAL_DOCUMENTS, gold)
    ledger.update(**changes)
    ledger.bump()
    project.changed.set()


def reconnect(backend: Backend, loops: Loops, backend_url: str) -> None:
    project = loops.project
    if not project.record.active:
        raise DpbdError(f"Project {project.id} is detached. Run `dpbd attach {project.id}`.")
    backend_url = _checked_url(backend_url)
    config = project_details(backend.studio, project.record.own, "label_config")["label_config"]
    if not is_wrapped(config):
        layout = read_layout(config, project.record.prefix, project.record.label_control)
        backend.studio.update_project(project.id, label_config=wrapped(config, layout))
    connection.disconnect(backend.studio, project.id, project.record.backend_url)
    reclaim_queue(loops, backend_url=backend_url)
    finish(backend, loops)


def reclaim_queue(loops: Loops, **changes: Any) -> None:
    """Have the next model write the queue and the sampling again, as people may have changed either."""
    project = loops.project
    with loops.writing:
        if MODEL_VERSION not in prediction_versions(project.studio, project.id):
            project.ledger.write(f"DELETE FROM queue WHERE {UNFINISHED}")
        project.ledger.write("UPDATE queue SET result = '' WHERE project = ?")
        project.ledger.update(claims_queue=True, **changes)


def abandon(backend: Backend, loops: Loops) -> None:
    """Remove a project whose `create` failed half way, so that nothing half made is left."""
    record = loops.project.record
    if record.evaluation_share is not None or record.prefix or record.settings_before:
        raise DpbdError(f"Project {loops.project.id} is in use. Detach it, or delete it in Label Studio.")
    backend.drop(loops)
    backend.studio.call("DELETE", f"/api/projects/{loops.project.id}/")


def checked_method(backend: Backend, method: Method, classes: Sequence[str]) -> dict[str, Any]:
    url = _checked_url(method.backend_url)
    supported_release(backend.studio)
    Tokeniser.of(method.language)
    encoder = {"encoder": backend.settings.encoder} if backend.settings.encoder else {}
    return {
        "backend_url": url,
        "language": method.language,
        "options": checked_options(encoder | method.options, classes),
    }


def checked_options(options: dict[str, Any], classes: Sequence[str]) -> dict[str, Any]:
    known = [field.name for field in fields(Options)]
    if unknown := options.keys() - known:
        raise DpbdError(f"There is no option {min(unknown)!r}. Use: {', '.join(known)}.")
    checked = Options(**options)
    if unknown := checked.descriptions.keys() - classes:
        raise DpbdError(f"There is a description for {min(unknown)!r}, which is not one of the classes.")
    if checked.encoder not in ("default", "none"):
        for network in Encoder(checked.encoder).networks:
            network.languages()  # a misspelt name is refused here, before it can stop training
    return asdict(checked)


def new_studio_project(backend: Backend, title: str, config: str, guide: str) -> dict[str, Any]:
    project = {
        "title": title.strip()[:LONGEST_TITLE].ljust(SHORTEST_TITLE, "_"),
        "label_config": config,
        "expert_instruction": guide,
    }
    return backend.studio.call("POST", "/api/projects/", project)


def instructions(backend: Backend, backend_url: str) -> str:
    return render("instructions.html", dashboard=backend.settings.public_url or backend_url)


def _checked_url(url: str) -> str:
    if not url.startswith(("http://", "https://")):
        raise DpbdError(
            f"The backend URL {url!r} must start with http:// or https://, as in http://localhost:9090."
        )
    return url.rstrip("/")


def _task_data(document: NewDocument) -> dict[str, Any]:
    def free(name: str) -> str:
        taken = (
            name in ("text", "candidates") or name.startswith(OUR_PREFIX) or (name == "id" and document.id)
        )
        return f"field_{name}" if taken else name

    identified = {} if document.id is None else {"id": document.id}
    return {
        "text": document.text,
        **identified,
        **{free(name): value for name, value in document.fields.items()},
    }
