"""The two things that an annotator can be asked."""

from __future__ import annotations

from dataclasses import dataclass

from dpbd_backend.rules import Candidate


@dataclass(frozen=True)
class Document:
    """A document to classify; `ask_why` says whether highlights are wanted too."""

    index: int
    ask_why: bool = True


@dataclass(frozen=True)
class Question:
    """A screen of proposed rules."""

    candidates: list[Candidate]
