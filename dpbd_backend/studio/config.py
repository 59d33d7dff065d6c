"""Writes labelling configs. A project's own config is kept, to the letter, between markers in ours."""

from __future__ import annotations

import re
from collections.abc import Collection, Sequence
from xml.etree import ElementTree

from dpbd_backend.errors import DpbdError
from dpbd_backend.studio.layout import OUR_PREFIX, Layout
from dpbd_backend.studio.templates import render

PLAIN_LABEL = "keyword"
# Label Studio gives a key to every control that has none, hidden or not. Nobody presses this one.
NO_KEY = "ctrl+alt+shift+f19"
INNER = re.compile(r"<!-- dpbd: your config -->\n?(.*?)\n?<!-- dpbd: end of your config -->", re.DOTALL)
CONCEPTS = re.compile(r"<!-- dpbd: concepts -->.*?<!-- dpbd: end of concepts -->", re.DOTALL)
HIDDEN = re.compile(r"<!-- dpbd: Label Studio will not.*?end of hidden controls -->", re.DOTALL)
XML_DECLARATION = re.compile(r"^\s*<\?xml.*?\?>\s*")
CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\ud800-\udfff\ufffe\uffff]")


def classification_config(classes: Sequence[str], spaced: bool = True) -> str:
    """A plain config for these classes. A language without spaces is highlighted by the character."""
    if len(set(classes)) != len(classes) or len(classes) < 2 or not all(name.strip() for name in classes):
        raise DpbdError("A project needs two or more different classes, as in --classes spam,ham.")
    if any(CONTROL_CHARACTER.search(name) for name in classes):
        raise DpbdError("A class name holds a line break or another control character. Take it out.")
    return render("classification.xml", classes=classes, granularity="word" if spaced else "symbol")


def wrapped(config: str, layout: Layout) -> str:
    """A project's config with our controls and screens around it."""
    inner = XML_DECLARATION.sub("", own_config(config))
    return render("wrapper.xml", inner=inner, layout=layout, concepts=(), no_key=NO_KEY)


def companion_config(config: str, layout: Layout) -> str:
    """A source project's config for its companion, where a required control would block helper tasks."""
    return wrapped(re.sub(r"""\srequired\s*=\s*["']true["']""", "", config), layout)


def is_wrapped(config: str) -> bool:
    return INNER.search(config) is not None


def own_config(config: str) -> str:
    """The project's own part of a config, with whatever its owner has changed since we wrapped it."""
    found = INNER.search(config)
    return HIDDEN.sub("", found[1] if found else config)


def prefix_for(config: str) -> str:
    """Controls of ours that a config already has must keep their names, since annotations use them."""
    left = HIDDEN.search(config)
    ours = left[0] if left else INNER.sub("", config) if is_wrapped(config) else None
    return "" if ours and f'name="{OUR_PREFIX}' not in ours else OUR_PREFIX


def unwrapped(config: str, used: Collection[str]) -> str:
    """The project's own config, and hidden at its end those of our controls that annotations use."""
    own = own_config(config)
    needed = set(used) - {tag.get("name") for tag in ElementTree.fromstring(own).iter()}
    kept = [tag for tag in ElementTree.fromstring(config).iter() if tag.get("name") in needed]
    if not kept:
        return own
    for control in kept:
        for option in control:
            option.set("hotkey", NO_KEY)
    controls = [ElementTree.tostring(control, encoding="unicode").strip() for control in kept]
    body, end, rest = own.rpartition("</View>")
    return body + render("detached.xml", controls=controls) + end + rest


def with_concepts(config: str, concepts: Collection[str], keep_old: bool = False) -> str:
    """The config with a label for each concept, in place of those it had or else beside them."""
    found = CONCEPTS.search(config)
    labels = ElementTree.fromstring(f"<Labels>{found[0] if found else ''}</Labels>")
    old = [label.get("alias") or label.get("value", "") for label in labels]
    # Those that stay keep their order, and so their colours and keys.
    names = dict.fromkeys([*(name for name in old if keep_old or name in concepts), *concepts])
    usable = [name for name in names if name != PLAIN_LABEL and not CONTROL_CHARACTER.search(name)]
    return (
        config if usable == old else CONCEPTS.sub(lambda _: render("concepts.xml", concepts=usable), config)
    )
