"""Commands that run or look after a server."""

from __future__ import annotations

import logging
import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from dpbd_backend.cli import options as o
from dpbd_backend.cli.output import note
from dpbd_backend.errors import DpbdError


def serve(
    host: Annotated[str | None, Option(help="[env: DPBD_HOST; default: 127.0.0.1]")] = None,
    port: Annotated[int | None, Option(help="[env: DPBD_PORT; default: 9090]")] = None,
    data_dir: o.DataDir = None,
    redis_url: o.RedisUrl = None,
) -> None:
    """Run the backend and dashboard, for any number of projects."""
    from dpbd_backend.settings import load_settings

    settings = load_settings(host=host, port=port, data_dir=data_dir, redis_url=redis_url)
    settings.studio_token()
    from dpbd_backend.server import serving

    log_warnings()
    with suppress(KeyboardInterrupt), serving(settings) as url:
        secret = "DPBD_SECRET" if settings.secret else settings.data_dir / "secret"
        note(
            f"dpbd is serving at {url} for Label Studio at {settings.studio_url}. Its secret is in {secret}."
        )
        note(
            "Jobs go to Redis: run `dpbd worker` too."
            if settings.redis_url
            else "Jobs run in local processes."
        )
        threading.Event().wait()


def worker(
    queue: Annotated[list[str] | None, Option(help="Take only retrain jobs, or only prepare jobs.")] = None,
    redis_url: o.RedisUrl = None,
    data_dir: o.DataDir = None,
) -> None:
    """Run an RQ worker. It needs the server's Redis and its data folder."""
    import os

    from dpbd_backend.settings import load_settings

    settings = load_settings(redis_url=redis_url, data_dir=data_dir)
    if settings.redis_url is None:
        raise DpbdError(
            "DPBD_REDIS_URL is not set. Set it for server and worker; without it, no worker is needed."
        )
    from dpbd_backend.service.runners import PREPARE, RETRAIN
    from dpbd_backend.service.worker import work

    queues = {"retrain": RETRAIN, "prepare": PREPARE}
    if set(queue or ()) - queues.keys():
        raise BadParameter("use retrain or prepare", param_hint="--queue")
    os.environ["DPBD_DATA_DIR"] = str(settings.data_dir.resolve())
    with suppress(KeyboardInterrupt):
        work(settings.redis_url.get_secret_value(), [queues[name] for name in queue or queues])


def backup(
    out: Annotated[Path, Argument(help="The file to write.")], data_dir: o.DataDir = None, url: o.Url = None
) -> None:
    """Save a copy of the store, which holds all evidence, while the server runs."""
    o.connect(data_dir, url).back_up(out)
    note(f"Saved {out}. To restore it, copy it to store.sqlite in an empty data folder.")


def log_warnings() -> None:
    logging.basicConfig(level=logging.WARNING, format="%(asctime)s %(message)s", datefmt="%H:%M:%S")
    # Waitress warns whenever a request waits for a thread, which is no fault.
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)
