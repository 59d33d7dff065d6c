"""Class names as people type them, and the gold labels that stand for them."""

from __future__ import annotations

import csv
import re
import unicodedata
from collections import Counter
from collections.abc import Mapping, Sequence

from dpbd_backend.errors import DpbdError
from dpbd_backend.files.table import Table, quote

# Class names, or a mapping from the values in a file to class names.
Classes = Sequence[str] | Mapping[str, str]


def parse_classes(text: str) -> dict[str, str]:
    """Read "ham,spam" or "0=ham,1=spam" as a mapping from values in a file to class names.

    Several values may share a class, and a class with a comma goes in double quotes.
    """
    classes: dict[str, str] = {}
    keys = set()
    for entry in next(csv.reader([" ".join(text.splitlines())], skipinitialspace=True), []):
        if not entry.strip():
            continue
        # In "<=50K" the sign is part of the name.
        parts = [part.strip() for part in re.split(r"(?<![<>])=", entry, maxsplit=1)]
        value, name = parts[0], parts[-1]
        if not value or not name:
            raise DpbdError(f"The class {quote(entry)} is incomplete. Write it as spam, or as 1=spam.")
        if _key(value) in keys:
            raise DpbdError(f"{quote(value)} is among the classes twice. Give it once.")
        keys.add(_key(value))
        classes[value] = next((known for known in classes.values() if _key(known) == _key(name)), name)
    if len(class_names(classes)) < 2:
        raise DpbdError("At least two classes are needed. Separate them with commas: --classes ham,spam.")
    return classes


def class_names(classes: Classes) -> list[str]:
    """Each class once, in the order given."""
    return list(dict.fromkeys(classes.values() if isinstance(classes, Mapping) else classes))


def gold_labels(table: Table, column: int, classes: Classes | None) -> list[str | None]:
    """Each row's class, or None for an empty cell. With no `classes`, the commonest spelling names each."""
    values = table.columns[column]
    counts = Counter(values)
    if classes is None:
        lookup = {_key(value): value.strip() for value, _ in reversed(counts.most_common())}
    else:
        lookup = {_key(name): name for name in class_names(classes)}
        if isinstance(classes, Mapping):
            lookup |= {_key(str(value)): name for value, name in classes.items()}
    meanings: dict[str, str | None] = {}
    for value in counts:
        if not _key(value):
            meanings[value] = None
        elif isinstance(classes, Sequence) and value in classes:  # "US" and "us" may both be classes
            meanings[value] = value
        elif _key(value) in lookup:
            meanings[value] = lookup[_key(value)]
        else:
            rows = [row for row, own in enumerate(values) if own == value]
            names = class_names(classes or ())
            raise DpbdError(
                f"The gold label {quote(value)} in {table.place(*rows)} is not one of the classes "
                f"({', '.join(names)}). Correct or empty it, add it to --classes, "
                "or say there which class each value means, as in --classes 0=ham,1=spam."
            )
    return [meanings[value] for value in values]


def _key(value: str) -> str:
    key = " ".join(unicodedata.normalize("NFKC", value).replace("\ufeff", "").casefold().split())
    # pandas writes a column of whole numbers with gaps in it as 0.0 and 1.0.
    return re.sub(r"^(-?\d+)[.,]0$", r"\1", key)
