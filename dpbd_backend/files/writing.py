"""Writing a table as CSV, TSV, JSON Lines or Parquet."""

from __future__ import annotations

import os
import shutil
from pathlib import Path
from typing import TYPE_CHECKING, BinaryIO
from uuid import uuid4

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.table import cell_text

if TYPE_CHECKING:
    import pandas as pd
    import pyarrow as pa

SUFFIXES = (".csv", ".tsv", ".jsonl", ".parquet")
CHUNK_ROWS = 50_000
FORMULA = r"^([\t\r\n]|[\s\p{Z}\x{feff}]*[-=+@＝＋－＠])"
NEGATIVE_NUMBER = r"^-\d+(\.\d+)?$"


def check_output(path: str | Path) -> Path:
    """Refuse a path that `write_table` could not write to. Call it before long work."""
    path = Path(path).expanduser()
    if path.suffix.lower() not in SUFFIXES:
        raise DpbdError(f"Cannot write {path}: end its name with one of {', '.join(SUFFIXES)}.")
    try:
        if not path.parent.is_dir():
            raise DpbdError(f"Cannot write {path}: there is no folder {path.parent}. Create it first.")
        if path.is_dir():
            raise DpbdError(f"Cannot write {path}: it is a folder. Give the name of a file.")
    except OSError as error:
        raise _unwritable(path, error.strerror) from None
    if not os.access(path.parent, os.W_OK) or (path.exists() and not os.access(path, os.W_OK)):
        raise _unwritable(path, "Permission denied")
    return path


def write_table(frame: pd.DataFrame, path: str | Path) -> None:
    """Write the columns of `frame` in the format of the suffix. The file appears whole or not at all."""
    path = check_output(path)
    suffix = path.suffix.lower()
    target = path.resolve()  # write through a link, not over it
    partial = target.with_name(f".{uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            if target.exists():
                shutil.copymode(target, partial)
            if suffix == ".parquet":
                frame.to_parquet(file, index=False)
            elif suffix == ".jsonl":
                _write_json_lines(frame, file)
            else:
                _write_delimited(frame, file, "," if suffix == ".csv" else "\t")
            file.flush()
            os.fsync(file.fileno())
        partial.replace(target)
    except OSError as error:
        raise _unwritable(path, error.strerror or str(error)) from None
    finally:
        partial.unlink(missing_ok=True)


def _unwritable(path: Path, reason: str | None) -> DpbdError:
    return DpbdError(f"Cannot write {path}: {reason}. Put that right, or choose another place.")


def _write_json_lines(frame: pd.DataFrame, file: BinaryIO) -> None:
    for start in range(0, len(frame), CHUNK_ROWS):
        chunk = frame.iloc[start : start + CHUNK_ROWS]
        lines = chunk.to_json(orient="records", lines=True, force_ascii=False, date_format="iso")
        # JSON allows these as they are, but many readers take them for the end of a line.
        for character in "\x85\u2028\u2029":
            lines = lines.replace(character, f"\\u{ord(character):04x}")
        file.write(lines.encode())


def _write_delimited(frame: pd.DataFrame, file: BinaryIO, separator: str) -> None:
    import pyarrow as pa
    from pyarrow import csv

    names = _defused(pa.array(map(str, frame.columns), pa.string())).to_pylist()
    for start in range(0, max(len(frame), 1), CHUNK_ROWS):
        columns = [_cells(column) for _, column in frame.iloc[start : start + CHUNK_ROWS].items()]
        options = csv.WriteOptions(include_header=start == 0, delimiter=separator)
        csv.write_csv(pa.table(columns, names=names), file, options)


def _cells(column: pd.Series) -> pa.Array:
    import pandas as pd
    import pyarrow as pa

    if column.dtype.kind in "biuf":
        return pa.array(column)
    if not isinstance(column.dtype, pd.StringDtype):
        values = column.astype(object).where(column.notna(), None)
        column = [cell_text(value.tolist() if hasattr(value, "tolist") else value) for value in values]
    return _defused(pa.array(column, pa.large_string()))


def _defused(texts: pa.Array) -> pa.Array:
    """Put an apostrophe before what a spreadsheet would run as a formula."""
    from pyarrow.compute import (
        if_else,
        match_substring_regex,
        replace_substring_regex,
    )

    marked = replace_substring_regex(texts, FORMULA, r"'\1", max_replacements=1)
    return if_else(match_substring_regex(texts, NEGATIVE_NUMBER), texts, marked)
