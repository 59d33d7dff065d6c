"""Documents, with their ids, gold labels and fields, from a user's file."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.classes import Classes, gold_labels
from dpbd_backend.files.columns import checked_ids, obvious_id_column, obvious_text_column
from dpbd_backend.files.formats import read_table
from dpbd_backend.files.table import TEXT_NAMES, Table, counted, name_key, quote

MAX_DOCUMENT_CHARACTERS = 100_000


@dataclass(frozen=True)
class Documents:
    """Each list but `notes` has one item a document, in the file's order."""

    texts: list[str]
    ids: list[str] | None  # None with no id column
    gold: list[str | None]  # None where a document has no gold label
    fields: dict[str, list[str]]
    notes: list[str]  # sentences to show the user: what was assumed, and what was skipped


def read_documents(
    path: str | Path,
    *,
    text_column: str | Sequence[str] | None = None,
    id_column: str | None = None,
    gold_column: str | None = None,
    field_columns: str | Sequence[str] | None = None,
    classes: Classes | None = None,
    encoding: str | None = None,
) -> Documents:
    """Read a table, JSON or lines of text. Several text columns are joined by a blank line."""
    text_names = _names(text_column)
    expected = set(map(name_key, text_names)) or set().union(*TEXT_NAMES)
    try:
        table = read_table(Path(path).expanduser(), expected, encoding)
        return _documents(table, text_names, id_column, gold_column, _names(field_columns), classes)
    except DpbdError as error:
        raise DpbdError(f"{path}: {error}") from None


def _names(given: str | Sequence[str] | None) -> list[str]:
    return [given] if isinstance(given, str) else list(given or ())


def _documents(
    table: Table,
    text_names: list[str],
    id_name: str | None,
    gold_name: str | None,
    field_names: list[str],
    classes: Classes | None,
) -> Documents:
    if not table.positions:
        raise DpbdError("There are no documents in this file. Check that it has rows below its header.")
    text_columns = [table.find(name, "--text-column") for name in text_names]
    id_column = table.find(id_name, "--id-column") if id_name else None
    gold_column = table.find(gold_name, "--gold-column") if gold_name else None
    field_columns = {name: table.find(name, "--field") for name in field_names}
    if gold_column in text_columns:
        raise DpbdError("The gold labels would be part of the text. Choose another --gold-column.")
    notes = list(table.notes)
    taken = {column for column in (id_column, gold_column) if column is not None}
    if not text_columns:
        text_columns = [obvious_text_column(table, taken)]
        if table.unit != "line":
            notes.append(f"Took the text from the column {quote(table.names[text_columns[0]])}.")
    if id_column is None and (id_column := obvious_id_column(table, {*taken, *text_columns})) is not None:
        notes.append(f"Took the ids from the column {quote(table.names[id_column])}.")
    texts = _texts(table, text_columns)
    if empty := [row for row, text in enumerate(texts) if not text.strip()]:
        if len(empty) == len(texts):
            raise DpbdError(f"The text is empty in every row. Give --text-column one of: {table.listing()}.")
        notes.append(f"Kept {counted(len(empty), 'document')} with no text ({table.place(*empty)}).")
    return Documents(
        texts=texts,
        ids=None if id_column is None else checked_ids(table, id_column),
        gold=[None] * len(texts) if gold_column is None else gold_labels(table, gold_column, classes),
        fields={name: [cell.strip() for cell in table.columns[i]] for name, i in field_columns.items()},
        notes=notes,
    )


def _texts(table: Table, columns: list[int]) -> list[str]:
    if cut := [row for row, reach in table.short_rows.items() if reach <= min(columns)]:
        raise DpbdError(
            f"The cells end before the text column in {table.place(*cut)}. Remove what is not a document, "
            "and put double quotes around text that has line breaks."
        )
    if len(columns) == 1:
        texts = list(table.columns[columns[0]])
    else:
        rows = zip(*(table.columns[column] for column in columns), strict=True)
        texts = ["\n\n".join(filter(str.strip, parts)) for parts in rows]
    if long := [row for row, text in enumerate(texts) if len(text) > MAX_DOCUMENT_CHARACTERS]:
        raise DpbdError(
            f"The text in {table.place(*long)} is over the limit of {MAX_DOCUMENT_CHARACTERS:,} characters "
            "a document. Shorten it, or split it into several."
        )
    return texts
