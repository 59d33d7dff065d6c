"""Flags that several commands share."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, BadParameter, Option

if TYPE_CHECKING:
    from dpbd_backend.client import Client

ProjectId = Annotated[int, Argument(metavar="ID", help="The Label Studio project's id.")]
AnyProjectId = Annotated[int | None, Argument(metavar="[ID]", help="Without it, every project.")]
DataDir = Annotated[Path | None, Option(help="The data folder. [env: DPBD_DATA_DIR; default: dpbd-data]")]
Url = Annotated[str | None, Option(help="The server, if not the one in the data folder. [env: DPBD_URL]")]
RedisUrl = Annotated[
    str | None, Option(help="Run jobs on RQ workers through this Redis. [env: DPBD_REDIS_URL]")
]
BackendUrl = Annotated[
    str | None, Option(help="Where Label Studio reaches dpbd. [env: DPBD_BACKEND_URL; default: where we do]")
]

Classes = Annotated[str, Option(help="As ham,spam; or as 0=ham,1=spam to name a gold column's values.")]
TextColumn = Annotated[list[str] | None, Option(help="The column of text; repeat it to join several.")]
IdColumn = Annotated[str | None, Option(help="The column of your own ids, which exports carry.")]
GoldColumn = Annotated[str | None, Option(help="A column of true classes, used only to measure quality.")]
Fields = Annotated[
    list[str] | None, Option("--field", help="A metadata column for rules to use; repeatable.")
]
Encoding = Annotated[str | None, Option(help="The file's encoding, such as cp1252, if it is not Unicode.")]

Language = Annotated[str, Option(help="The documents' language, as a code such as de or zh.")]
Mode = Annotated[
    str | None, Option(help="Which proposed rules vote: default, verified, confident or bounded.")
]
LabelModel = Annotated[str | None, Option(help="default, majority or snorkel.")]
EndModel = Annotated[str | None, Option(help="default or bag-of-words.")]
Encoder = Annotated[str | None, Option(help="default, none, a hub name or a folder.")]
Descriptions = Annotated[
    list[str] | None, Option("--describe", help="What a class means, as spam=adverts; repeatable.")
]


def connect(data_dir: Path | None, url: str | None, backend_url: str | None = None) -> Client:
    from dpbd_backend.client import Client
    from dpbd_backend.settings import load_settings

    settings = load_settings(data_dir=data_dir, url=url)
    if backend_url and not settings.url and not settings.address_file.is_file():
        settings.url = backend_url
    return Client(settings=settings)


def method(
    mode: str | None,
    label_model: str | None,
    end_model: str | None,
    encoder: str | None,
    describe: list[str] | None,
) -> dict[str, Any]:
    """The `Options` that were given."""
    if describe and not all("=" in given for given in describe):
        raise BadParameter("write a class, an equals sign and its meaning", param_hint="--describe")
    # The server may run in another folder.
    encoder = str(Path(encoder).resolve()) if encoder and Path(encoder).is_dir() else encoder
    descriptions = dict(given.split("=", 1) for given in describe) if describe else None
    names = ("mode", "label_model", "end_model", "encoder", "descriptions")
    given = zip(names, (mode, label_model, end_model, encoder, descriptions), strict=True)
    return {name: value for name, value in given if value is not None}
