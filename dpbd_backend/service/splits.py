"""Which documents are set aside to measure quality. They and their duplicates never train anything."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from dpbd_backend.service.ledger import DRAWS, Ledger

# Of the documents: at most this share, and at most this many.
GOLD_SHARE, MOST_GOLD = 0.2, 2_000
AUDIT_SHARE, MOST_AUDIT = 0.05, 400
FEWEST_AUDIT = 30  # fewer would say too little to be worth a person's time
SMALLEST_AUDITED_CORPUS = 300


def evaluation_share(documents: int, gold: int) -> float:
    """The share of the gold rows to hold out or, where there are none, of all documents to audit."""
    if gold:
        return min(1.0, min(GOLD_SHARE * documents, MOST_GOLD) / gold)
    if documents < SMALLEST_AUDITED_CORPUS:
        return 0.0
    return float(np.clip(AUDIT_SHARE * documents, FEWEST_AUDIT, MOST_AUDIT) / documents)


@dataclass(frozen=True)
class Splits:
    """A document's split follows from a hash of its text, so duplicates share it and later tasks fit in."""

    live: np.ndarray  # (documents,) whether its task still exists
    names: np.ndarray  # (documents,) "train", "dev", "test" or "audit"
    gold: dict[
        str, dict[int, str]
    ]  # for "dev" and "test": one document for each distinct text, with its class
    audit: list[int]  # one document for each distinct text, in the random order in which to ask

    @property
    def held_out(self) -> set[int]:
        return set(np.flatnonzero(~self.live | (self.names != "train")).tolist())

    @classmethod
    def read(cls, ledger: Ledger, size: int) -> Splits:
        """The splits of a project's first `size` documents."""
        draws = np.array([row[0] for row in ledger.documents("draw", 0, size)], dtype=np.int64)
        live = np.zeros(size, dtype=bool)
        live[
            [
                row[0]
                for row in ledger.rows("SELECT position FROM tasks WHERE project = ? AND position < ?", size)
            ]
        ] = True
        limit = int((ledger.record.evaluation_share or 0) * DRAWS)
        names = np.full(size, "train")
        firsts: dict[int, int] = {}
        for position in np.flatnonzero(live & (draws < limit)).tolist():
            firsts.setdefault(int(draws[position]), position)
        if not ledger.value("SELECT EXISTS (SELECT 1 FROM gold WHERE project = ?)"):
            names[draws < limit] = "audit"
            return cls(live, names, {}, [firsts[draw] for draw in sorted(firsts)])
        labels = dict(
            map(tuple, ledger.rows("SELECT draw, label FROM gold WHERE project = ? AND draw < ?", limit))
        )
        gold = {}
        for parity, name in enumerate(("dev", "test")):
            chosen = [draw for draw in labels if draw % 2 == parity]
            names[np.isin(draws, chosen)] = name
            gold[name] = {firsts[draw]: labels[draw] for draw in chosen if draw in firsts}
        return cls(live, names, gold, [])
