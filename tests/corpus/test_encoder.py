import json

import huggingface_hub
import numpy as np
import onnx
import pytest
from safetensors.numpy import load_file
from scipy.special import erf, softmax
from tokenizers import Tokenizer

from dpbd_backend import DpbdError
from dpbd_backend.corpus.bert_graph import bert_graph
from dpbd_backend.corpus.encoder import DEFAULT_ENCODER, Encoder, unit
from dpbd_backend.corpus.encoder_choice import objection, seems_english
from tests.learning.topics import documents, write_encoder

GERMAN = ["Ich habe die Rechnung noch nicht bekommen, und das ist nicht in Ordnung."] * 3


def plain_bert(folder, text):
    """The published computation, in full precision."""
    weights = load_file(folder / "model.safetensors")
    ids = Tokenizer.from_file(str(folder / "tokenizer.json")).encode(text).ids

    def norm(states, name):
        states = (states - states.mean(1, keepdims=True)) / states.std(1, keepdims=True)
        return states * weights[f"{name}.LayerNorm.weight"] + weights[f"{name}.LayerNorm.bias"]

    def dense(states, name):
        return states @ weights[f"encoder.layer.0.{name}.weight"].T + weights[f"encoder.layer.0.{name}.bias"]

    words, places, types = (
        weights[f"embeddings.{k}_embeddings.weight"] for k in ("word", "position", "token_type")
    )
    states = norm(words[ids] + places[: len(ids)] + types[0], "embeddings")
    heads = [np.split(dense(states, f"attention.self.{k}"), 2, axis=1) for k in ("query", "key", "value")]
    attended = np.hstack([softmax(q @ k.T / 4, axis=1) @ v for q, k, v in zip(*heads, strict=True)])
    states = norm(states + dense(attended, "attention.output.dense"), "encoder.layer.0.attention.output")
    wide = dense(states, "intermediate.dense")
    states = states + dense(wide * (1 + erf(wide / 2**0.5)) / 2, "output.dense")
    return norm(states, "encoder.layer.0.output").mean(axis=0)


def test_the_graph_computes_bert(tmp_path):
    texts = [*documents(5)[0], "soup", ""]
    [vectors] = Encoder(write_encoder(tmp_path)).encode(texts)
    expected = unit(np.array([plain_bert(tmp_path, text) for text in texts]))
    assert (unit(vectors) * expected).sum(axis=1).min() > 0.999


def test_a_vector_does_not_depend_on_other_texts_or_threads(tmp_path):
    name, texts = write_encoder(tmp_path), [*documents(20)[0], "goal " * 5_000, "\ud83d"]
    [together] = Encoder(name, threads=3).encode(texts)
    assert (together == [Encoder(name, threads=1).encode([text])[0][0] for text in texts]).all()


def test_a_folder_without_a_model_is_refused(tmp_path):
    with pytest.raises(DpbdError, match=r"has no config\.json"):
        Encoder(str(tmp_path)).encode(["soup"])


def test_replaced_weights_get_a_new_cache(tmp_path):
    key = Encoder(write_encoder(tmp_path)).key
    assert Encoder(str(tmp_path)).key == key
    assert Encoder(write_encoder(tmp_path)).key != key


@pytest.mark.parametrize(
    ("texts", "english"),
    [
        (["My card has not arrived and I would like a new one."], True),
        (["USB-C cable 2m black", "Nike Air Max 90", "LED desk lamp"], True),
        ([], True),
        (GERMAN, False),
        (["No he recibido la factura y nadie me contesta por teléfono."], False),
        (["送餐太慢了，菜都凉了 ok"], False),
    ],
)
def test_telling_english(texts, english):
    assert seems_english(texts) is english


def test_an_english_encoder_is_kept_from_other_languages(tmp_path):
    assert "does not know the language 'de'" in objection(Encoder(DEFAULT_ENCODER), "de", GERMAN)
    assert "another language" in objection(Encoder(DEFAULT_ENCODER), "en", GERMAN)
    assert objection(Encoder(write_encoder(tmp_path / "english", "en")), "de", GERMAN)
    assert objection(Encoder(write_encoder(tmp_path / "both", ["en", "de"])), "de", GERMAN) is None
    (tmp_path / "config.json").write_text('{"vocab_size": 30522}')  # no card, but English BERT's vocabulary
    assert objection(Encoder(str(tmp_path)), "de", GERMAN)


def test_the_default_encoder_knows_what_sentences_mean():
    """Downloads the two models."""
    texts = ["My card never came.", "I am still waiting for my bank card.", "The soup was too salty."]
    for vectors in Encoder(DEFAULT_ENCODER).encode(texts):
        _, alike, unlike = unit(vectors) @ unit(vectors)[0]
        assert alike > unlike + 0.05


def test_a_hub_model_with_only_an_onnx_export_is_used(tmp_path, monkeypatch):
    name, texts = write_encoder(tmp_path), documents(3)[0]
    config = json.loads((tmp_path / "config.json").read_text())
    graph, constants = bert_graph(config, tmp_path / "model.safetensors")
    export = onnx.load_from_string(graph)
    for tensor in export.graph.initializer:
        tensor.CopyFrom(onnx.numpy_helper.from_array(constants[tensor.name], tensor.name))
    onnx.save(export, tmp_path / "model.onnx")

    def download(_, file):
        if file not in ("config.json", "tokenizer.json", "model.onnx"):
            raise ConnectionError
        return str(tmp_path / file)

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
    [exported], [built] = Encoder("someone/model").encode(texts), Encoder(name).encode(texts)
    assert (unit(exported) * unit(built)).sum(axis=1).min() > 0.999
