import huggingface_hub
import numpy as np
import pytest

from dpbd_backend import DpbdError, Workbench
from dpbd_backend.corpus import Corpus
from dpbd_backend.corpus.encoder import Encoder
from tests.learning.topics import CLASSES, accuracy, documents, label, workbench, write_encoder

TEXTS, GOLD = documents(1_000)


@pytest.fixture
def encoder(tmp_path):
    return write_encoder(tmp_path / "encoder")


def test_in_the_background_features_are_lexical_until_another_worker_embeds(tmp_path, encoder):
    trainer, helper = (
        workbench(TEXTS, cache_dir=tmp_path, background=True, encoder=encoder) for _ in range(2)
    )
    trainer.fit()
    assert "character n-grams, because only 0 of 1,000" in trainer.fitted.features_note
    assert len(trainer.unprepared()) == 5

    for name in helper.unprepared()[:3]:
        helper.prepare(name)
    trainer.fit()
    assert "500 of 1,000 documents are embedded, and the rest" in trainer.features_note
    # The class names alone do this, for the documents that have no embedding too.
    assert accuracy(trainer.predict_proba(), GOLD) > 0.9

    for name in helper.unprepared():
        helper.prepare(name)
    trainer.fit()
    direct = workbench(TEXTS, encoder=encoder)
    assert trainer.unprepared() == []
    assert np.array_equal(trainer.predict_proba(), direct.predict_proba())


def test_a_new_shard_leaves_the_old_blocks_alone(tmp_path, encoder):
    first = workbench(TEXTS, cache_dir=tmp_path, encoder=encoder)
    first.fit()
    added = Corpus.build(documents(30, seed=1)[0]).shards
    grown = workbench(
        Corpus(first.corpus.shards + added, cache_dir=tmp_path), background=True, encoder=encoder
    )
    assert grown.unprepared() == [f"{added[0].key}-0"]
    assert "embeddings by" in grown.features_note


def test_a_damaged_block_is_computed_again(tmp_path, encoder):
    before = workbench(TEXTS, cache_dir=tmp_path, encoder=encoder).predict_proba()
    next(tmp_path.glob("embeddings/*/*-250/0.npy")).write_bytes(b"")
    assert np.array_equal(workbench(TEXTS, cache_dir=tmp_path, encoder=encoder).predict_proba(), before)


def test_similar_finds_neighbours_and_needs_no_encoder_the_second_time(tmp_path, encoder, monkeypatch):
    rule = f'similar("{TEXTS[0]}", 0.96) -> {CLASSES[GOLD[0]]}'
    matches = workbench(TEXTS, cache_dir=tmp_path, encoder=encoder).matches(rule)
    assert 0 in matches
    assert len(matches) > 5
    assert (GOLD[matches] == GOLD[0]).mean() > 0.9
    monkeypatch.delattr(Encoder, "encode")
    server = workbench(TEXTS, cache_dir=tmp_path, background=True, encoder=encoder)
    assert np.array_equal(server.matches(rule), matches)


def test_similar_is_refused_with_no_encoder():
    with pytest.raises(DpbdError, match="needs an encoder"):
        workbench(TEXTS[:20]).judge('similar("soup", 0.5) -> food', "accept")


def test_offline_the_default_falls_back_and_a_chosen_encoder_is_an_error(monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "try_to_load_from_cache", lambda *_: None)
    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    bench = Workbench(TEXTS[:200], CLASSES)
    label(bench, GOLD, range(30))
    assert accuracy(bench.predict_proba(), GOLD[:200]) > 0.9
    assert "character n-grams, because the encoder" in bench.features_note
    assert "could not be fetched" in bench.features_note
    with pytest.raises(DpbdError, match="someone/model is not a folder and could not be fetched"):
        workbench(TEXTS[:20], encoder="someone/model").fit()


def test_the_note_says_when_the_language_rules_the_encoder_out():
    bench = Workbench(["Das Essen war kalt."], ["gut", "schlecht"], language="de")
    assert "does not know the language 'de'" in bench.features_note
    assert bench.unprepared() == []
