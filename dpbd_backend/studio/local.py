"""Runs a private Label Studio on this machine: loopback only, with telemetry off."""

from __future__ import annotations

import json
import os
import secrets
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import httpx

from dpbd_backend.errors import DpbdError
from dpbd_backend.settings import write_private

LOGIN = "demo@example.com"
START_SECONDS = 600  # the first start builds its database
QUIET = {
    "COLLECT_ANALYTICS": "false",
    "SENTRY_DSN": "",
    "FRONTEND_SENTRY_DSN": "",
    "LATEST_VERSION_CHECK": "false",
    "FEATURE_FLAGS_OFFLINE": "true",
    "DISABLE_SIGNUP_WITHOUT_LINK": "true",
}
# Both are needed before Label Studio will call a backend on loopback.
ALLOW_LOOPBACK = {"ML_BLOCK_LOCAL_IP": "false", "SSRF_PROTECTION_ENABLED": "false"}


@dataclass(frozen=True)
class LocalStudio:
    url: str
    login: str
    password: str
    token: str
    process: subprocess.Popen


def free_port(preferred: int = 0) -> int:
    with suppress(OSError), socket.create_server(("127.0.0.1", preferred)) as probe:
        return probe.getsockname()[1]
    return free_port()


@contextmanager
def local_studio(folder: Path, port: int, webhooks: bool = True) -> Iterator[LocalStudio]:
    """Start Label Studio on a folder, with credentials that are generated once and kept there."""
    if find_spec("label_studio") is None:
        raise DpbdError("Label Studio is not installed. In dpbd's folder, run: pip install '.[demo]'")
    folder.mkdir(parents=True, exist_ok=True, mode=0o700)
    if not (kept := folder / "credentials.json").exists():
        write_private(kept, json.dumps({"password": secrets.token_hex(8), "token": secrets.token_hex(20)}))
    password, token = json.loads(kept.read_text()).values()
    # The user's own Label Studio settings must not point this one at their database.
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(_THEIRS)}
    # Through the environment, since other users can read a command line.
    account = {
        "USERNAME": LOGIN,
        "PASSWORD": password,
        "USER_TOKEN": token,
        "BASE_DATA_DIR": str(folder.resolve()),
    }
    environment = inherited | QUIET | (ALLOW_LOOPBACK if webhooks else {})
    environment |= {f"LABEL_STUDIO_{name}": value for name, value in account.items()}
    command = [sys.executable, "-c", _START, "start", "--no-browser", "--enable-legacy-api-token"]
    command += ["--internal-host", "127.0.0.1", "--port", str(port), "--data-dir", str(folder.resolve())]
    with (folder / "server.log").open("ab") as log:
        process = subprocess.Popen(
            command, env=environment, stdin=subprocess.PIPE, stdout=log, stderr=log, start_new_session=True
        )
    with process:
        try:
            _await(url := f"http://127.0.0.1:{port}", process, folder / "server.log")
            yield LocalStudio(url, LOGIN, password, token, process)
        finally:
            process.kill()


def _await(url: str, process: subprocess.Popen, log: Path) -> None:
    deadline = time.monotonic() + START_SECONDS
    with httpx.Client(trust_env=False) as http:
        while process.poll() is None and time.monotonic() < deadline:
            with suppress(httpx.HTTPError):
                if http.get(f"{url}/health").is_success:
                    return
            time.sleep(0.25)
    raise DpbdError(f"Label Studio did not start. The end of {log} says why.")


_THEIRS = ("LABEL_STUDIO_", "HEARTEX_", "DJANGO_", "POSTGRE_")
# It ends when its standard input closes, so that it cannot outlive us even if we are killed.
_START = """
import os, sys, threading
threading.Thread(target=lambda: (os.read(0, 1), os._exit(0)), daemon=True).start()
from label_studio.server import main
main()
"""
