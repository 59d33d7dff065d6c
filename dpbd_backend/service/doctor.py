"""Checks of what dpbd depends on. Each that fails names its fix."""

from __future__ import annotations

from collections.abc import Callable, Iterator
from contextlib import closing
from dataclasses import dataclass
from ipaddress import ip_address
from pathlib import Path
from typing import TYPE_CHECKING, Literal
from urllib.parse import urlsplit

from dpbd_backend.errors import DpbdError
from dpbd_backend.settings import Settings
from dpbd_backend.studio.api import Studio, StudioError
from dpbd_backend.studio.inspection import supported_release

if TYPE_CHECKING:
    from dpbd_backend.service.backend import Backend

CONTAINER_MARKS = (Path("/.dockerenv"), Path("/run/.containerenv"))


@dataclass(frozen=True)
class Check:
    name: str
    state: Literal["ok", "warning", "failed"]
    detail: str  # what was found and, unless all is well, what to do
    project: int | None = None


def attempt(name: str, find: Callable[[], str], project: int | None = None) -> Check:
    """Our errors already name the cause and the next step."""
    try:
        return Check(name, "ok", find(), project)
    except DpbdError as error:
        return Check(name, "failed", str(error), project)


def server_checks(backend: Backend) -> list[Check]:
    from dpbd_backend.service.project_checks import project_checks

    checks = [Check("dpbd", "ok", f"The server runs on {backend.data_dir}."), *_studio_checks(backend.studio)]
    attached = [loops for loops in backend.loops if loops.project.record.active]
    encoders = {loops.project.record.options["encoder"] for loops in attached}
    reached = all(check.state == "ok" for check in checks)
    checks += _own_checks(backend.settings, encoders)
    return checks + [check for loops in attached if reached for check in project_checks(backend, loops)]


def checks_without_server(settings: Settings) -> Iterator[Check]:
    """What a server with these settings would find."""
    token = settings.studio_api_key
    with closing(Studio(settings.studio_url, settings.studio_token() if token else "none")) as studio:
        yield from _studio_checks(studio, settings.studio_token)
    yield from _own_checks(settings, set())


def is_loopback(url: str) -> bool:
    host = urlsplit(url).hostname or ""
    try:
        return ip_address(host).is_loopback or ip_address(host).is_unspecified
    except ValueError:
        return host == "localhost"


def _studio_checks(studio: Studio, find_token: Callable[[], str] = str) -> Iterator[Check]:
    try:
        studio.call("GET", "/health")
    except StudioError as error:
        # A token is exchanged before the first call, so a bad one is refused even here.
        if error.status != 401:
            yield Check("Label Studio", "failed", f"{error}{_container_hint(studio.url)}")
            return

    def user() -> str:
        find_token()
        return f"Signed in as {studio.call('GET', '/api/current-user/whoami')['email']}."

    yield Check("Label Studio", "ok", f"It answers at {studio.url}.")
    yield (token := attempt("token", user))
    if token.state == "ok":
        yield attempt("release", lambda: f"Label Studio {supported_release(studio)}.")


def _container_hint(url: str) -> str:
    if not is_loopback(url):
        return ""
    where = "This is a container, where" if any(map(Path.exists, CONTAINER_MARKS)) else "Inside Docker,"
    return (
        f" {where} localhost is the container itself: use the service's name, as in http://label-studio:8080, "
        "or http://host.docker.internal:8080."
    )


def _own_checks(settings: Settings, encoders: set[str]) -> Iterator[Check]:
    yield from _job_checks(settings)
    for name in sorted(encoders or {settings.encoder or "default"}):
        yield _encoder_check(name)


def _job_checks(settings: Settings) -> Iterator[Check]:
    if settings.redis_url is None:
        yield Check("worker", "ok", "No Redis is set, so jobs run in local processes.")
        return
    from dpbd_backend.service.runners import PREPARE, RETRAIN, RedisRunner

    try:
        with closing(RedisRunner(settings.redis_url.get_secret_value())) as runner:
            counts = {"retrain": runner.workers(RETRAIN), "prepare": runner.workers(PREPARE)}
    except DpbdError as error:
        yield Check("Redis", "failed", str(error))
        return
    yield Check("Redis", "ok", "It answers.")
    if idle := " or ".join(name for name, count in counts.items() if not count):
        fix = "Run `dpbd worker` with the server's DPBD_REDIS_URL and data folder."
        yield Check("worker", "failed", f"No worker takes {idle} jobs. {fix}")
    else:
        yield Check("worker", "ok", "{retrain} for retraining, {prepare} for preparing.".format(**counts))


def _encoder_check(name: str) -> Check:
    if name == "none":
        return Check("encoder", "ok", "None is wanted, so models read words alone.")
    from dpbd_backend.corpus.encoder import DEFAULT_ENCODER, Encoder

    try:
        Encoder(DEFAULT_ENCODER if name == "default" else name).encode(["a test"])
    except DpbdError as error:
        if name != "default":
            return Check("encoder", "failed", str(error))
        return Check(
            "encoder", "warning", f"{error} Until then, models read words alone and are less accurate."
        )
    return Check("encoder", "ok", f"The encoder {name!r} runs.")
