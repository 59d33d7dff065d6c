"""Python labelling functions. A worker runs them once a shard, and their answers become fields.

So `field("python:has_link") = "spam" -> spam` is an ordinary rule, which can be measured and turned off.
"""

from __future__ import annotations

import hashlib
import importlib.util
import json
import sys
from collections.abc import Callable, Mapping, Sequence
from importlib.machinery import ModuleSpec
from numbers import Integral
from pathlib import Path
from types import ModuleType
from typing import Any

import numpy as np

from dpbd_backend.corpus import Shard
from dpbd_backend.corpus.folders import published, usable
from dpbd_backend.errors import DpbdError
from dpbd_backend.rules import Field, Rule

PREFIX = "python:"
ABSTAIN = -1  # Snorkel's


class Row(dict[str, Any]):
    """What a function is given: `row.text` and each field, by attribute or by key, as with pandas."""

    def __init__(self, values: Mapping[str, Any]) -> None:
        super().__init__(values)
        self.__dict__ = self

    def __reduce__(self) -> tuple[type, tuple[dict[str, Any]]]:
        # Snorkel's preprocessors copy a row before they add to it.
        return Row, (dict(self),)


def apply_functions(module: str, shard: Shard, fields: Sequence[dict[str, Any]], cache_dir: Path) -> str:
    """Leave the functions' answers for a shard in the cache, unless they are there. Returns their key."""
    spec = _find(module)
    content = Path(str(spec.origin)).read_bytes() + json.dumps([shard.key, fields]).encode()
    key = hashlib.sha256(content).hexdigest()[:32]
    if usable(folder := cache_dir / "functions" / key):
        return key
    functions, classes = _load(spec)
    codes = np.full((len(functions), len(shard)), ABSTAIN, dtype=np.int32)
    answers: dict[str, int] = {}
    for document, (text, given) in enumerate(zip(shard.texts, fields, strict=True)):
        for number, (name, function) in enumerate(functions.items()):
            if (answer := _answer(name, function, Row(given | {"text": text}), classes)) is not None:
                codes[number, document] = answers.setdefault(answer, len(answers))
    with published(folder) as draft:
        np.save(draft / "codes.npy", codes)
        (draft / "names.json").write_text(json.dumps({"functions": [*functions], "answers": [*answers]}))
    return key


def function_fields(cache_dir: Path, shards: Sequence[Shard], keys: Sequence[str | None]) -> dict[str, Any]:
    """Each function's answer for every document. On a shard with no key yet, they all abstain."""
    fields: dict[str, np.ndarray] = {}
    start, size = 0, sum(map(len, shards))
    for shard, key in zip(shards, keys, strict=True):
        if key and usable(folder := cache_dir / "functions" / key):
            names = json.loads((folder / "names.json").read_text())
            answers = np.array([*names["answers"], None], dtype=object)
            for name, codes in zip(names["functions"], np.load(folder / "codes.npy"), strict=True):
                values = fields.setdefault(PREFIX + name, np.full(size, None))
                values[start : start + len(shard)] = answers[codes]
        start += len(shard)
    return fields


def function_rules(fields: Mapping[str, Sequence[str | None]]) -> list[Rule]:
    """A rule for each class that each function votes for."""
    return [
        Rule(Field(name, answer), answer)
        for name, answers in fields.items()
        for answer in sorted(filter(None, set(answers)))
    ]


def function_of(rule: Rule) -> str | None:
    """The name of the function whose votes a rule carries."""
    carried = isinstance(rule.condition, Field) and rule.condition.name.startswith(PREFIX)
    return rule.condition.name.removeprefix(PREFIX) if carried else None  # type: ignore[attr-defined]


def _find(module: str) -> ModuleSpec:
    try:
        if module.endswith(".py"):
            spec = importlib.util.spec_from_file_location("dpbd_functions", Path(module).resolve())
        else:
            spec = importlib.util.find_spec(module)
    except (ImportError, ValueError):
        spec = None
    if spec is None or not Path(str(spec.origin)).is_file():
        raise DpbdError(
            f"The worker cannot find {module!r}. Set DPBD_FUNCTIONS to a .py file or an importable module."
        )
    return spec


def _load(spec: ModuleSpec) -> tuple[dict[str, Callable[[Row], Any]], list[str] | None]:
    """Run the source afresh, since a worker outlives edits to it."""
    module: ModuleType = importlib.util.module_from_spec(spec)
    sys.modules[spec.name] = module
    try:
        exec(compile(Path(str(spec.origin)).read_bytes(), str(spec.origin), "exec"), vars(module))
    except Exception as error:
        raise DpbdError(
            f"{spec.origin} cannot be loaded ({type(error).__name__}: {error}). Mend it."
        ) from error
    listed = getattr(module, "lfs", None)
    if not isinstance(listed, list | tuple) or not all(map(callable, listed)):
        raise DpbdError(f"{spec.origin} has no list of functions called `lfs`. Add one.")
    functions = {str(getattr(each, "name", None) or getattr(each, "__name__", "")): each for each in listed}
    if len(functions) < len(listed) or "" in functions:
        raise DpbdError(f"In {spec.origin}, give each function in `lfs` a name of its own.")
    return functions, getattr(module, "CLASSES", None)


def _answer(name: str, function: Callable[[Row], Any], row: Row, classes: list[str] | None) -> str | None:
    try:
        answer = function(row)
    except Exception as error:
        # Its message might quote the document.
        raise DpbdError(
            f"The function {name} raised {type(error).__name__}. The worker's log says where."
        ) from error
    if answer is None or isinstance(answer, str):
        return answer
    if isinstance(answer, Integral) and not isinstance(answer, bool):
        if answer == ABSTAIN:
            return None
        if classes and 0 <= int(answer) < len(classes):
            return str(classes[int(answer)])
    raise DpbdError(
        f"The function {name} returned {answer!r:.40}. Return a class name, or a position in a list "
        "called CLASSES in the same module; None and -1 abstain."
    )
