"""Puts the backend, its routes and the dashboard behind a production WSGI server."""

from __future__ import annotations

import socket
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager

from waitress.server import create_server

from dpbd_backend.dashboard import dashboard
from dpbd_backend.errors import DpbdError
from dpbd_backend.service.app import LARGEST_REQUEST, create_app
from dpbd_backend.service.backend import Backend
from dpbd_backend.settings import Settings

THREADS = 16
EVERY_ADDRESS = {"0.0.0.0": "127.0.0.1", "::": "::1", "": "127.0.0.1"}


@contextmanager
def serving(settings: Settings) -> Iterator[str]:
    """Run the server in background threads for the length of a `with` block. Yields its address."""
    with closing(Backend(settings)) as backend, _listening(settings) as listener:
        host = EVERY_ADDRESS.get(settings.host, settings.host)
        url = f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}"
        # A little above the app's own limit, so that the app's clearer refusal is the usual one.
        limits = {"threads": THREADS, "max_request_body_size": 2 * LARGEST_REQUEST}
        server = create_server(
            create_app(backend, [dashboard(backend)]), sockets=[listener], ident="dpbd", **limits
        )
        thread = threading.Thread(target=server.run, daemon=True)
        settings.address_file.write_text(url)
        backend.start()
        thread.start()
        try:
            yield url
        finally:
            settings.address_file.unlink(missing_ok=True)
            server.task_dispatcher.shutdown(timeout=2)
            server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
            thread.join(2)


def _listening(settings: Settings) -> socket.socket:
    family = socket.AF_INET6 if ":" in settings.host else socket.AF_INET
    try:
        return socket.create_server((settings.host, settings.port), family=family)
    except (OSError, OverflowError) as error:
        raise DpbdError(
            f"Cannot listen on {settings.host}:{settings.port} ({error}). Give another --port or --host."
        ) from None
