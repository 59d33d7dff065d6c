"""HTTP calls to a dpbd server."""

from __future__ import annotations

import json
from typing import Any

import httpx

from dpbd_backend.errors import DpbdError
from dpbd_backend.settings import Settings


class Connection:
    def __init__(self, settings: Settings) -> None:
        recorded = settings.address_file.read_text().strip() if settings.address_file.is_file() else None
        if (url := settings.url or recorded) is None:
            raise DpbdError(
                f"No dpbd server is running on {settings.data_dir}. Start one with `dpbd serve`, "
                "or point to one with DPBD_DATA_DIR, or with DPBD_URL and DPBD_SECRET."
            )
        self.url, self._secret = url.rstrip("/"), settings.known_secret() or ""
        self.backend_url = settings.backend_url or self.url
        # Building a TLS context takes longer than most of our calls, so it is built once.
        self._tls = httpx.create_ssl_context()

    def call(self, method: str, path: str, body: Any = None, **query: Any) -> Any:
        return self.send(method, path, body, **query).json()

    def send(self, method: str, path: str, body: Any = None, **query: Any) -> httpx.Response:
        try:
            response = httpx.request(
                method,
                f"{self.url}/api{path}",
                params=query,
                content=None if body is None else json.dumps(body),
                auth=("dpbd", self._secret),
                timeout=httpx.Timeout(None, connect=5),
                verify=self._tls,
            )
        except (httpx.HTTPError, httpx.InvalidURL) as error:
            raise DpbdError(
                f"No dpbd server answers at {self.url} ({error}). Start it with `dpbd serve`, or correct DPBD_URL."
            ) from None
        kind = response.headers.get("content-type", "")
        if response.is_success and "html" not in kind:
            return response
        if "json" in kind and "error" in response.json():
            raise DpbdError(response.json()["error"])
        raise DpbdError(f"{self.url} answered {response.status_code}, and not as dpbd does. Check DPBD_URL.")
