"""JSON, JSON Lines and Label Studio's exports."""

from __future__ import annotations

import json
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from statistics import multimode
from typing import Any

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.table import Table, blank_note, cell_text, name_key, quote

CONTENT = re.compile(r"[^\s\ufeff]")
# Half of an emoji, left where a program cut a text short, cannot be stored or sent on.
SURROGATE = re.compile("[\ud800-\udfff]")


def read_json(text: str, expected: Set[str]) -> Table:
    values = list(_values(text))
    if len(values) == 1:
        return record_table(_records(values[0], expected))
    return record_table([item for value in values for item in (value if _is_batch(value) else [value])])


def record_table(records: Sequence[Any]) -> Table:
    rows, positions = [], []
    for position, record in enumerate(records, 1):
        if not isinstance(record, dict | str | None):
            raise DpbdError(
                f"Record {position} is {quote(cell_text(record))}. "
                'Make each record a string, or an object such as {"text": "…"}.'
            )
        row = dict(_cells(_task(record) if isinstance(record, dict) else {"text": record}))
        if any(map(str.strip, row.values())):
            rows.append(row)
            positions.append(position)
    names = list(dict.fromkeys(name for row in rows for name in row))
    columns: list[Sequence[str]] = [[row.get(name, "") for row in rows] for name in names]
    return Table(names, columns, positions, "record", blank_note("record", len(records) - len(rows)))


def _values(text: str) -> Iterator[Any]:
    """The JSON values that follow each other in a text, one a line or not."""
    # Integers stay text, as they may be ids of any length.
    decoder, end = json.JSONDecoder(strict=False, parse_int=str, object_pairs_hook=_object), 0
    while content := CONTENT.search(text, end):
        try:
            value, end = decoder.raw_decode(text, content.start())
        except json.JSONDecodeError as error:
            raise DpbdError(
                f"The JSON breaks at line {error.lineno}, column {error.colno} ({error.msg}). "
                "Mend it there, or export the file again."
            ) from None
        except RecursionError:
            raise DpbdError("The JSON is nested too deeply. Save it as a list of flat objects.") from None
        yield value


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    record = dict(pairs)
    if len(record) < len(pairs):
        repeated = multimode(name for name, _ in pairs)[0]
        raise DpbdError(f"An object has the key {quote(repeated)} twice. Remove or rename one.")
    return record


def _is_batch(value: Any) -> bool:
    return isinstance(value, list) and all(isinstance(item, dict) for item in value)


def _records(value: Any, expected: Set[str]) -> list[Any]:
    """The records in a file's one value: a list, a list under a key, or a pandas data frame."""
    if isinstance(value, list):
        return value
    if not isinstance(value, dict) or not value or _is_task(value):
        return [value]
    batches = [name for name, inner in value.items() if inner and _is_batch(inner)]
    if _has_text(value, expected):
        # One document may hold a list of its own, and a list of documents may come with a "message".
        batches = [name for name in batches if "text" not in value and _has_text(value[name][0], expected)]
    if len(batches) > 1:
        raise DpbdError(f"There are records under {', '.join(map(quote, batches))}. Keep one list a file.")
    if batches:
        return value[batches[0]]
    parts = list(value.values())
    try:
        if {"columns", "data"} <= value.keys():
            return [dict(zip(value["columns"], row, strict=True)) for row in value["data"]]
        if all(isinstance(part, list) for part in parts):
            return [dict(zip(value, row, strict=True)) for row in zip(*parts, strict=True)]
    except (TypeError, ValueError):
        raise DpbdError("The columns differ in length. Save the file as a list of objects.") from None
    if not all(isinstance(part, dict) for part in parts):
        return [value]
    rows = dict.fromkeys(key for part in parts for key in part)
    if all(key.isdigit() for key in rows):
        return [{name: part.get(row) for name, part in value.items()} for row in rows]
    return [{"id": key, **part} for key, part in value.items()]


def _has_text(record: dict[str, Any], expected: Set[str]) -> bool:
    return any(name_key(name) in expected and isinstance(value, str) for name, value in record.items())


def _is_task(record: dict[str, Any]) -> bool:
    marks = {"annotations", "predictions"}
    return isinstance(record.get("data"), dict) and (
        bool(marks & record.keys()) or record.keys() <= {"id", "data", "meta"}
    )


def _task(record: dict[str, Any]) -> dict[str, Any]:
    """A Label Studio task's data, and each choice control's commonest answer; other records as they are."""
    if not _is_task(record):
        return record
    answers = defaultdict(list)
    for annotation in _objects(record.get("annotations")):
        for result in [] if annotation.get("was_cancelled") else _objects(annotation.get("result")):
            value = result.get("value")
            if isinstance(value, dict) and isinstance(choices := value.get("choices"), list) and choices:
                answers[str(result.get("from_name"))].append(" + ".join(map(cell_text, choices)))
    row = ({"id": record["id"]} if "id" in record else {}) | record["data"]
    for control, given in answers.items():
        commonest = multimode(given)
        name = f"annotations.{control}" if control in record["data"] else control
        row[name] = commonest[0] if len(commonest) == 1 else None
    return row


def _objects(value: Any) -> list[dict[str, Any]]:
    return value if _is_batch(value) else []


def _cells(record: dict[str, Any], prefix: str = "") -> Iterator[tuple[str, str]]:
    for name, value in record.items():
        if isinstance(value, dict):
            yield from _cells(value, f"{prefix}{name}.")
        else:
            text = cell_text(value)
            yield prefix + name, text if text.isascii() else SURROGATE.sub("\ufffd", text)
