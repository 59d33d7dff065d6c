"""Sentence encoders, run by onnxruntime."""

from __future__ import annotations

import json
import os
import re
import zlib
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from dpbd_backend.errors import DpbdError

# The first is good at topics and the second at tone; docs/effort.md measures each alone.
DEFAULT_ENCODER = "sentence-transformers/all-MiniLM-L6-v2+intfloat/e5-small-v2"
MULTILINGUAL_ENCODER = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
TOKENS_READ = 128
CHARACTERS_READ = 20 * TOKENS_READ
ONNX_FILES = ("onnx/model_quantized.onnx", "onnx/model.onnx", "model.onnx")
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
        """The languages that the model's card lists, if it has one."""
        from huggingface_hub.repocard import metadata_load

        card = self._file("README.md")
        listed = ((card and metadata_load(card)) or {}).get("language") or []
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
    def _tokenizer(self) -> Any:
        from tokenizers import Tokenizer

        tokenizer = Tokenizer.from_file(str(self._needed("tokenizer.json")))
        tokenizer.no_padding()
        tokenizer.enable_truncation(TOKENS_READ)
        return tokenizer

    @cached_property
    def _session(self) -> Any:
        import onnxruntime

        from dpbd_backend.corpus.bert_graph import bert_graph

        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # texts run side by side, which scales better
        config = json.loads(self._needed("config.json").read_text(encoding="utf-8"))
        if config.get("model_type") == "bert" and (weights := self._file("model.safetensors")):
            # Higher levels fuse each residual into an operator that is several times slower.
            options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
            return onnxruntime.InferenceSession(bert_graph(config, weights), options)
        return onnxruntime.InferenceSession(self._needed(*ONNX_FILES), options)

    def _needed(self, *names: str) -> Path:
        if found := next(filter(None, map(self._file, names)), None):
            return found
        raise EncoderError(
            f"The encoder {self.name} has no {names[0]}. Give a hub name or a folder with config.json, "
            "tokenizer.json, and BERT weights in model.safetensors or an ONNX export."
        )

    def _file(self, name: str) -> Path | None:
        if Path(self.name).is_dir():
            return path if (path := Path(self.name, name)).is_file() else None
        from huggingface_hub import hf_hub_download, try_to_load_from_cache
        from huggingface_hub.errors import EntryNotFoundError, LocalEntryNotFoundError

        try:
            # A file once fetched is kept to: it needs no network, and cached vectors stay comparable.
            cached = try_to_load_from_cache(self.name, name)
            return Path(cached if isinstance(cached, str) else hf_hub_download(self.name, name))
        except Exception as error:  # the hub's errors share no base with those of its HTTP client
            if isinstance(error, EntryNotFoundError) and not isinstance(error, LocalEntryNotFoundError):
                return None
            raise EncoderError(
                f"The encoder {self.name} is not a folder and could not be fetched from the Hugging Face hub "
                f"({type(error).__name__}). Check its name and the network, or give a folder."
            ) from error


def unit(vectors: np.ndarray) -> np.ndarray:
    """Rows scaled to length one, as float32; a zero row stays zero."""
    vectors = np.asarray(vectors, dtype=np.float32)
    return vectors / np.maximum(np.sqrt(np.einsum("ij,ij->i", vectors, vectors)), 1e-12)[:, None]
