"""Data programming by demonstration: highlights in; rules and labels out."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dpbd_backend.client import Client
    from dpbd_backend.errors import DpbdError
    from dpbd_backend.evidence import Link, Span
    from dpbd_backend.learning.model import Model
    from dpbd_backend.learning.options import Options
    from dpbd_backend.rules import Candidate, Rule
    from dpbd_backend.sampling import Document, Question
    from dpbd_backend.workbench import Workbench

__all__ = [
    "Candidate",
    "Client",
    "Document",
    "DpbdError",
    "Link",
    "Model",
    "Options",
    "Question",
    "Rule",
    "Span",
    "Workbench",
]

_HOMES = {
    "Candidate": "rules",
    "Client": "client",
    "Document": "sampling",
    "DpbdError": "errors",
    "Link": "evidence",
    "Model": "learning.model",
    "Options": "learning.options",
    "Question": "sampling",
    "Rule": "rules",
    "Span": "evidence",
    "Workbench": "workbench",
}


def __getattr__(name: str) -> Any:
    # Names load on first use, so that the command line starts without NumPy and spaCy.
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
