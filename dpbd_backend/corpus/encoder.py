"""Sentence encoders, run by onnxruntime."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dpbd_backend.errors import DpbdError

# The first is good at topics and the second at tone.
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2+intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKENS_READ = 128
CHARACTERS_READ = 20 * TOKENS_READ
ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
NEEDED = "config.json, tokenizer.json, and BERT weights in model.safetensors or an ONNX export"
ENGLISH_VOCABULARIES = (28_996, 30_522, 30_527, 50_265)  # the sizes of BERT's, MPNet's and RoBERTa's
E5_NAME = re.compile(r"\be5\b")


class EncoderError(DpbdError):
    """The encoder's files cannot be had."""


class Encoder:
    """One model, or several joined by `+`; each is a hub name or a folder. Nothing loads until it is used."""

    def __init__(self, name: str, threads: int | None = None) -> None:
        self.name = name
        self.threads = threads or int(os.environ.get("OMP_NUM_THREADS") or os.cpu_count() or 1)
        self.networks = [Network(part) for part in ([name] if Path(name).is_dir() else name.split("+"))]

    @cached_property
    def key(self) -> str:
        """Names the vectors in a cache. A folder is known by its files too, as they may be replaced."""
        files = [path for net in self.networks for path in sorted(Path(net.name).glob("*.*"))]
        identity = [self.name, TOKENS_READ, *((path.name, path.stat().st_mtime_ns) for path in files)]
        return f"{zlib.crc32(json.dumps(identity).encode()):08x}"

    def encode(self, texts: Sequence[str], batch: int = 1) -> list[np.ndarray]:
        """For each model, (texts, dimensions) int8 directions; `unit` makes vectors of them.

        Texts in one batch share their rounding, so only a batch of one always gives the same vector.
        """
        return [network.encode(texts, batch, self.threads) for network in self.networks]


class Network:
    """One transformer, whose states are averaged over a text's tokens."""

    def __init__(self, name: str) -> None:
        self.name = name
        # The E5 family was trained with this before every text.
        self._prefix = "query: " if E5_NAME.search(Path(name).name.lower()) else ""

    def languages(self) -> list[str]:
        """The languages that the model's card lists or its vocabulary shows; none if neither says."""
        from huggingface_hub.repocard import metadata_load

        listed: str | list = []
        with suppress(EncoderError):
            listed = (metadata_load(self._file("README.md")) or {}).get("language") or []
        if not listed and self._config.get("vocab_size") in ENGLISH_VOCABULARIES:
            return ["en"]
        return [str(code) for code in ([listed] if isinstance(listed, str) else listed)]

    def encode(self, texts: Sequence[str], batch: int, threads: int) -> np.ndarray:
        session, tokenizer = self._session, self._tokenizer
        whole = (text[:CHARACTERS_READ].encode("utf-8", "replace").decode() for text in texts)
        ids = [tokenizer.encode(self._prefix + text).ids for text in whole]
        lengths = np.array([len(row) for row in ids])
        alike = (np.flatnonzero(lengths == length) for length in np.unique(lengths))
        batches = [rows[at : at + batch] for rows in alike for at in range(0, len(rows), batch)]
        types = {given.name: np.int32 if "32" in given.type else np.int64 for given in session.get_inputs()}

        def run(rows: np.ndarray) -> np.ndarray:
            tokens = np.array([ids[row] for row in rows])
            given = {"input_ids": tokens, "attention_mask": 0 * tokens + 1, "token_type_ids": 0 * tokens}
            return session.run(None, {name: given[name].astype(types[name]) for name in types})[0].mean(
                axis=1
            )

        with ThreadPoolExecutor(threads) as pool:
            vectors = np.vstack(list(pool.map(run, batches)))[np.argsort(np.concatenate(batches))]
        return np.round(127 * vectors / np.abs(vectors).max(axis=1, keepdims=True)).astype(np.int8)

    @cached_property
    def _config(self) -> dict[str, Any]:
        return json.loads(self._file("config.json").read_text(encoding="utf-8"))

    @cached_property
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._file("tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.enable_truncation(TOKENS_READ)
        return tokenizer

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        from dpbd_backend.corpus.bert_graph import bert_graph

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side, which scales better
        config = self._config
        weights = self._file(*["model.safetensors"] * (config.get("model_type") == "bert"), *ONNX_FILES)
        if weights.suffix == ".onnx":
            return onnxruntime.InferenceSession(weights, options)
        # Higher levels fuse each residual into an operator that is several times slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        graph, constants = bert_graph(config, weights)
        values = list(map(onnxruntime.OrtValue.ortvalue_from_numpy, constants.values()))
        options.add_external_initializers(list(constants), values)  # the session takes its own copy
        return onnxruntime.InferenceSession(graph, options)

    def _file(self, *names: str) -> Path:
        """The first of these files that the model has."""
        if not Path(self.name).is_dir():
            return self._fetched(names)
        for path in (Path(self.name, name) for name in names):
            if path.is_file():
                return path
        raise EncoderError(f"The encoder {self.name} has no {names[0]}. It needs {NEEDED}.")

    def _fetched(self, names: Sequence[str]) -> Path:
        from huggingface_hub import hf_hub_download, try_to_load_from_cache

        # A file once fetched is kept to: it needs no network, and cached vectors stay comparable.
        for fetch in (try_to_load_from_cache, hf_hub_download):
            for name in names:
                with suppress(Exception):  # the hub's errors share no base with those of its HTTP client
                    if isinstance(path := fetch(self.name, name), str):
                        return Path(path)
        raise EncoderError(
            f"The encoder {self.name} is not a folder and could not be fetched from the Hugging Face hub. "
            f"Check its name and the network, or give a folder with {NEEDED}."
        )


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length one, as float32; a zero row stays zero."""
    vectors = np.asarray(vectors, dtype=np.float32)
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
