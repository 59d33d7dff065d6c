"""Generated documents whose classes are known, and a tiny encoder that knows their words."""

import json

import numpy as np
from safetensors.numpy import save_file
from tokenizers import Tokenizer, models, pre_tokenizers, processors

from dpbd_backend import Workbench
from dpbd_backend.learning.options import Options

TOPICS = {
    "food": "food bread cheese soup pasta salad butter pepper onion rice apple honey",
    "sport": "sport goal match coach league striker referee stadium tackle trophy sprint racket",
    "travel": "travel flight hotel luggage passport airport train ticket beach ferry visa hostel",
}
FILLER = "the a we it was and then very today there some again with about people really thing time"
CLASSES = list(TOPICS)
WIDTH = 32


def documents(count, seed=0, shares=None):
    """Texts of three words of their class among filler, and each one's class number."""
    random = np.random.default_rng(seed)
    gold = random.choice(len(CLASSES), count, p=shares)
    words = [
        [*random.choice(TOPICS[CLASSES[label]].split(), 3), *random.choice(FILLER.split(), 6)]
        for label in gold
    ]
    return [" ".join(random.permutation(each)) for each in words], gold


def workbench(texts, classes=CLASSES, cache_dir=None, background=False, **options):
    options = Options(**{"encoder": "none", **options})
    return Workbench(texts, classes, cache_dir=cache_dir, options=options, background=background)


def label(bench, gold, indices):
    for index in indices:
        bench.demonstrate(index, bench.classes[gold[index]])


def accuracy(probabilities, gold):
    return (probabilities.argmax(axis=1) == gold).mean()


def write_encoder(folder, languages=None):
    """A one-layer BERT with random weights, in which the words of a class lie close together."""
    random = np.random.default_rng(0)
    groups = [["[UNK]", "[CLS]"], FILLER.split(), *(words.split() for words in TOPICS.values())]
    vocabulary = [word for group in groups for word in group]
    vectors = [random.normal(size=WIDTH) + random.normal(size=(len(group), WIDTH)) / 2 for group in groups]
    weights = {
        "embeddings.word_embeddings.weight": np.vstack(vectors),
        "embeddings.position_embeddings.weight": random.normal(size=(128, WIDTH)) / 20,
        "embeddings.token_type_embeddings.weight": random.normal(size=(2, WIDTH)) / 20,
    }
    layer = "encoder.layer.0"
    dense = ["self.query", "self.key", "self.value", "output.dense"]
    for name in [*(f"attention.{part}" for part in dense), "intermediate.dense", "output.dense"]:
        weights[f"{layer}.{name}.weight"] = random.normal(size=(WIDTH, WIDTH)) / 8
        weights[f"{layer}.{name}.bias"] = random.normal(size=WIDTH) / 8
    for name in ("embeddings", f"{layer}.attention.output", f"{layer}.output"):
        weights[f"{name}.LayerNorm.weight"] = 1 + random.normal(size=WIDTH) / 8
        weights[f"{name}.LayerNorm.bias"] = random.normal(size=WIDTH) / 8

    folder.mkdir(parents=True, exist_ok=True)
    save_file(
        {name: array.astype(np.float32) for name, array in weights.items()}, folder / "model.safetensors"
    )
    config = {"model_type": "bert", "num_hidden_layers": 1, "num_attention_heads": 2, "layer_norm_eps": 1e-12}
    (folder / "config.json").write_text(json.dumps(config))
    tokenizer = Tokenizer(models.WordLevel({word: i for i, word in enumerate(vocabulary)}, "[UNK]"))
    tokenizer.pre_tokenizer = pre_tokenizers.Whitespace()
    tokenizer.post_processor = processors.TemplateProcessing("[CLS] $A", special_tokens=[("[CLS]", 1)])
    tokenizer.save(str(folder / "tokenizer.json"))
    if languages:
        (folder / "README.md").write_text(f"---\nlanguage: {json.dumps(languages)}\n---\n")
    return str(folder)
