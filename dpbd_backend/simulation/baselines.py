"""What a user would do instead, run against the same annotator. Each yields macro F1 at the minutes in `stops`."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse, stats
from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from dpbd_backend.corpus import Corpus
from dpbd_backend.corpus.embeddings import Embeddings
from dpbd_backend.corpus.encoder import unit
from dpbd_backend.learning.end_model import fit_quietly
from dpbd_backend.learning.space import Reading
from dpbd_backend.simulation.annotator import Annotator, batch_size
from dpbd_backend.simulation.dataset import Dataset

Matrices = tuple[sparse.csr_matrix, sparse.csr_matrix]  # for the pool and the test set


def embedding_features(data: Dataset, embeddings: Embeddings, models: int | None = 1) -> Matrices:
    """Centred sentence embeddings beside TF-IDF of words and word pairs, by the encoder's first models."""
    for name in embeddings.missing():
        embeddings.prepare(name)
    texts, size = data.texts + data.test_texts, len(data.texts)
    pairs = zip(embeddings.of_blocks(embeddings.blocks), embeddings.of_texts(data.test_texts), strict=True)
    each = [unit(np.vstack(pair)) for pair in pairs][:models]
    vectors = normalize(np.hstack([normalize(part - part[:size].mean(0)) for part in each]))
    tfidf = TfidfVectorizer(ngram_range=(1, 2), min_df=5, binary=True, token_pattern=r"\w+")
    try:
        words = tfidf.fit(data.texts).transform(texts)
    except ValueError:  # no word is common enough
        words = sparse.csr_matrix((len(texts), 0))
    both = sparse.hstack([vectors, words], format="csr", dtype=np.float32)
    return both[:size], both[size:]


def lexical_features(data: Dataset, corpus: Corpus) -> Matrices:
    """The words, word pairs and character n-grams that dpbd uses when it has no encoder."""
    reading = Reading(corpus, pieces=True)
    pool, test = reading.of_documents(np.arange(len(corpus))), reading.of_texts(data.test_texts)
    return sparse.csr_matrix(pool.features()), sparse.csr_matrix(test.features())


def active_learning(
    data: Dataset, pool: sparse.csr_matrix, test: sparse.csr_matrix, seed: int, stops: Sequence[float]
) -> Iterator[float]:
    """Plain labelling, smallest margin first, with logistic regression."""
    annotator, labels = Annotator(data, seed), dict[int, int]()
    priority = np.random.default_rng(seed).random(len(data.texts))
    model = None
    for minutes in stops:
        while annotator.seconds < 60 * minutes and len(labels) < len(data.texts):
            waiting = [i for i in np.argsort(priority) if i not in labels]
            for position in waiting[: batch_size(len(labels))]:
                if annotator.seconds < 60 * minutes:
                    labels[position] = annotator.label(position)
            if len(set(labels.values())) > 1:
                model = LogisticRegression(C=10, class_weight="balanced")
                fit_quietly(model, pool[list(labels)], list(labels.values()))
                ranked = np.sort(model.predict_proba(pool))
                priority = ranked[:, -1] - ranked[:, -2]
        yield data.score(model.predict(test) if model else 0 * data.test_gold)


def ruler_recipe(data: Dataset, seed: int, stops: Sequence[float]) -> Iterator[float]:
    """Highlights become rules; Snorkel's label model; entropy over a sample; bag of words."""
    from snorkel.labeling.model import LabelModel  # an extra

    annotator, random = Annotator(data, seed), np.random.default_rng(seed)
    counter = CountVectorizer(ngram_range=(1, 2), min_df=2)
    pool, test = counter.fit_transform(data.texts), counter.transform(data.test_texts)
    size, class_count = len(data.texts), len(data.classes)
    unseen, columns = set(range(size)), dict[tuple[str, int], np.ndarray]()
    belief = np.ones((size, class_count))
    covered: np.ndarray = np.zeros(size, dtype=bool)
    for minutes in stops:
        while annotator.seconds < 60 * minutes and unseen:
            for _ in range(batch_size(size - len(unseen))):
                if annotator.seconds >= 60 * minutes or not unseen:
                    break
                sample = random.choice(sorted(unseen), min(50, len(unseen)), replace=False)
                position = sample[stats.entropy(belief[sample], axis=1).argmax()]
                unseen.remove(position)
                label = annotator.label(position)
                for start, end in annotator.highlight(position, label):
                    phrase = data.texts[position][start:end].lower()
                    matches = data.containing(phrase)
                    if (phrase, label) not in columns and annotator.judge("", label, matches) == "accept":
                        columns[phrase, label] = np.where(np.isin(np.arange(size), matches), label, -1)
            if len(columns) >= 3:
                votes = np.column_stack(list(columns.values()))
                model = LabelModel(class_count, verbose=False)
                model.fit(votes, seed=seed, progress_bar=False)
                belief, covered = model.predict_proba(votes), votes.max(1) >= 0
        weak = belief[covered].argmax(1)
        if len(set(weak)) > 1:
            yield data.score(LogisticRegression(max_iter=300).fit(pool[covered], weak).predict(test))
        else:
            yield data.score(np.full(len(data.test_gold), weak[0] if len(weak) else 0))
