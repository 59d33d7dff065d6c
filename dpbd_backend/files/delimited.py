"""CSV and its relatives."""

from __future__ import annotations

import csv
import re
from collections.abc import Iterator, Set
from contextlib import suppress
from itertools import islice
from statistics import mode

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.grid import SAMPLE_ROWS, filled, find_header, grid_table
from dpbd_backend.files.table import Table

SEPARATORS = ",\t;|"
EXCEL_HINT = re.compile(r'"?sep=(.)"?\s*', re.IGNORECASE)


def read_delimited(lines: list[str], expected: Set[str]) -> Table:
    # The limit is the whole process's. Ours is on documents: a long cell in an unused column is harmless.
    csv.field_size_limit(2**31 - 1)
    if hint := EXCEL_HINT.fullmatch(lines[0]):
        separator, lines = hint[1], lines[1:]
    else:
        separator = max(SEPARATORS, key=lambda separator: _fit(lines, separator, expected))
    if separator == "\t" and _is_unquoted(lines):
        return grid_table((line.split("\t") for line in lines), expected)
    return grid_table(_rows(lines, separator, _is_spaced(lines, separator)), expected)


def _rows(lines: list[str], separator: str, spaced: bool = False, strict: bool = True) -> Iterator[list[str]]:
    ended = (line + "\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=spaced, strict=strict)
    start = 1
    try:
        for row in reader:
            yield row
            start = reader.line_num + 1
    except csv.Error:
        raise DpbdError(
            f"The row that starts on line {start} has a double quote that is not closed, or text after a "
            'closing one. Put the whole cell in double quotes, and write each one inside it twice ("").'
        ) from None


def _fit(lines: list[str], separator: str, expected: Set[str]) -> tuple[bool, bool, bool, float]:
    """How much the first rows look like a table when split at `separator`; greater is better."""
    sample = list(islice(filter(filled, _rows(lines, separator, strict=False)), SAMPLE_ROWS))
    if not sample:
        return False, False, False, 0
    start, named = find_header(sample, expected)
    widths = [len(row) for row in sample[start:]]
    usual = mode(widths)
    regular = usual > 1 and widths.count(usual) > 0.8 * len(widths)
    return named, regular, widths[0] > 1, widths.count(widths[0]) / len(widths)


def _is_spaced(lines: list[str], separator: str) -> bool:
    """Whether the file was typed with a space after each separator."""
    first = next((line for line in lines if separator in line), "")
    return separator != "\t" and first.count(separator) == first.count(separator + " ") > 0


def _is_unquoted(lines: list[str]) -> bool:
    """Whether each line is a whole row, and reading its quotes as CSV does would fail or join rows."""
    if len({line.count("\t") for line in lines if line}) > 1 or "\t" not in lines[0]:
        return False
    with suppress(DpbdError):
        return sum(1 for _ in _rows(lines, "\t")) != len(lines)
    return True
