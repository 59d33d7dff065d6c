"""What a fit leaves behind, as plain values that another process can load."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import sparse

from dpbd_backend.learning.votes import Votes
from dpbd_backend.rules import Rule

ARRAYS = ("seen", "precisions", "label_probabilities", "probabilities")


@dataclass(frozen=True, eq=False)
class Fitted:
    """Both sets of probabilities are the models' own: people's labels are not written over them."""

    rules: list[Rule]  # those in use
    seen: np.ndarray  # (rules,) whether a person accepted the rule; the others are the machine's guesses
    votes: Votes
    precisions: np.ndarray  # (rules,) as the label model estimates them
    label_probabilities: np.ndarray  # (documents, classes) from the label model
    probabilities: np.ndarray  # (documents, classes) from the end model
    features_note: str

    def save(self, folder: Path | str) -> None:
        Path(folder).mkdir(parents=True, exist_ok=True)
        for name in ARRAYS:
            np.save(Path(folder, f"{name}.npy"), getattr(self, name))
        sparse.save_npz(Path(folder, "votes.npz"), self.votes.matrix, compressed=False)
        described = {
            "rules": [str(rule) for rule in self.rules],
            "rule_classes": self.votes.rule_classes.tolist(),
            "features_note": self.features_note,
        }
        Path(folder, "fitted.json").write_text(json.dumps(described), encoding="utf-8")

    @classmethod
    def load(cls, folder: Path | str) -> Fitted:
        """The arrays are memory-mapped and read-only."""
        described = json.loads(Path(folder, "fitted.json").read_text(encoding="utf-8"))
        arrays = {name: np.asarray(np.load(Path(folder, f"{name}.npy"), mmap_mode="r")) for name in ARRAYS}
        matrix = sparse.csr_array(sparse.load_npz(Path(folder, "votes.npz")))
        rule_classes = np.array(described["rule_classes"], dtype=np.intp)
        return cls(
            rules=[Rule.parse(text) for text in described["rules"]],
            votes=Votes(matrix, rule_classes, arrays["probabilities"].shape[1]),
            features_note=described["features_note"],
            **arrays,
        )
