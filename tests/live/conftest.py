import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace

import pytest

from dpbd_backend.studio.api import Studio
from dpbd_backend.studio.local import free_port, local_studio
from tests.live.browser import chromium
from tests.live.stack import Stack


@pytest.fixture(scope="session")
def studio_folder(tmp_path_factory):
    return tmp_path_factory.mktemp("label-studio")


@pytest.fixture(scope="session")
def studio(studio_folder):
    """A Label Studio that may call a backend on loopback."""
    with local_studio(studio_folder, free_port()) as running:
        yield running


@pytest.fixture(scope="session")
def copy_of_studio(studio, studio_folder, tmp_path_factory):
    """Makes a folder for another Label Studio, which starts in seconds since its database is built."""

    def make():
        folder = tmp_path_factory.mktemp("label-studio")
        shutil.copy(studio_folder / "credentials.json", folder)
        original, copy = (sqlite3.connect(each / "label_studio.sqlite3") for each in (studio_folder, folder))
        with closing(original), closing(copy):
            original.backup(copy)
        return folder

    return make


@pytest.fixture(scope="session")
def stock_studio(copy_of_studio):
    """A Label Studio as it comes: network protection on, legacy tokens off, a personal access token."""
    with local_studio(copy_of_studio(), free_port(), webhooks=False) as running:
        with closing(Studio(running.url, running.token)) as api:
            token = api.call("POST", "/api/token/")["token"]
            api.call(
                "POST", "/api/jwt/settings", {"api_tokens_enabled": True, "legacy_api_tokens_enabled": False}
            )
        yield replace(running, token=token)


@pytest.fixture(scope="session")
def stack(studio, tmp_path_factory):
    """Webhooks, Redis and an RQ worker."""
    with Stack(tmp_path_factory.mktemp("stack"), studio.url, studio.token, redis=True) as running:
        yield running


@pytest.fixture(scope="session")
def stock_stack(stock_studio, tmp_path_factory):
    """Polling alone, and local worker processes."""
    with Stack(tmp_path_factory.mktemp("stack"), stock_studio.url, stock_studio.token) as running:
        yield running


@pytest.fixture(scope="session")
def browser():
    with chromium() as running:
        yield running
