"""A concept is a named list of entries: words, phrases and regexes, each kept as text."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from functools import lru_cache

from dpbd_backend.corpus.tokens import CHUNK, term_of
from dpbd_backend.errors import DpbdError
from dpbd_backend.rules.conditions import Condition, Lemma, Phrase, Regex, quoted
from dpbd_backend.rules.parser import parse_condition
from dpbd_backend.rules.regexes import compiled

Concepts = Mapping[str, tuple[str, ...]]
LONGEST_NAME = 60


@lru_cache(maxsize=65_536)
def entry_condition(entry: str) -> Condition:
    """Plain words are a phrase; slashes, quotes, `exact(...)` and `lemma(...)` are read as in a rule."""
    if not CHUNK.search(entry):
        raise DpbdError("A concept's entry is empty. Give a word, a phrase or a /regex/.")
    if _is_plain(entry):
        return Phrase(entry)
    if entry.startswith("/"):
        compiled(regex := Regex(entry[1:-1]))
        return regex
    condition = parse_condition(entry)
    if not isinstance(condition, Phrase | Lemma | Regex):
        raise DpbdError(f"The entry {entry} is more than one phrase or regex. List each on its own.")
    return condition


def checked_name(name: str) -> str:
    """A concept's name as typed, less stray spaces and the @ that rules put before it."""
    name = " ".join(name.strip().removeprefix("@").split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise DpbdError(f"A concept's name needs from 1 to {LONGEST_NAME} characters.")
    return name


def checked_entries(entries: Iterable[str]) -> tuple[str, ...]:
    if isinstance(entries, str):
        raise DpbdError(f"A concept's entries are a list, such as [{quoted(entries)}].")
    distinct = tuple(dict.fromkeys(entry.strip() for entry in entries))
    for entry in distinct:
        entry_condition(entry)
    return distinct


def with_highlight(entries: tuple[str, ...], words: str) -> tuple[str, ...]:
    """The entries with highlighted words added. They stay words, even if they look like a regex."""
    words = " ".join(CHUNK.findall(words))
    entry = words if _is_plain(words) else quoted(words)
    return entries if not words or term_of(entry) in map(term_of, entries) else (*entries, entry)


def _is_plain(entry: str) -> bool:
    wrappings = [("/", "/"), ('"', '"'), ("exact(", ")"), ("lemma(", ")")]
    return len(entry) < 3 or not any(entry.startswith(a) and entry.endswith(b) for a, b in wrappings)
