"""A condition that might become a candidate, with what the demonstration alone says of it."""

from __future__ import annotations

from dataclasses import dataclass

from dpbd_backend.rules import Condition

TRUST_STOP_WORDS = 0.3  # words such as "the" or "I", which seldom tell a class by themselves


@dataclass(frozen=True)
class Draft:
    condition: Condition
    size: float = 1.0  # Ruler's generalisation score: the product of the conditions' set sizes
    used: float = 1.0  # highlights and links that it uses; part of a highlight counts as a part
    trust: float = 0.6  # before any data: how far from chance towards certainty its precision lies
    linked: bool = False
