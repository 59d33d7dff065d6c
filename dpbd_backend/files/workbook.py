"""Excel workbooks."""

from __future__ import annotations

import re
import warnings
from collections.abc import Set
from contextlib import closing
from io import BytesIO
from typing import Any

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.grid import SAMPLE_ROWS, filled, find_header, grid_table
from dpbd_backend.files.table import Table, cell_text, quote

# Excel stores a carriage return, like any control character, as _x000D_.
CONTROL_ESCAPE = re.compile(r"_x(00[01][0-9A-F])_")


def read_workbook(data: bytes, expected: Set[str]) -> Table:
    sheets = _sheets(data)
    if not sheets:
        return Table([], [], [])
    named = [name for name, rows in sheets.items() if _has_header(rows, expected)]
    chosen = named or list(sheets)
    if len(chosen) > 1:
        raise DpbdError(
            f"Any of the sheets {', '.join(map(quote, chosen))} could hold the documents. "
            "Save the one that does as a file of its own."
        )
    rows = sheets.pop(chosen[0])
    width = max(map(len, rows))
    table = grid_table((row + [""] * (width - len(row)) for row in rows), expected)
    if sheets:
        table.notes.insert(0, f"Read the sheet {quote(chosen[0])}, and not {', '.join(map(quote, sheets))}.")
    return table


def _has_header(rows: list[list[str]], expected: Set[str]) -> bool:
    return find_header(list(filter(filled, rows))[:SAMPLE_ROWS], expected)[1]


def _sheets(data: bytes) -> dict[str, list[list[str]]]:
    """The rows of each sheet that has any content."""
    from openpyxl import load_workbook

    sheets = {}
    try:
        # openpyxl warns of styles and extensions that it ignores, none of which hold text.
        with (
            warnings.catch_warnings(action="ignore", category=UserWarning),
            closing(load_workbook(BytesIO(data), read_only=True, data_only=True)) as book,
        ):
            for sheet in book.worksheets:
                sheet.reset_dimensions()  # some programs record too small a size, which would hide rows
                sheets[sheet.title] = [[_shown(cell) for cell in row] for row in sheet.iter_rows()]
    except Exception as error:  # a damaged workbook raises whatever its zip or XML reader does
        raise DpbdError(
            f"This is not a readable Excel workbook ({error}). Save it again as .xlsx, with no password."
        ) from error
    return {name: rows for name, rows in sheets.items() if any(map(filled, rows))}


def _shown(cell: Any) -> str:
    text = CONTROL_ESCAPE.sub(lambda escape: chr(int(escape[1], 16)), cell_text(cell.value))
    if type(cell.value) is int and set(cell.number_format) == {"0"}:
        return text.zfill(len(cell.number_format))
    return text.replace("\r\n", "\n")
