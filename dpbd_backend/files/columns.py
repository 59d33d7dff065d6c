"""Finding the text and id columns when nobody has named them."""

from __future__ import annotations

import re
from collections.abc import Sequence, Set

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.table import TEXT_NAMES, Table, name_key, quote

SAMPLE_CELLS = 1000
PROSE = re.compile(r"[^\W\d_]{2}\W*\s\W*[^\W\d_]|[\u0e00-\u0eff\u3040-\u30ff\u4e00-\u9fff]{4}")
PLAIN_NAME = re.compile(r"[^\W\d][\w.]{0,29}( \w{1,15})?")
NUMBER = re.compile(r"[-+]?\d[\d.,:/ -]*")
ID_NAME = re.compile(r"(?i:(.*[\W_])?id)|.*[a-z]I[dD]")


def obvious_text_column(table: Table, taken: Set[int]) -> int:
    """The one column with a usual name for text, or else the only one that holds prose."""
    free = [i for i in range(len(table.names)) if i not in taken]
    for names in TEXT_NAMES:
        named = [i for i in free if name_key(table.names[i]) in names]
        if "text" not in names:
            named = [i for i in named if _has_words(table.columns[i])]
        if len(named) == 1:
            return named[0]
        if named:
            raise _unclear(table)
    plausible = free if len(table.names) == 1 else [i for i in free if _is_prose(table.columns[i])]
    if len(plausible) != 1:
        raise _unclear(table)
    if not table.certain_header and _header_is_like_rows(table, table.names[plausible[0]]):
        raise DpbdError(
            f"The first row ({table.listing()}) looks like a document, not a header. Add a header row, "
            "or if it is one, name the column that holds the text with --text-column."
        )
    return plausible[0]


def obvious_id_column(table: Table, taken: Set[int]) -> int | None:
    """A column called "id", or a first one such as "ticket_id", if it tells every row apart."""
    named = [i for i, name in enumerate(table.names) if name_key(name) == "id"]
    for i in named or ([0] if ID_NAME.fullmatch(table.names[0]) else []):
        if i not in taken and len({cell.strip() for cell in table.columns[i]} - {""}) == len(table.positions):
            return i
    return None


def checked_ids(table: Table, column: int) -> list[str]:
    ids = [cell.strip() for cell in table.columns[column]]
    advice = "Give every row an id of its own, or choose another --id-column."
    if missing := [row for row, own in enumerate(ids) if not own]:
        raise DpbdError(f"There is no {quote(table.names[column])} in {table.place(*missing)}. {advice}")
    first_rows: dict[str, int] = {}
    for row, own in enumerate(ids):
        if first_rows.setdefault(own, row) != row:
            raise DpbdError(f"The id {quote(own)} is in {table.place(first_rows[own], row)}. {advice}")
    return ids


def _sample(column: Sequence[str]) -> list[str]:
    return [cell[:500] for cell in column[:: max(1, len(column) // SAMPLE_CELLS)] if cell.strip()]


def _has_words(column: Sequence[str]) -> bool:
    """False for an empty column, or a "comments" column that counts them."""
    return any(cell.strip() and not NUMBER.fullmatch(cell) for cell in column)


def _is_prose(column: Sequence[str]) -> bool:
    """Whether most cells have several words, and are not a few categories over and over."""
    cells = _sample(column)
    return (
        sum(1 for cell in cells if PROSE.search(cell)) > len(cells) / 2 and len(set(cells)) > len(cells) / 5
    )


def _header_is_like_rows(table: Table, text_name: str) -> bool:
    # With no other column to go by, "Great product" could as well be a document as a name.
    if not PLAIN_NAME.fullmatch(text_name) or (len(table.names) == 1 and " " in text_name):
        return True
    pairs = zip(table.names, table.columns, strict=True)
    return any(NUMBER.fullmatch(name) or name in column for name, column in pairs)


def _unclear(table: Table) -> DpbdError:
    return DpbdError(
        f"It is not clear which column holds the text. Give --text-column one of: {table.listing()}."
    )
