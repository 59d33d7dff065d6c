"""Where a project keeps its text and its classes, and what our controls are called in it."""

from __future__ import annotations

import json
import re
from dataclasses import dataclass
from functools import lru_cache
from typing import Any
from xml.etree import ElementTree

from dpbd_backend.errors import DpbdError

PART_SEPARATOR = "\n\n"
HELPER_KEY = "dpbd_helper"  # in a helper task's data: our own id for it
SOURCE_KEY = "dpbd_source"  # in a companion's task: the id of the task that it copies
BANNER_KEY = "dpbd_banner"
OUR_PREFIX = "dpbd_"  # keeps our names apart from those of a project that we did not create
OTHER_MEDIA = {
    "Audio",
    "AudioPlus",
    "HyperText",
    "Image",
    "Paragraphs",
    "Pdf",
    "Table",
    "TimeSeries",
    "Video",
}
DATA_KEY = re.compile(r"\$([\w.]+)")


@dataclass(frozen=True)
class Part:
    """One Text tag. A document is its parts joined, as a subject and a body are."""

    name: str
    key: str
    spans: str
    concept: str
    hints: str


@dataclass(frozen=True)
class Layout:
    parts: tuple[Part, ...]
    label: str
    label_target: str  # the Text tag that the class control points at
    classes: tuple[str, ...]
    prefix: str
    data_keys: tuple[str, ...]  # every task needs these, or Label Studio will not import it
    required: tuple[str, ...]  # controls that must be answered, which would block a helper task

    @property
    def rules(self) -> str:
        return f"{self.prefix}rules"

    @property
    def ask(self) -> str:
        return f"{self.prefix}ask"

    @property
    def candidates(self) -> str:
        return f"{self.prefix}candidates"

    def texts(self, data: dict[str, Any]) -> list[str]:
        return [_as_text(_lookup(data, part.key)) for part in self.parts]

    def fit(self, texts: list[str]) -> list[str]:
        """One text for each part, from a document that may have been stored under an earlier config."""
        return [*texts, *[""] * len(self.parts)][: len(self.parts)]

    def importable(self, data: dict[str, Any]) -> dict[str, Any]:
        """Label Studio holds tasks that it would not import: a config can name a key that older ones lack."""
        blanks = {key: "" for key in self.data_keys if data.get(key) is None}
        texts = {part.key: _as_text(data[part.key]) for part in self.parts if part.key in data}
        return data | blanks | texts

    def fields(self, data: dict[str, Any]) -> dict[str, str]:
        """A task's metadata: its plain values other than the text."""
        taken = {part.key for part in self.parts}
        plain = {key: value for key, value in data.items() if isinstance(value, str | int | float)}
        return {
            key: str(value)
            for key, value in plain.items()
            if value != "" and key not in taken and not key.startswith(OUR_PREFIX)
        }


@lru_cache(maxsize=64)
def read_layout(config: str, prefix: str = "", label: str | None = None) -> Layout:
    """Read a labelling config, or say why it is not one of text classification."""
    try:
        root = ElementTree.fromstring(config)
    except ElementTree.ParseError as error:
        raise DpbdError(f"The labelling config cannot be read ({error}). Mend it in Label Studio.") from None
    tags = [(element, {key.lower(): value for key, value in element.items()}) for element in root.iter()]
    keys = {
        attributes["name"]: found[1]
        for element, attributes in tags
        if element.tag == "Text" and attributes.get("valuetype") != "url"
        if "name" in attributes and (found := DATA_KEY.fullmatch(attributes.get("value", "")))
    }
    ours = {f"{prefix}rules", f"{prefix}ask"}
    choices = {
        attributes["name"]: (element, attributes)
        for element, attributes in tags
        if element.tag == "Choices"
        and attributes.get("name") not in ours
        and attributes.get("perregion") != "true"
        if keys.keys() & attributes.get("toname", "").split(",")
    }
    if not choices:
        media = sorted({element.tag for element, _ in tags} & OTHER_MEDIA)
        found_instead = f"shows {' and '.join(media)}" if media else "has no such pair"
        raise DpbdError(
            "dpbd serves text classification: a Choices tag on a Text tag whose text is in the task. "
            f"This project {found_instead}."
        )
    single = [name for name, (_, attributes) in choices.items() if attributes.get("choice") != "multiple"]
    label = _label_control(label, single, list(choices))
    options = choices[label][0].iter("Choice")
    classes = tuple(dict.fromkeys(option.get("alias") or option.get("value", "") for option in options))
    if len(classes) < 2:
        raise DpbdError(f"The control {label!r} lists fewer than two classes. Add Choice tags to the config.")
    suffixes = ["", *(f"_{name}" for name in list(keys)[1:])]
    parts = tuple(
        Part(name, key, *(f"{prefix}{control}{suffix}" for control in ("spans", "concept", "hints")))
        for (name, key), suffix in zip(keys.items(), suffixes, strict=True)
    )
    required = tuple(
        attributes["name"]
        for _, attributes in tags
        if attributes.get("required") == "true" and "name" in attributes
    )
    shown = (DATA_KEY.search(element.get("value", "")) for element, _ in tags if element.get("name"))
    data_keys = tuple(found[1].rstrip(".") for found in shown if found and "." not in found[1].rstrip("."))
    target = next(name for name in choices[label][1]["toname"].split(",") if name in keys)
    return Layout(parts, label, target, classes, prefix, data_keys, required)


def _label_control(wanted: str | None, single: list[str], every: list[str]) -> str:
    if not single or wanted in set(every) - set(single):
        raise DpbdError(
            "This project allows several classes a document (multi-label). dpbd gives each just one."
        )
    if wanted is None and len(single) > 1:
        raise DpbdError(f"This project asks several questions: {', '.join(single)}. Name one with --control.")
    if wanted is not None and wanted not in single:
        raise DpbdError(
            f"The labelling config has no Choices tag named {wanted!r}. It has: {', '.join(single)}."
        )
    return wanted or single[0]


def _lookup(data: Any, key: str) -> Any:
    if key in data:
        return data[key]
    for step in key.split("."):
        data = data.get(step) if isinstance(data, dict) else None
    return data


def _as_text(value: Any) -> str:
    """What Label Studio shows for a value. A lone surrogate becomes "?", as it could not be stored."""
    text = "" if value is None else value if isinstance(value, str) else json.dumps(value, ensure_ascii=False)
    return text.encode("utf-8", "replace").decode()
