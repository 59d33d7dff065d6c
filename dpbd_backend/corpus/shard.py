"""A run of documents as flat token arrays with posting lists."""

from __future__ import annotations

from dataclasses import dataclass, fields
from pathlib import Path

import numpy as np

from dpbd_backend.corpus.folders import published
from dpbd_backend.corpus.strings import Strings


@dataclass(eq=False)
class Shard:
    """Tokens are numbered through the whole shard; a position is such a number."""

    key: str  # a digest of the language and the texts
    texts: Strings
    # Sorted vocabularies: tokens as written, as `term_of` gives them, and their lemmas.
    forms: Strings
    terms: Strings
    lemmas: Strings
    form_term: np.ndarray
    form_kind: np.ndarray
    form_length: np.ndarray
    term_lemma: np.ndarray
    # One value a token. An offset counts code points from the start of its document.
    token_form: np.ndarray
    token_offset: np.ndarray
    token_sentence: np.ndarray
    token_document: np.ndarray
    # Positions grouped by term, rising within each term.
    postings: np.ndarray
    posting_starts: np.ndarray
    # One value a document; `document_starts` has one more.
    document_starts: np.ndarray
    words: np.ndarray
    uppercase: np.ndarray
    letters: np.ndarray

    def __len__(self) -> int:
        return len(self.texts)

    def positions(self, terms: np.ndarray) -> np.ndarray:
        """Where any of these terms occurs, rising."""
        runs = [self.postings[self.posting_starts[term] : self.posting_starts[term + 1]] for term in terms]
        return runs[0] if len(runs) == 1 else np.sort(np.concatenate([self.postings[:0], *runs]))

    def token_spans(self, document: int) -> tuple[np.ndarray, np.ndarray]:
        """The start and end offsets of one document's tokens."""
        tokens = slice(self.document_starts[document], self.document_starts[document + 1])
        starts = self.token_offset[tokens]
        return starts, starts + self.form_length[self.token_form[tokens]]

    def tokens_under(self, document: int, spans: np.ndarray) -> np.ndarray:
        """The half-open runs of positions that spans of offsets touch; both are shaped (spans, 2)."""
        starts, ends = self.token_spans(document)
        runs = [np.searchsorted(ends, spans[:, 0], "right"), np.searchsorted(starts, spans[:, 1])]
        return np.column_stack(runs) + self.document_starts[document]

    def save(self, folder: Path) -> None:
        with published(folder) as draft:
            for field in fields(self)[1:]:
                value = getattr(self, field.name)
                if isinstance(value, Strings):
                    np.save(draft / f"{field.name}.utf8.npy", value.utf8)
                np.save(draft / f"{field.name}.npy", value.starts if isinstance(value, Strings) else value)

    @classmethod
    def load(cls, folder: Path) -> Shard:
        def mapped(name: str) -> np.ndarray:
            # A plain view, since slicing np.memmap is several times slower.
            return np.asarray(np.load(folder / f"{name}.npy", mmap_mode="r"))

        values: list = [
            Strings(mapped(f"{field.name}.utf8"), mapped(field.name))
            if field.type == "Strings"
            else mapped(field.name)
            for field in fields(cls)[1:]
        ]
        return cls(folder.name, *values)
