"""The conditions that rules are made of. Each prints as the text that parses back to it."""

from __future__ import annotations

import json
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import ClassVar

PLAIN_NAME = re.compile(r"\w+")


def quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)


def plain_or_quoted(name: str) -> str:
    return name if PLAIN_NAME.fullmatch(name) else quoted(name)


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


@dataclass(frozen=True)
class Condition:
    """Something that is true or false of a document."""

    binding: ClassVar[int] = 4  # a part that binds less tightly than its parent is bracketed

    @property
    def children(self) -> tuple[Condition, ...]:
        return ()

    @property
    def located(self) -> bool:
        """Whether it matches at places in a document, so that it can be ordered or counted."""
        return False

    def walk(self) -> Iterator[Condition]:
        yield self
        for child in self.children:
            yield from child.walk()

    def with_concepts(self, swap: Callable[[Concept], Condition]) -> Condition:
        """The same condition with each concept in it replaced."""
        return self

    def _inner(self, child: Condition) -> str:
        return f"({child})" if child.binding <= self.binding else str(child)


@dataclass(frozen=True)
class Located(Condition):
    @property
    def located(self) -> bool:
        return True


@dataclass(frozen=True)
class Phrase(Located):
    text: str
    exact: bool = False

    def __str__(self) -> str:
        return f"exact({quoted(self.text)})" if self.exact else quoted(self.text)


@dataclass(frozen=True)
class Lemma(Located):
    text: str

    def __str__(self) -> str:
        return f"lemma({quoted(self.text)})"


@dataclass(frozen=True)
class Concept(Located):
    name: str

    def with_concepts(self, swap: Callable[[Concept], Condition]) -> Condition:
        return swap(self)

    def __str__(self) -> str:
        return f"@{plain_or_quoted(self.name)}"


@dataclass(frozen=True)
class Entity(Located):
    type: str

    def __str__(self) -> str:
        return f"<{self.type}>"


@dataclass(frozen=True)
class Regex(Located):
    """The pattern is kept as written between the slashes, where a slash is escaped."""

    pattern: str
    exact: bool = False

    def __post_init__(self) -> None:
        escapes = {"/": r"\/", "\n": r"\n", "\r": r"\r"}
        written = re.sub(r"\\.|[/\n\r]", lambda found: escapes.get(found[0], found[0]), self.pattern)
        object.__setattr__(self, "pattern", written)

    def __str__(self) -> str:
        return f"exact(/{self.pattern}/)" if self.exact else f"/{self.pattern}/"


@dataclass(frozen=True)
class Similar(Condition):
    text: str
    threshold: float

    def __str__(self) -> str:
        return f"similar({quoted(self.text)}, {_number(self.threshold)})"


@dataclass(frozen=True)
class Field(Condition):
    name: str
    value: str

    def __str__(self) -> str:
        return f"field({quoted(self.name)}) = {quoted(self.value)}"


@dataclass(frozen=True)
class Statistic(Condition):
    name: str  # words, uppercase or letters
    comparison: str
    value: float

    def __str__(self) -> str:
        return f"{self.name} {self.comparison} {_number(self.value)}"


@dataclass(frozen=True)
class Wrapper(Condition):
    part: Condition

    @property
    def children(self) -> tuple[Condition, ...]:
        return (self.part,)

    def with_concepts(self, swap: Callable[[Concept], Condition]) -> Condition:
        return replace(self, part=self.part.with_concepts(swap))


@dataclass(frozen=True)
class Starts(Wrapper):
    def __str__(self) -> str:
        return f"starts({self.part})"


@dataclass(frozen=True)
class Count(Wrapper):
    comparison: str
    value: float

    def __str__(self) -> str:
        return f"count({self.part}) {self.comparison} {_number(self.value)}"


@dataclass(frozen=True)
class Not(Wrapper):
    binding = 2

    def __str__(self) -> str:
        return f"not {self._inner(self.part)}"


@dataclass(frozen=True)
class Group(Condition):
    parts: tuple[Condition, ...]

    @property
    def children(self) -> tuple[Condition, ...]:
        return self.parts

    def with_concepts(self, swap: Callable[[Concept], Condition]) -> Condition:
        return replace(self, parts=tuple(part.with_concepts(swap) for part in self.parts))


@dataclass(frozen=True)
class And(Group):
    binding = 1

    def __str__(self) -> str:
        return " and ".join(map(self._inner, self.parts))


@dataclass(frozen=True)
class Or(Group):
    binding = 0

    @property
    def located(self) -> bool:
        return all(part.located for part in self.parts)

    def __str__(self) -> str:
        return " or ".join(map(self._inner, self.parts))


@dataclass(frozen=True)
class Join:
    """How one part of a chain stands to the next."""

    ordered: bool = True
    within: int | None = None
    in_sentence: bool = False


@dataclass(frozen=True)
class Chain(Group):
    """Located parts, each joined to the next: `A before B near C` needs one B that suits both."""

    joins: tuple[Join, ...]
    binding = 3

    def __str__(self) -> str:
        words = [self._inner(self.parts[0])]
        for join, part in zip(self.joins, self.parts[1:], strict=True):
            words += ["before" if join.ordered else "near", self._inner(part)]
            if join.within is not None:
                words.append(f"within {join.within}")
            if join.in_sentence:
                words.append("in sentence")
        return " ".join(words)
