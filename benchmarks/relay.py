"""Stands between Label Studio and dpbd, so that a benchmark can time webhooks or spoil them."""

import json
import threading
from collections.abc import Callable
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import httpx

Forward = Callable[[], httpx.Response | None]


def relay(target: str, on_webhook: Callable[[dict, Forward], httpx.Response | None]) -> str:
    """Returns its address. `on_webhook` gets each event and a way to send it on, and gives the answer."""
    http = httpx.Client(base_url=target, limits=httpx.Limits(max_keepalive_connections=0))

    class Relay(BaseHTTPRequestHandler):
        def relay(self) -> None:
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            headers = {"Authorization": self.headers.get("Authorization", "none")}

            def forward() -> httpx.Response | None:
                with suppress(httpx.HTTPError):
                    return http.request(self.command, self.path, content=body, headers=headers)

            answer = on_webhook(json.loads(body), forward) if self.path == "/webhook" else forward()
            with suppress(OSError):
                self.send_response(answer.status_code if answer else 502)
                self.send_header("Content-Type", "application/json")
                self.end_headers()
                self.wfile.write(answer.content if answer else b"{}")

        do_GET = do_POST = relay

        def log_message(self, *_: object) -> None:
            pass

    server = ThreadingHTTPServer(("127.0.0.1", 0), Relay)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    return f"http://127.0.0.1:{server.server_port}"
