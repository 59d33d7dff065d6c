"""From the rows of a spreadsheet to a table: titles, the header, blank rows and ragged rows."""

from __future__ import annotations

from bisect import bisect_left
from collections.abc import Iterable, Sequence, Set
from itertools import chain, islice
from statistics import median_high

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.table import Table, blank_note, name_key, places, quote

SAMPLE_ROWS = 200
MOST_TITLE_ROWS = 20


def filled(row: Sequence[str]) -> int:
    return sum(1 for cell in row if cell.strip())


def find_header(sample: Sequence[Sequence[str]], expected: Set[str]) -> tuple[int, bool]:
    """The header's position in some rows with content, and whether it holds an `expected` name.

    Only rows with fewer cells may stand above a header, so that documents are not taken for titles.
    """
    candidates, widest = [], 0
    for position, row in enumerate(sample[:MOST_TITLE_ROWS]):
        if filled(row) > widest:
            candidates.append(position)
            widest = filled(row)
    named = [p for p in candidates if any(name_key(cell) in expected for cell in sample[p])]
    if named:
        # A lone "Comments" may be a title.
        return next((p for p in named if filled(sample[p]) > 1), named[0]), True
    usual = median_high(map(filled, sample))
    # A header may leave one column unnamed, as pandas does its index.
    return next((p for p in candidates if filled(sample[p]) >= max(usual - 1, min(usual, 2))), 0), False


def grid_table(rows: Iterable[list[str]], expected: Set[str]) -> Table:
    numbered = ((number, row) for number, row in enumerate(rows, 1) if any(map(str.strip, row)))
    sample = list(islice(numbered, SAMPLE_ROWS))
    if not sample:
        return Table([], [], [])
    start, named = find_header([row for _, row in sample], expected)
    header_number, header = sample[start]
    notes = [
        f"Skipped row {number}, above the header: {quote(' '.join(row).strip())}."
        for number, row in sample[:start]
    ]
    width = len(header)
    named_width = max(i for i, name in enumerate(header, 1) if name.strip())
    body: list[list[str]] = []
    positions, repeats, lengths = [], [], {}
    last = header_number
    for last, row in chain(sample[start + 1 :], numbered):
        if len(row) > width and any(map(str.strip, row[width:])):
            raise DpbdError(
                f"Row {last} has more cells than the header in row {header_number}, which has {width}. "
                "Put double quotes around text that holds the separator, or name every column in the header."
            )
        if row == header and width > 1:
            repeats.append(last)
            continue
        if len(row) < named_width:
            lengths[len(body)] = len(row)
        body.append(row if len(row) == width else (row + [""] * width)[:width])
        positions.append(last)
    notes += blank_note("row", last - header_number - len(body) - len(repeats))
    if repeats:
        notes.append(f"Skipped the header where it is repeated, in {places('row', repeats)}.")
    if lengths:
        short = places("row", [positions[row] for row in lengths])
        notes.append(f"Cells are missing at the end of {short}, and were read as empty.")
    used = [i for i, name in enumerate(header) if name.strip() or any(row[i].strip() for row in body)]
    return Table(
        names=[header[i].strip().lstrip("\ufeff") or f"column {i + 1}" for i in used],
        columns=[[row[i] for row in body] for i in used],
        positions=positions,
        notes=notes,
        certain_header=named,
        short_rows={row: bisect_left(used, length) for row, length in lengths.items()},
    )
