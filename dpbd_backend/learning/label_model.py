"""Label models: they merge the rules' votes into class probabilities."""

from __future__ import annotations

from importlib.util import find_spec
from typing import Protocol, Self

import numpy as np

from dpbd_backend.errors import DpbdError
from dpbd_backend.learning.votes import Votes
from dpbd_backend.learning.weighted_vote import WeightedVote

LABEL_MODELS = ("default", "majority", "snorkel")


class LabelModel(Protocol):
    precisions_: np.ndarray  # (rules,) the estimated share of each rule's votes that are right

    def fit(
        self,
        votes: Votes,
        labels: dict[int, int],
        weights: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> Self:
        """Learn from votes and from people's labels (document index -> class index).

        `weights` is the confidence in each rule, from 0 (ignore it) to 1. `rows` is a boolean
        mask of the documents that may train; the votes and labels of the others are never read.
        """

    def predict_proba(self, votes: Votes) -> np.ndarray:
        """(documents, classes) float32, from the votes of the same rules on any documents."""


class MajorityVote:
    """Each class's share of a document's votes, and equal shares where there are none."""

    def fit(
        self,
        votes: Votes,
        labels: dict[int, int],
        weights: np.ndarray | None = None,
        rows: np.ndarray | None = None,
    ) -> Self:
        self.weights_ = weights
        pool, _, _ = votes.training({}, rows)
        self.precisions_ = pool.mean_support(self.predict_proba(pool), 1 / votes.class_count)
        return self

    def predict_proba(self, votes: Votes) -> np.ndarray:
        tally = votes.tally(self.weights_).toarray()
        tally[~tally.any(axis=1)] = 1
        tally /= tally.sum(axis=1, keepdims=True)
        return tally


def label_model(name: str = "default") -> LabelModel:
    """A new, unfitted label model."""
    if name == "default":
        return WeightedVote()
    if name == "majority":
        return MajorityVote()
    if name != "snorkel":
        raise DpbdError(f"There is no label model called {name!r}. Choose from: {', '.join(LABEL_MODELS)}.")
    require_snorkel()
    from dpbd_backend.learning.snorkel_model import SnorkelModel  # imports torch, which takes seconds

    return SnorkelModel()


def require_snorkel() -> None:
    if find_spec("snorkel") is None:
        raise DpbdError("Snorkel is not installed. Add the snorkel extra: pip install 'dpbd[snorkel]'.")
