"""Keyword rules on our index against Snorkel's applier, and our indexing against spaCy's tokeniser."""

from __future__ import annotations

import time
from collections.abc import Callable
from statistics import median
from typing import Any

import numpy as np
import pandas as pd
import spacy
from snorkel.labeling import LabelingFunction, PandasLFApplier

from benchmarks.keywords import Keyword, Vocabulary, arguments, load
from dpbd_backend.corpus import Corpus
from dpbd_backend.learning.snorkel_model import ABSTAIN, snorkel_matrix
from dpbd_backend.learning.votes import Votes
from dpbd_backend.rules import Matcher, Phrase


def timed(work: Callable[[], Any]) -> tuple[np.ndarray, Any]:
    """Seconds on the clock and on the processor, and the result."""
    start = np.array([time.perf_counter(), time.process_time()])
    result = work()
    return np.array([time.perf_counter(), time.process_time()]) - start, result


def keyword_function(keyword: Keyword) -> LabelingFunction:
    """The quickest usual form: a substring test, which also fires inside longer words."""
    word, label = keyword.word, keyword.label
    return LabelingFunction(f"{word}_{label}", lambda row: label if word in row.text.lower() else ABSTAIN)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--language", default="en")
    options = parser.parse_args()
    texts, classes, gold = load(options)
    keywords = Vocabulary(texts, gold).choose(options.rules, options.seed)
    # Neither side is charged for loading its language.
    tokeniser = spacy.blank(options.language).tokenizer
    Corpus.build(["Loading."], options.language)

    def apply_ours() -> Votes:
        matcher = Matcher(corpus)  # a new one, with nothing cached
        matches = [matcher.documents(Phrase(keyword.word)) for keyword in keywords]
        return Votes.from_matches(matches, [keyword.label for keyword in keywords], len(texts), len(classes))

    indexing, corpus = timed(lambda: Corpus.build(texts, options.language))
    first, votes = timed(apply_ours)
    indexed = np.array([median(side) for side in zip(*(timed(apply_ours)[0] for _ in range(5)), strict=True)])
    tokenising, _ = timed(lambda: sum(map(len, tokeniser.pipe(texts))))
    applier, frame = PandasLFApplier(list(map(keyword_function, keywords))), pd.DataFrame({"text": texts})
    snorkel, theirs = timed(lambda: applier.apply(frame, progress_bar=False))

    print(f"{len(texts):,} documents, {len(keywords)} rules; seconds on the clock (on the processor)")
    for work, ours, peer, its in [
        ("apply, indexed", indexed, "Snorkel", snorkel),
        ("index and apply", indexing + first, "Snorkel", snorkel),
        ("index", indexing, "spaCy", tokenising),
    ]:
        ratio = its / ours
        print(
            f"{work:16} ours {ours[0]:.3f} ({ours[1]:.3f})  {peer} {its[0]:.1f} ({its[1]:.1f})  "
            f"{ratio[0]:,.1f}x ({ratio[1]:,.1f}x)"
        )
    shared = np.count_nonzero((snorkel_matrix(votes) == theirs) & (theirs != ABSTAIN))
    on_substrings = np.count_nonzero(theirs != ABSTAIN)
    print(f"votes: {votes.matrix.nnz:,} on tokens, {on_substrings:,} on substrings, {shared:,} on both")


if __name__ == "__main__":
    main()
