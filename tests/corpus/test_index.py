import numpy as np
import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st

from dpbd_backend import DpbdError
from dpbd_backend.corpus import Corpus, Tokeniser, corpus, entities, indexing
from dpbd_backend.rules import Matcher, parse_condition


@settings(max_examples=200, deadline=None, derandomize=True, database=None)
@given(st.lists(st.text(max_size=30), min_size=1, max_size=5), st.sampled_from(["en", "zh"]))
def test_offsets_lead_back_to_the_tokens_of_any_text(texts, language):
    (shard,) = Corpus.build(texts, language).shards
    for document, text in enumerate(texts):
        found = [text[start:end] for start, end in zip(*shard.token_spans(document), strict=True)]
        assert found == Tokeniser.of(language).forms(text)


def test_batches_and_shards_do_not_change_the_answer(monkeypatch):
    texts = [f"{'pad ' * (number % 7)}word{number % 3} end" for number in range(50)]
    monkeypatch.setattr(indexing, "CHARACTERS_AT_ONCE", 16)
    monkeypatch.setattr(corpus, "SHARD_DOCUMENTS", 20)
    built = Corpus.build(texts)
    assert (len(built.shards), list(built), built[-1]) == (3, texts, texts[-1])
    assert Matcher(built).documents(parse_condition('"word1 end"')).tolist() == list(range(1, 50, 3))


def test_a_cached_shard_is_reused_and_a_damaged_one_rebuilt(tmp_path, monkeypatch):
    texts, great = ["a great book", "a dull book"], parse_condition('"great"')
    Corpus.build(texts, cache_dir=tmp_path)
    with monkeypatch.context() as patched:
        patched.delattr(corpus, "build_shard")
        assert Matcher(Corpus.build(texts, cache_dir=tmp_path)).documents(great).tolist() == [0]
    (postings,) = tmp_path.glob("index/*/postings.npy")
    np.save(postings, np.load(postings)[::-1])
    assert Matcher(Corpus.build(texts, cache_dir=tmp_path)).documents(great).tolist() == [0]


@pytest.mark.parametrize(("texts", "cause"), [(["a", None], "Document 1 is None"), ("abc", "one string")])
def test_what_is_not_a_list_of_texts_is_refused(texts, cause):
    with pytest.raises(DpbdError, match=cause):
        Corpus.build(texts)


def test_entities_come_from_an_installed_pipeline(tmp_path, monkeypatch):
    pipeline = spacy.blank("en")
    pipeline.add_pipe("entity_ruler").add_patterns([{"label": "GPE", "pattern": "New York"}])
    monkeypatch.setattr(corpus, "installed_pipeline", lambda language: "stand_in")
    monkeypatch.setattr(entities, "_recogniser", lambda name: pipeline)
    texts, condition = ["to York", "fly to New York today"], parse_condition('"to" before <GPE> within 0')
    matcher = Matcher(Corpus.build(texts, cache_dir=tmp_path))
    assert matcher.documents(condition).tolist() == []
    # Another process does the work, and this one picks it up.
    Corpus.build(texts, cache_dir=tmp_path).find_entities()
    assert matcher.documents(condition).tolist() == [1]
    assert matcher.spans(condition, 1) == [(4, 6), (7, 15)]
