"""Changes to rules and concepts made outside Label Studio. Each edit is kept, and can be undone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal

from pydantic import BaseModel, Field, TypeAdapter

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.ledger import Ledger
from dpbd_backend.service.store import timestamp


class SetRule(BaseModel):
    """Turn a rule on or off, whatever verdicts it has had. Turning on a new one adds it."""

    kind: Literal["rule"] = "rule"
    rule: str
    on: bool = True


class SetConcept(BaseModel):
    """Replace a concept's entries, or with None delete it."""

    kind: Literal["concept"] = "concept"
    name: str
    entries: list[str] | None


class ChangeEntries(BaseModel):
    """Add and remove some of a concept's entries. Unlike a whole new list, it can be undone on its own."""

    kind: Literal["entries"] = "entries"
    name: str
    add: list[str] = []
    remove: list[str] = []

    def applied_to(self, entries: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(dict.fromkeys([*(entry for entry in entries if entry not in self.remove), *self.add]))


class RenameConcept(BaseModel):
    """Rules that use the concept follow it."""

    kind: Literal["rename"] = "rename"
    name: str
    new_name: str


Change = Annotated[SetRule | SetConcept | ChangeEntries | RenameConcept, Field(discriminator="kind")]
CHANGES = TypeAdapter(list[Change])


@dataclass(frozen=True)
class Edit:
    id: int
    author: str
    made_at: str
    changes: list[Change]
    undone_by: str | None
    undone_at: str | None


def read_edits(ledger: Ledger) -> list[Edit]:
    return [
        Edit(row["id"], row["author"], row["made_at"], CHANGES.validate_json(row["changes"]), *row[-2:])
        for row in ledger.rows("SELECT * FROM edits WHERE project = ? ORDER BY id")
    ]


def record_edit(ledger: Ledger, author: str, changes: Sequence[Change]) -> None:
    with ledger.store.transaction():
        # Our clock may lag Label Studio's, but an edit comes after every annotation that its author could see.
        newest = ledger.value("SELECT coalesce(max(updated_at), '') FROM annotations WHERE project = ?")
        previous = ledger.value("SELECT coalesce(max(made_at), '') FROM edits WHERE project = ?")
        insert = "INSERT INTO edits (project, author, made_at, changes) VALUES (?, ?, ?, ?)"
        ledger.write(
            insert, author, max(timestamp(), newest, previous), CHANGES.dump_json(list(changes)).decode()
        )
        ledger.bump()


def undo_edit(ledger: Ledger, edit: int, author: str) -> None:
    with ledger.store.transaction():
        undo = "UPDATE edits SET undone_by = ?3, undone_at = ?4 WHERE project = ?1 AND id = ?2 AND undone_by IS NULL"
        if not ledger.write(undo, edit, author, timestamp()):
            raise DpbdError(f"There is no edit {edit} to undo. Someone may have undone it already.")
        ledger.bump()
