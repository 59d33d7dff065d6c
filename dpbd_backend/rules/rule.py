"""A rule: a condition, and the class it votes for."""

from __future__ import annotations

from dataclasses import dataclass

from dpbd_backend.rules.conditions import Condition, plain_or_quoted
from dpbd_backend.rules.parser import parse_rule


@dataclass(frozen=True)
class Rule:
    condition: Condition
    label: str

    @classmethod
    def parse(cls, text: str) -> Rule:
        """Read a rule such as `"check out" -> spam`; `str` of the result parses back to an equal rule."""
        return cls(*parse_rule(text))

    def __str__(self) -> str:
        return f"{self.condition} -> {plain_or_quoted(self.label)}"

    def __repr__(self) -> str:
        return f"Rule.parse({str(self)!r})"
