"""From a file to a table, by its suffix."""

from __future__ import annotations

import gzip
import zlib
from collections.abc import Set
from pathlib import Path

import charset_normalizer

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.delimited import SEPARATORS, read_delimited
from dpbd_backend.files.parquet import read_parquet
from dpbd_backend.files.records import read_json
from dpbd_backend.files.table import Table, blank_note, name_key, quote
from dpbd_backend.files.workbook import read_workbook

SUFFIXES = (".csv", ".tsv", ".txt", ".json", ".jsonl", ".ndjson", ".xlsx", ".parquet")
# Only these can be told from the bytes. A guess among the older encodings is often wrong, and looks right.
UNICODE = ["utf_8", "utf_16", "utf_32"]


def read_table(path: Path, expected: Set[str], encoding: str | None) -> Table:
    """`expected` holds the keys of column names by which to recognise a header."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz")).suffix
    if path.is_dir():
        raise DpbdError("This is a folder. Give the path of one file.")
    if suffix not in SUFFIXES:
        raise DpbdError(f"This kind of file cannot be read. Save it as one of: {', '.join(SUFFIXES)}.")
    try:
        data = gzip.decompress(path.read_bytes()) if name.endswith(".gz") else path.read_bytes()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise DpbdError(f"This is not a whole gzip file ({error}). Fetch or compress it again.") from None
    except OSError as error:
        raise DpbdError(f"{error.strerror}. Check the path and its permissions.") from None
    if suffix == ".xlsx":
        return read_workbook(data, expected)
    if suffix == ".parquet":
        return read_parquet(data)
    text = _decode(data, encoding).replace("\r\n", "\n").replace("\r", "\n")
    del data  # a million documents are held only once at a time
    if "json" in suffix:
        return read_json(text, expected)
    lines = text.removesuffix("\n").split("\n")
    del text
    if suffix == ".txt" and not _starts_with_header(lines, expected):
        return _read_lines(lines)
    return read_delimited(lines, expected)


def _decode(data: bytes, encoding: str | None) -> str:
    allowed = [encoding.lower().removesuffix("-sig")] if encoding else UNICODE
    # The threshold is for refusing text that looks like noise, which a user's documents may.
    match = charset_normalizer.from_bytes(data, cp_isolation=allowed, threshold=float("inf")).best()
    if match is None:
        raise DpbdError(
            f"This is not text in {f'an encoding called {quote(encoding)}' if encoding else 'UTF-8'}. "
            'Save it as UTF-8 (in Excel, "CSV UTF-8"), or name its encoding: '
            "--encoding cp1252 is the usual one from Windows in western Europe and the Americas."
        )
    text = str(match)
    if (position := text.find("\0")) >= 0:
        line = text.count("\n", 0, position) + 1
        raise DpbdError(
            f"Line {line} has a NUL character, which text does not. Remove it, "
            "or if the file is UTF-16, pass --encoding utf-16-le."
        )
    return text


def _starts_with_header(lines: list[str], expected: Set[str]) -> bool:
    """Excel saves tables as .txt too. A first line such as "Text, please" is still a document."""
    for separator in SEPARATORS:
        cells = lines[0].split(separator)
        named = any(name_key(cell.strip('"')) in expected for cell in cells)
        if named and len(cells) > 1 and (separator == "\t" or separator + " " not in lines[0]):
            return True
    return False


def _read_lines(lines: list[str]) -> Table:
    positions = [number for number, line in enumerate(lines, 1) if line.strip()]
    texts = [lines[number - 1] for number in positions]
    if len(texts) > 1 and all("\t" in text.strip() for text in texts):
        # Read as lines, a column of labels would become part of every text.
        raise DpbdError(
            "Every line has a tab in it, so this looks like a table. "
            "Name the file .tsv, and give it a header row that calls one column text."
        )
    return Table(["text"], [texts], positions, "line", blank_note("line", len(lines) - len(texts)))
