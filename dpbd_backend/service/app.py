"""The Flask app: every route but /health needs the secret."""

from __future__ import annotations

import hmac
import logging
from collections.abc import Iterable

from flask import Blueprint, Flask, Response, request
from flask.typing import ResponseReturnValue
from pydantic import ValidationError
from werkzeug.exceptions import HTTPException

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.api import api_routes
from dpbd_backend.service.backend import Backend, UnknownProjectError
from dpbd_backend.service.loops import where_raised
from dpbd_backend.service.project import NotReadyError
from dpbd_backend.service.protocol import protocol_routes
from dpbd_backend.studio.api import StudioError

LARGEST_REQUEST = 64 * 2**20
STATUSES = {UnknownProjectError: 404, NotReadyError: 409, StudioError: 502}
log = logging.getLogger("dpbd")


def create_app(backend: Backend, pages: Iterable[Blueprint] = ()) -> Flask:
    """`pages` are for people, so each does its own signing in."""
    app, pages = Flask(__name__, static_folder=None), list(pages)
    app.config["MAX_CONTENT_LENGTH"] = LARGEST_REQUEST
    app.json.sort_keys = False  # type: ignore[attr-defined]
    for blueprint in (protocol_routes(backend), api_routes(backend), *pages):
        app.register_blueprint(blueprint)

    @app.before_request
    def require_secret() -> ResponseReturnValue | None:
        if request.endpoint == "protocol.health" or any(page.name in request.blueprints for page in pages):
            return None
        given = request.authorization and (request.authorization.token or request.authorization.password)
        if is_secret(backend, given or ""):
            return None
        # No Basic challenge: a browser that remembered the secret would send it for any site.
        message = "This needs the server's secret: DPBD_SECRET, or the file `secret` in its data folder."
        return {"error": message}, 401, {"WWW-Authenticate": "Bearer"}

    @app.after_request
    def never_sniffed(response: Response) -> Response:
        response.headers["X-Content-Type-Options"] = "nosniff"
        return response

    @app.errorhandler(Exception)
    def explain(error: Exception) -> ResponseReturnValue:
        message, status = explained(error)
        return {"error": message}, status

    return app


def is_secret(backend: Backend, given: str) -> bool:
    return hmac.compare_digest(given.encode("utf-8", "replace"), backend.secret.encode())


def explained(error: Exception) -> tuple[str, int]:
    """A message that is safe to show, and its HTTP status."""
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        return f"The request's {'.'.join(map(str, first['loc']))} is wrong: {first['msg']}.", 400
    if isinstance(error, DpbdError):
        return str(error), STATUSES.get(type(error), 400)
    if isinstance(error, HTTPException):
        too_large = f"A request may have {LARGEST_REQUEST // 2**20} MB at most. Send it in parts."
        return too_large if error.code == 413 else str(error.description), error.code or 500
    log.error("%s %s failed:\n%s", request.method, request.path, where_raised(error))
    return f"dpbd failed with {type(error).__name__}. The server's log says where.", 500
