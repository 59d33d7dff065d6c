"""Signing in, and keeping other sites from acting for someone who has."""

from __future__ import annotations

import hmac
import re
from datetime import timedelta
from urllib.parse import urlsplit

from flask import Blueprint, Response, abort, redirect, render_template, request, session, url_for
from flask.blueprints import BlueprintSetupState
from flask.typing import ResponseReturnValue

from dpbd_backend.service.app import is_secret
from dpbd_backend.service.backend import Backend
from dpbd_backend.service.status import summary

SIGNED_IN_FOR = timedelta(days=14)
LONGEST_NAME = 60
OPEN_TO_ALL = ("dashboard.home", "dashboard.sign_in", "dashboard.static")
OUR_PAGE = re.compile(r"/projects/\d+/[!-~]*")
HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Referrer-Policy": "same-origin",
}


def protect(site: Blueprint, backend: Backend) -> None:
    public_url = urlsplit(backend.settings.public_url or "")

    @site.record_once
    def configure(state: BlueprintSetupState) -> None:
        # So a new secret signs everybody out.
        state.app.secret_key = hmac.digest(backend.secret.encode(), b"dashboard", "sha256")
        state.app.config.update(
            SESSION_COOKIE_NAME="dpbd_session",
            SESSION_COOKIE_SAMESITE="Lax",
            SESSION_COOKIE_SECURE=public_url.scheme == "https",
            SESSION_REFRESH_EACH_REQUEST=False,
            PERMANENT_SESSION_LIFETIME=SIGNED_IN_FOR,
        )

    @site.before_request
    def guard() -> ResponseReturnValue | None:
        if request.method == "POST" and not _same_origin({request.host, public_url.netloc} - {""}):
            abort(
                403, "That request came from another site, so it was refused. Use the dashboard's own pages."
            )
        if "name" in session or request.endpoint in OPEN_TO_ALL:
            return None
        wanted = request.full_path.removesuffix("?") if request.method == "GET" else ""
        return render_template("sign_in.html", wanted=wanted), 401

    @site.after_request
    def harden(response: Response) -> Response:
        response.headers.update(HEADERS)
        response.headers.setdefault("Cache-Control", "no-store")
        return response

    @site.get("/")
    def home() -> str:
        if "name" not in session:
            return render_template("sign_in.html", wanted="")
        return render_template("projects.html", projects=[summary(loops) for loops in backend.loops])

    @site.post("/")
    def sign_in() -> ResponseReturnValue:
        name, wanted = " ".join(request.form.get("name", "").split()), request.form.get("wanted", "")
        if not is_secret(backend, request.form.get("secret", "").strip()):
            return render_template(
                "sign_in.html", wanted=wanted, error="That is not this server's secret."
            ), 401
        if not 0 < len(name) <= LONGEST_NAME:
            error = f"Give a name of up to {LONGEST_NAME} characters. It is shown beside your changes."
            return render_template("sign_in.html", wanted=wanted, error=error), 400
        session.clear()
        session["name"], session.permanent = name, True
        if OUR_PAGE.fullmatch(wanted):
            return redirect(request.script_root + wanted, 303)
        if len(backend.loops) == 1:
            return redirect(url_for(".overview", project=backend.loops[0].project.id), 303)
        return redirect(url_for(".home"), 303)

    @site.post("/sign-out")
    def sign_out() -> ResponseReturnValue:
        session.clear()
        return redirect(url_for(".home"), 303)


def _same_origin(hosts: set[str]) -> bool:
    """SameSite is not enough: Label Studio, on another port of this host, is the same site.

    A browser sends at least one of these headers with a form, and a page cannot forge either.
    """
    if fetched_from := request.headers.get("Sec-Fetch-Site"):
        return fetched_from == "same-origin"
    return request.origin is None or request.origin.partition("://")[2] in hosts
