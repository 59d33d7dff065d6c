"""One project on a server."""

from __future__ import annotations

import getpass
import io
import time
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from dpbd_backend.client.connection import Connection
from dpbd_backend.errors import DpbdError

if TYPE_CHECKING:
    import pandas as pd

    from dpbd_backend.rules import Rule
    from dpbd_backend.rules.rulebook import Rulebook

WAIT_STEP_SECONDS = 0.1
PATIENCE_SECONDS = 30  # with a problem that would keep training from ever ending


class Project:
    def __init__(self, connection: Connection, project_id: int, url: str) -> None:
        self.id = project_id
        self.url = url  # where people annotate
        self._connection, self._path = connection, f"/projects/{project_id}"

    def __repr__(self) -> str:
        return f"<dpbd project {self.id} at {self.url}>"

    def status(self) -> dict[str, Any]:
        return self._connection.call("GET", self._path)

    def summary(self) -> dict[str, Any]:
        """The part of `status` that is quick to get: the state, the revisions and any problems."""
        return self._connection.call("GET", self._path, brief=1)

    def wait(
        self,
        timeout: float | None = None,
        *,
        queue: bool = True,
        embeddings: bool = False,
        progress: Callable[[dict[str, Any]], None] = lambda summary: None,
    ) -> dict[str, Any]:
        """Block until the model, and with `queue` the stream, reflect every annotation and edit so far.

        With `embeddings`, also wait for the background work that a new project starts with.
        """
        started = healthy_at = time.monotonic()
        summary = self._connection.call("POST", f"{self._path}/sync")
        wanted = summary["revision"]
        while summary["documents"]:
            if embeddings and (
                summary["blocks_to_prepare"] or summary["trained_revision"] < summary["revision"]
            ):
                wanted = summary["revision"] + bool(summary["blocks_to_prepare"])
            elif summary["queued_revision" if queue else "trained_revision"] >= min(
                wanted, summary["revision"]
            ):
                break
            progress(summary)
            healthy_at = healthy_at if summary["problems"] else time.monotonic()
            late = timeout is not None and time.monotonic() - started > timeout
            if late or time.monotonic() - healthy_at > PATIENCE_SECONDS:
                cause = " ".join(summary["problems"]) or "Allow it more time."
                raise DpbdError(f"Project {self.id} is still {summary['state']}. {cause}")
            time.sleep(WAIT_STEP_SECONDS)
            summary = self.summary()
        return summary

    def configure(self, **options: Any) -> dict[str, Any]:
        """Change some of the project's `Options`. Returns them all."""
        return self._connection.call("POST", f"{self._path}/options", options)

    def rules(self) -> list[dict[str, Any]]:
        """Every rule that a person has judged or written: its text, whether it is on, and its matches."""
        return self._connection.call("GET", f"{self._path}/rules")["rules"]

    def rulebook(self) -> Rulebook:
        from dpbd_backend.rules import Rule
        from dpbd_backend.rules.rulebook import Rulebook

        found = self._connection.call("GET", f"{self._path}/rules")
        return Rulebook(found["concepts"], {Rule.parse(row["rule"]): row["on"] for row in found["rules"]})

    def add_rulebook(self, book: Rulebook | str) -> int:
        """Set the book's concepts and rules, all or none, and leave others alone. Returns how many changed."""
        from dpbd_backend.rules.rulebook import Rulebook

        book = Rulebook.parse(book) if isinstance(book, str) else book
        concepts = [
            {"kind": "concept", "name": name, "entries": entries} for name, entries in book.concepts.items()
        ]
        return self._edit(
            concepts + [{"kind": "rule", "rule": str(rule), "on": on} for rule, on in book.rules.items()]
        )

    def add_rules(self, *rules: Rule | str) -> int:
        return self._edit({"kind": "rule", "rule": str(rule), "on": True} for rule in rules)

    def turn_off(self, *rules: Rule | str) -> int:
        return self._edit({"kind": "rule", "rule": str(rule), "on": False} for rule in rules)

    def define_concept(self, name: str, entries: Iterable[str]) -> int:
        return self._edit(
            [
                {
                    "kind": "concept",
                    "name": name,
                    "entries": entries if isinstance(entries, str) else list(entries),
                }
            ]
        )

    def labels(self, threshold: float = 0.0) -> pd.DataFrame:
        """A row for every document, from the newest model. Call `wait` first to include the latest work."""
        import pandas as pd

        return pd.read_parquet(
            io.BytesIO(self._connection.send("GET", f"{self._path}/labels", threshold=threshold).content)
        )

    def save_model(self, folder: Path | str) -> None:
        """Write the model as a folder that `Model.load` and `dpbd predict` read."""
        content = self._connection.send("GET", f"{self._path}/model").content
        with zipfile.ZipFile(io.BytesIO(content)) as archive:
            archive.extractall(folder)

    def snorkel_module(self) -> str:
        """Python source for Snorkel labelling functions that vote as the accepted rules do."""
        return self._connection.call("GET", f"{self._path}/snorkel")["module"]

    def write_predictions(self, threshold: float = 0.0) -> dict[str, Any]:
        """Send the labels to Label Studio as predictions, under a new version."""
        return self._connection.call("POST", f"{self._path}/predictions", threshold=threshold)

    def reconnect(self, backend_url: str | None = None) -> dict[str, Any]:
        """Register with Label Studio afresh, and set its sampling again: after a move, or a new secret."""
        body = {"backend_url": backend_url or self._connection.backend_url}
        return self._connection.call("POST", f"{self._path}/reconnect", body)

    def detach(self) -> list[str]:
        """Restore the project in Label Studio. Returns a sentence on each thing that had to stay."""
        return self._connection.call("POST", f"{self._path}/detach")["notes"]

    def _edit(self, changes: Iterable[dict[str, Any]]) -> int:
        # Rules are checked against the documents, so these have to be indexed first.
        if self.summary()["state"] in ("importing", "indexing"):
            self.wait(queue=False)
        body = {"author": _author(), "changes": list(changes)}
        return self._connection.call("POST", f"{self._path}/edits", body)["changed"]


def _author() -> str:
    try:
        return getpass.getuser()
    except (KeyError, OSError):  # a container's user may have no name
        return "a script"
