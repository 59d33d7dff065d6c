"""The way in to a server's projects."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pydantic import SecretStr

from dpbd_backend.client.connection import Connection
from dpbd_backend.client.project import Project
from dpbd_backend.errors import DpbdError
from dpbd_backend.settings import Settings, load_settings

if TYPE_CHECKING:
    from label_studio_sdk import LabelStudio

    from dpbd_backend.files import Documents

# A batch is one import in Label Studio, which holds its database for as long as that takes.
DOCUMENTS_A_BATCH = 5_000
CHARACTERS_A_BATCH = 4_000_000


class Client:
    """Talks to the server at `url`, `DPBD_URL`, or the address recorded in the data folder.

    Given a `label_studio_sdk.LabelStudio`, it also checks that each project is the one that
    the SDK sees under that id, so that a script cannot mix two Label Studios.
    """

    def __init__(
        self,
        studio: LabelStudio | None = None,
        *,
        url: str | None = None,
        secret: str | None = None,
        data_dir: Path | str | None = None,
        settings: Settings | None = None,
    ) -> None:
        self.studio = studio
        self._connection = Connection(settings or load_settings(url=url, secret=secret, data_dir=data_dir))

    @classmethod
    @contextmanager
    def serve(cls, studio: LabelStudio, **settings: Any) -> Iterator[Client]:
        """Run a server in this process, on the SDK client's Label Studio and token, for a `with` block."""
        from dpbd_backend.server import serving

        signer = studio._client_wrapper
        access = {
            "studio_url": signer.get_base_url(),
            "studio_api_key": SecretStr(signer._tokens_client._api_key),
        }
        chosen = load_settings(**settings).model_copy(update=access)
        with serving(chosen) as url:
            yield cls(studio, settings=chosen.model_copy(update={"url": url}))

    @property
    def url(self) -> str:
        return self._connection.url

    def projects(self) -> list[dict[str, Any]]:
        return self._connection.call("GET", "/projects")["projects"]

    def project(self, project_id: int) -> Project:
        return self._project(self._connection.call("GET", f"/projects/{int(project_id)}", brief=1))

    def create(
        self,
        documents: Path | str | Documents | Sequence[str],
        classes: Sequence[str] | Mapping[str, str],
        *,
        backend_url: str | None = None,
        title: str | None = None,
        language: str = "en",
        progress: Callable[[int], None] = lambda sent: None,
        **options: Any,
    ) -> Project:
        """Make a project from a file, from what `read_documents` gave, or from a list of texts.

        `backend_url` is where Label Studio can reach the server. `options` are those of `Options`.
        """
        from dpbd_backend.files import class_names, read_documents

        if isinstance(classes, str):
            raise DpbdError(f"The classes are one string. Give a list, such as {classes.split(',')}.")
        if hasattr(documents, "columns") or isinstance(documents, Mapping):
            raise DpbdError('The documents are a table. Give its column of text, such as frame["text"].')
        if isinstance(documents, Path | str):
            title, documents = (
                title or Path(documents).name.split(".")[0],
                read_documents(documents, classes=classes),
            )
        request = {"title": title or "Documents", "classes": class_names(classes)}
        begun = self._connection.call(
            "POST", "/projects", request | self._method(backend_url, language, options)
        )
        path = f"/projects/{begun['id']}"
        try:
            project = self._project(begun)
            for batch in _batches(documents):
                self._connection.call("POST", f"{path}/documents", {"documents": batch})
                progress(len(batch))
            self._connection.call("POST", f"{path}/finish")
        except BaseException:
            with suppress(DpbdError):
                self._connection.call("DELETE", path)
            raise
        return project

    def plan_attach(self, project_id: int, **how: Any) -> dict[str, Any]:
        """What `attach` would change, given the same arguments."""
        return self._connection.call("POST", "/attach/plan", self._attachment(project_id, **how))

    def attach(self, project_id: int, **how: Any) -> Project:
        """Serve an existing project.

        Takes `backend_url`, `language`, `control`, `companion`, `take_over`, and those of `Options`.
        """
        return self._project(self._connection.call("POST", "/attach", self._attachment(project_id, **how)))

    def doctor(self) -> list[dict[str, Any]]:
        """The server's checks of itself and of each project, with the fix for each that fails."""
        return self._connection.call("GET", "/doctor")["checks"]

    def back_up(self, path: Path | str) -> None:
        """Save a consistent copy of the store, which holds all evidence."""
        if Path(path).exists():
            raise DpbdError(f"{path} is already there. Give a new name, so that no backup is overwritten.")
        content = self._connection.send("GET", "/backup").content
        Path(path).touch(mode=0o600)
        Path(path).write_bytes(content)

    def _attachment(
        self,
        project_id: int,
        backend_url: str | None = None,
        language: str = "en",
        control: str | None = None,
        companion: bool | None = None,
        take_over: bool = False,
        **options: Any,
    ) -> dict[str, Any]:
        wanted = {"project": project_id, "control": control, "companion": companion, "take_over": take_over}
        seen = {"created_at": self._created_at(project_id)}
        return wanted | seen | self._method(backend_url, language, options)

    def _method(self, backend_url: str | None, language: str, options: dict[str, Any]) -> dict[str, Any]:
        given = {name: value for name, value in options.items() if value is not None}
        return {
            "backend_url": backend_url or self._connection.backend_url,
            "language": language,
            "options": given,
        }

    def _project(self, summary: dict[str, Any]) -> Project:
        if self._created_at(summary["id"]) not in (None, summary["created_at"]):
            raise DpbdError(
                f"The dpbd server at {self.url} serves another Label Studio than this SDK client's."
            )
        return Project(self._connection, summary["id"], summary["url"])

    def _created_at(self, project_id: int) -> str | None:
        if self.studio is None:
            return None
        from label_studio_sdk.core.api_error import ApiError

        try:
            return self.studio.projects.get(project_id).created_at.strftime("%Y-%m-%dT%H:%M:%S.%fZ")
        except ApiError as error:
            raise DpbdError(
                f"The SDK client's Label Studio gives no project {project_id} ({error.status_code}). "
                "Check the id, and the client's base_url and api_key."
            ) from None


def _batches(documents: Documents | Sequence[str]) -> Iterator[list[dict[str, Any]]]:
    from dpbd_backend.files import Documents

    if not isinstance(documents, Documents):
        texts = list(documents)
        documents = Documents(texts, None, [None] * len(texts), {}, [])
    batch, characters = list[dict[str, Any]](), 0
    for row, text in enumerate(documents.texts):
        fields = {name: values[row] for name, values in documents.fields.items()}
        given_id = documents.ids[row] if documents.ids else str(row + 1)
        batch.append({"text": text, "id": given_id, "gold": documents.gold[row], "fields": fields})
        characters += len(str(text)) + len(str(fields))
        if len(batch) == DOCUMENTS_A_BATCH or characters > CHARACTERS_A_BATCH:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch
