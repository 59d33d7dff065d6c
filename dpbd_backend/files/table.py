"""What every format is read into: named columns of text."""

from __future__ import annotations

import json
import re
import unicodedata
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime, time

from dpbd_backend.errors import DpbdError

# Usual names of the text column, as `name_key` gives them. An earlier group wins over a later one.
TEXT_NAMES = (
    {"text"},
    {"body", "comment", "comments", "content", "contents", "document", "message", "review", "sentence"}
    | {"tweet", "utterance", "commenttext", "fulltext", "messagetext", "reviewbody", "reviewtext", "texts"},
)
SHOWN = 5
JSON = json.JSONEncoder(ensure_ascii=False, default=str)


@dataclass
class Table:
    names: list[str]
    columns: list[Sequence[str]]  # an empty cell is ""
    positions: Sequence[int]  # where a person would find each row, counting from one
    unit: str = "row"  # what `positions` counts
    notes: list[str] = field(default_factory=list)
    # False where the first row was taken for a header, but might be a document.
    certain_header: bool = True
    # For each row that ends early, how many of the columns it reaches.
    short_rows: dict[int, int] = field(default_factory=dict)

    def place(self, *rows: int) -> str:
        return places(self.unit, [self.positions[row] for row in rows])

    def find(self, name: str, flag: str) -> int:
        """The column of that name, or failing that of the same name in another case or spacing."""
        found = [i for i, own in enumerate(self.names) if own == name]
        found = found or [i for i, own in enumerate(self.names) if name_key(own) == name_key(name)]
        if not found:
            raise DpbdError(f"There is no column {quote(name)}. Give {flag} one of: {self.listing()}.")
        if len(found) > 1:
            raise DpbdError(f"{len(found)} columns are called {quote(name)}. Rename all but one.")
        return found[0]

    def listing(self) -> str:
        return ", ".join(map(quote, self.names[:50])) + (", …" if len(self.names) > 50 else "")


def name_key(name: str) -> str:
    """A column name without its case, spacing and word separators."""
    return re.sub(r"[\s_\-\ufeff\u200b]+", "", unicodedata.normalize("NFKC", name)).casefold()


def cell_text(value: object) -> str:
    """A typed value as it would stand in a CSV file."""
    if isinstance(value, str):
        return value
    if value is None or value != value:
        return ""
    if isinstance(value, float) and value.is_integer():
        return str(int(value))
    if isinstance(value, bool | list | tuple | dict):
        return JSON.encode(value)
    if isinstance(value, datetime):
        return (value.date() if value.time() == time.min else value).isoformat()
    return str(value)


def quote(value: str) -> str:
    """A user's text, short and with control characters spelt out, for a message."""
    return json.dumps(value if len(value) <= 60 else value[:59] + "…", ensure_ascii=False)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def places(unit: str, positions: Sequence[int]) -> str:
    """Such as "row 4" or "rows 4, 9, 10, 12, 15 and 20 more"."""
    more = f" and {len(positions) - SHOWN:,} more" if len(positions) > SHOWN else ""
    return f"{unit}{'s' if len(positions) > 1 else ''} {', '.join(map(str, positions[:SHOWN]))}{more}"


def blank_note(unit: str, count: int) -> list[str]:
    return [f"Skipped {counted(count, 'blank ' + unit)}."] if count else []
