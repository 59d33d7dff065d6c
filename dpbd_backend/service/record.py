"""What we remember about a project besides its evidence."""

from __future__ import annotations

from typing import Any

from pydantic import BaseModel

from dpbd_backend.studio.layout import Layout, read_layout


class Followed(BaseModel):
    """A Label Studio project. Its creation time tells it from a later one with the same id."""

    id: int
    created_at: str
    read_until: str | None = None  # by Label Studio's clock


class Record(BaseModel):
    own: Followed
    source: Followed | None = None  # set when `own` is a companion
    title: str
    config: str
    prefix: str = ""
    label_control: str = "label"
    language: str = "en"
    options: dict[str, Any] = {}  # of the Workbench
    field_names: list[str] = []
    backend_url: str
    polling_reason: str | None = None  # why there are no webhooks
    evaluation_share: float | None = None  # fixed once the first documents are all in
    claims_queue: bool = True  # until Label Studio has been told to order its stream by our scores
    active: bool = True  # false once detached
    settings_before: dict[str, Any] = {}  # what `detach` restores
    guide: str = ""  # what we added to the instructions, as Label Studio stored it
    connected_at: str = ""  # when we last set the project up
    views: list[int] = []  # Data Manager tabs that we added
    artefact: str | None = None

    @property
    def layout(self) -> Layout:
        return read_layout(self.config, self.prefix, self.label_control)
