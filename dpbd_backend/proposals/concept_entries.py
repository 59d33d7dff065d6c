"""New entries for a concept, from the corpus's own vocabulary."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from dpbd_backend.corpus.encoder import unit
from dpbd_backend.proposals.catalogue import Catalogue
from dpbd_backend.rules import Phrase
from dpbd_backend.rules.concepts import entry_condition

MOST_ENTRIES = 100


def suggest_entries(catalogue: Catalogue, entries: Sequence[str], n: int) -> list[str]:
    """Words that mean much the same as the entries or, with no encoder, keep the same company."""
    space, matcher = catalogue.space, catalogue.source.matcher
    conditions = [entry_condition(entry) for entry in entries[-MOST_ENTRIES:]]
    # A regex or a lemma stands for the words that it finds.
    found = {
        space.corpus[index][start:end].lower()
        for condition in conditions
        for index in matcher.documents(condition)[:5].tolist()
        for start, end in matcher.spans(condition, index)[:1]
    }
    seeds = sorted(found | {each.text.lower() for each in conditions if isinstance(each, Phrase)})
    if not seeds:
        return []
    words, vectors = space.word_vectors()
    if words:
        wanted = space.of_phrases(seeds).dense
    else:
        fixed = catalogue.fixed
        single = {each.text: row for row, each in enumerate(fixed.conditions) if isinstance(each, Phrase)}
        words, vectors = list(single), fixed.vectors[list(single.values())]
        wanted = catalogue.describe(conditions).vectors
    closeness = vectors @ unit(wanted.mean(axis=0, keepdims=True))[0] + (vectors @ wanted.T).max(axis=1) / 2
    taken = {*seeds, *(entry.lower() for entry in entries), *space.corpus.tokeniser.stop_words}
    ranked = (words[row] for row in np.argsort(-closeness, kind="stable") if closeness[row] > 0)
    return [word for word in ranked if word.isalpha() and word not in taken][: max(n, 0)]
