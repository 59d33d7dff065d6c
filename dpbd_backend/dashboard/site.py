"""The map of the dashboard, and what all its pages share."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import Any

from flask import Blueprint, g, render_template, request
from flask.typing import ResponseReturnValue

from dpbd_backend.dashboard import (
    access,
    concepts,
    documents,
    downloads,
    editor,
    history,
    overview,
    rules,
    team,
)
from dpbd_backend.dashboard.formats import FILTERS
from dpbd_backend.dashboard.page import Page, address, this_page
from dpbd_backend.service.app import explained
from dpbd_backend.service.backend import Backend
from dpbd_backend.service.project import NotReadyError

Handler = Callable[..., ResponseReturnValue]
PAGES: dict[str, Handler] = {
    "": overview.overview,
    "pulse": overview.pulse,
    "rules": rules.rules,
    "rule": rules.rule,
    "editor": editor.editor,
    "editor/preview": editor.preview,
    "concepts": concepts.concepts,
    "concept": concepts.concept,
    "concept/preview": concepts.entry_preview,
    "concept/suggestions": concepts.suggestions,
    "documents": documents.documents,
    "documents/<int:index>": documents.document,
    "history": history.history,
    "team": team.team,
    "downloads": downloads.downloads,
    "downloads/labels": downloads.labels_file,
    "downloads/rules": downloads.rules_file,
    "downloads/model": downloads.model_file,
}
ACTIONS: dict[str, Handler] = {
    "rule/switch": rules.switch,
    "rule/class": rules.change_class,
    "editor": editor.save,
    "concepts": concepts.create,
    "concept/add": concepts.add_entry,
    "concept/entry": concepts.change_entry,
    "concept/rename": concepts.rename,
    "concept/delete": concepts.delete,
    "history/undo": history.undo,
}


def dashboard(backend: Backend) -> Blueprint:
    site = Blueprint("dashboard", __name__, template_folder="templates", static_folder="static")
    access.protect(site, backend)

    def serve(handler: Handler, project: int, **arguments: Any) -> ResponseReturnValue:
        g.page = Page(backend.find(project), backend.settings.studio_link)
        return handler(g.page, **arguments)

    for method, handlers in (("GET", PAGES), ("POST", ACTIONS)):
        for path, handler in handlers.items():
            view = partial(serve, handler)
            site.add_url_rule(f"/projects/<int:project>/{path}", handler.__name__, view, methods=[method])
    for name, function in FILTERS.items():
        site.add_app_template_filter(function, name)

    @site.context_processor
    def shared() -> dict[str, Any]:
        return {"page": g.get("page")}

    site.add_app_template_global(address)
    site.add_app_template_global(this_page)

    @site.errorhandler(Exception)
    def explain(error: Exception) -> ResponseReturnValue:
        message, status = explained(error)
        waiting = isinstance(error, NotReadyError) and request.method == "GET"
        return render_template("problem.html", message=message, waiting=waiting), status

    return site
