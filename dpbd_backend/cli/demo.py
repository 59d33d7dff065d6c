"""`dpbd demo`: a local Label Studio, the backend and a ready project."""

from __future__ import annotations

import hashlib
import json
import sys
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from dpbd_backend.cli import options as o
from dpbd_backend.cli.output import catch_up, note, working
from dpbd_backend.cli.projects import read, upload
from dpbd_backend.cli.servers import log_warnings
from dpbd_backend.errors import DpbdError

if TYPE_CHECKING:
    from dpbd_backend.client import Client, Project
    from dpbd_backend.files import Documents

TICKETS = Path(__file__).with_name("demo_tickets.csv")
STUDIO_PORT = 8080


def demo(
    file: Annotated[
        Path | None, Argument(help="Your documents. [default: 300 model-written support tickets]")
    ] = None,
    classes: Annotated[
        str | None, Option(help="As ham,spam or 0=ham,1=spam. [default: the gold column's]")
    ] = None,
    text_column: o.TextColumn = None,
    id_column: o.IdColumn = None,
    gold_column: o.GoldColumn = None,
    field: o.Fields = None,
    encoding: o.Encoding = None,
    language: o.Language = "en",
    mode: o.Mode = None,
    encoder: o.Encoder = None,
    browser: Annotated[bool, Option(help="Open the project in a browser.")] = True,
    data_dir: o.DataDir = None,
) -> None:
    """Start a local Label Studio, the backend and a ready project. Run it again to resume."""
    from pydantic import SecretStr

    from dpbd_backend.client import Client
    from dpbd_backend.files import class_names, parse_classes
    from dpbd_backend.server import serving
    from dpbd_backend.settings import load_settings
    from dpbd_backend.studio.local import free_port, local_studio

    if file is None:
        note("Using 300 support tickets, model-written and model-labelled. Give a file to use your own.")
    named = parse_classes(classes) if classes else None
    gold_column = gold_column or (None if named else _class_column(file or TICKETS, text_column, encoding))
    documents = read(file or TICKETS, named, text_column, id_column, gold_column, field, encoding)
    names = class_names(named) if named else sorted(set(filter(None, documents.gold)))
    how = {"title": file.name.split(".")[0] if file else "Support tickets", "language": language}

    settings = load_settings(data_dir=data_dir, host="127.0.0.1")
    memory = _Memory(settings.data_dir)
    log_warnings()
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        with working("Starting Label Studio (about a minute the first time)"):
            studio = stack.enter_context(
                local_studio(memory.folder, memory.port("studio", STUDIO_PORT, free_port))
            )
        access = {"studio_url": studio.url, "studio_api_key": SecretStr(studio.token), "redis_url": None}
        settings = settings.model_copy(
            update=access | {"port": memory.port("backend", settings.port, free_port)}
        )
        url = stack.enter_context(serving(settings))
        client = Client(settings=settings.model_copy(update={"url": url}))
        project = memory.project(client, documents, names, how | o.method(mode, None, None, encoder, None))
        catch_up(project, "Getting ready")
        print(
            f"\nLabel Studio  {project.url}\n"
            f"  login       {studio.login}\n"
            f"  password    {studio.password}\n"
            f"Dashboard     {url}\n"
            f"  secret      {settings.known_secret()}\n\n"
            f"Click Label All Tasks to start. For the labels, run in another terminal:\n"
            f"  {sys.argv[0]} export {project.id} labels.csv{f' --data-dir {data_dir}' if data_dir else ''}\n"
            "Ctrl-C stops everything; run the demo again to resume.",
            flush=True,
        )
        if browser and sys.stdout.isatty():
            webbrowser.open(project.url)
        studio.process.wait()
        raise DpbdError(f"Label Studio stopped. The end of {memory.folder / 'server.log'} says why.")


def _class_column(file: Path, text_column: list[str] | None, encoding: str | None) -> str:
    """With no --classes, a column that is plainly one of classes supplies them."""
    from dpbd_backend.files import read_documents

    read_documents(file, text_column=text_column or None, encoding=encoding)
    for name in ("label", "class", "category"):
        with suppress(DpbdError):
            read_documents(file, text_column=text_column or None, gold_column=name, encoding=encoding)
            note(f"Taking the classes from the column {name!r}. It is used only to measure quality.")
            return name
    raise DpbdError(
        "Which classes are there? Give --classes a,b (with make: ARGS='--classes a,b'), or --gold-column."
    )


class _Memory:
    """What a later run needs to resume: the ports, and which documents became which project."""

    def __init__(self, data_dir: Path) -> None:
        self.folder = data_dir / "label-studio"
        if (data_dir / "store.sqlite").exists() and not self.folder.exists():
            raise DpbdError(f"{data_dir} belongs to another Label Studio. Give the demo its own --data-dir.")
        if (data_dir / "address").exists() and _locked(data_dir):
            raise DpbdError(
                f"The demo is already running on {data_dir}. Stop it, or give another --data-dir."
            )
        data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        self.folder.mkdir(exist_ok=True, mode=0o700)
        self._path = self.folder / "demo.json"
        self._kept: dict[str, int] = json.loads(self._path.read_text()) if self._path.exists() else {}

    def port(self, name: str, default: int, free_port: Any) -> int:
        return self._keep(name, free_port(self._kept.get(name, default)))

    def project(
        self, client: Client, documents: Documents, classes: list[str], how: dict[str, Any]
    ) -> Project:
        key = hashlib.sha256(json.dumps([documents.texts, classes, how["language"]]).encode()).hexdigest()
        served = {summary["id"] for summary in client.projects() if summary["attached"]}
        if self._kept.get(key) in served:
            note("Resuming where you left off.")
            project = client.project(self._kept[key])
            project.reconnect()
            return project
        project = upload(client, documents, classes, **how)
        self._keep(key, project.id)
        return project

    def _keep(self, name: str, value: int) -> int:
        self._kept[name] = value
        self._path.write_text(json.dumps(self._kept))
        return value


def _locked(data_dir: Path) -> bool:
    from filelock import FileLock, Timeout

    try:
        with FileLock(data_dir / "lock", blocking=False):
            return False
    except Timeout:
        return True
