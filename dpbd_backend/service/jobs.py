"""The work that workers do. A job reads its order and writes only new files, so killing one harms nothing."""

from __future__ import annotations

import json
import os
import threading
from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import Any

import numpy as np

from dpbd_backend.corpus import Corpus, Shard
from dpbd_backend.corpus.corpus import cached_shard, shard_folder
from dpbd_backend.corpus.folders import usable
from dpbd_backend.corpus.strings import Strings
from dpbd_backend.errors import DpbdError
from dpbd_backend.evidence import Evidence
from dpbd_backend.learning.options import Options
from dpbd_backend.rules import Rule
from dpbd_backend.service.artefact import Artefact
from dpbd_backend.service.functions import apply_functions, function_fields
from dpbd_backend.service.snapshot import evidence_from_json
from dpbd_backend.workbench import Workbench

ORDER, HEARTBEAT, OUTCOME, TEXTS = "order.json", "heartbeat", "outcome.json", "texts.npz"
HEARTBEAT_SECONDS = 2
ITEMS_PLANNED = 30
ENTRIES_SUGGESTED = 12
PROJECTS_IN_MEMORY = 3
Order = dict[str, Any]


def run(data_dir: str, job: str) -> None:
    # A worker on another host may mount the shared folder somewhere else.
    roots = [Path(root) for root in (data_dir, os.environ.get("DPBD_DATA_DIR")) if root]
    root = next((root for root in roots if (root / "jobs" / job / ORDER).exists()), None)
    if root is None:
        raise DpbdError(
            f"Job {job} was withdrawn, or this worker's DPBD_DATA_DIR is not the server's data folder."
        )
    folder, done = root / "jobs" / job, threading.Event()
    threading.Thread(target=_beat, args=(folder, done), daemon=True).start()
    try:
        order = json.loads((folder / ORDER).read_text())
        _finish(folder, KINDS[order["kind"]](root, folder, order))
    except Exception as error:
        cause = (
            error
            if isinstance(error, DpbdError | OSError)
            else f"{type(error).__name__}; see the worker's log"
        )
        _finish(folder, {"error": f"A job failed: {cause}"})
        raise
    finally:
        done.set()


def index(root: Path, folder: Path, order: Order) -> Order:
    with np.load(folder / TEXTS) as arrays:
        texts = Strings(arrays["utf8"], arrays["starts"])
    return {"key": cached_shard(texts, order["language"], root / "cache").key}


def retrain(root: Path, folder: Path, order: Order) -> Order:
    bench = _workbench(root, json.dumps(order["workbench"]))
    bench.evidence = evidence_from_json(order["evidence"])
    bench.fit()
    items = bench.next(ITEMS_PLANNED, pending=[Rule.parse(rule) for rule in order["pending"]])
    Artefact.write(root / order["artefact"], order["revision"], bench, items)
    return {}


def embed(root: Path, folder: Path, order: Order) -> Order:
    bench = _workbench(root, json.dumps(order["workbench"]))
    bench.prepare(order["block"])
    if bench.embeddings:
        return {}
    _workbench.cache_clear()  # this one has given up on the encoder, and the next should try again
    return {"no_encoder": bench.features_note}


def find_entities(root: Path, folder: Path, order: Order) -> Order:
    _workbench(root, json.dumps(order["workbench"])).corpus.entities[order["shard"]].find(order["first"])
    return {}


def answer(root: Path, folder: Path, order: Order) -> Order:
    (shard,) = _shards(root / "cache", [order["shard"]])
    return {"key": apply_functions(order["module"], shard, order["fields"], root / "cache")}


def labels_only(root: Path, folder: Path, order: Order) -> Order:
    bench = _workbench(root, json.dumps(order["workbench"]))
    bench.evidence = evidence_from_json(order["evidence"])
    return {"predictions": bench.labels_only_proba(order["documents"]).argmax(axis=1).tolist()}


def suggest_entries(root: Path, folder: Path, order: Order) -> Order:
    bench = _workbench(root, json.dumps(order["workbench"]))
    bench.evidence = Evidence(concepts={"concept": tuple(order["entries"])})
    return {"entries": bench.suggest_entries("concept", ENTRIES_SUGGESTED)}


def embed_queries(root: Path, folder: Path, order: Order) -> Order:
    """Leave the vectors in the cache, where the server finds them."""
    if embeddings := _workbench(root, json.dumps(order["workbench"])).embeddings:
        embeddings.of_phrases(order["texts"])
    return {}


KINDS: dict[str, Callable[[Path, Path, Order], Order]] = {
    job.__name__: job
    for job in (index, retrain, embed, find_entities, answer, labels_only, suggest_entries, embed_queries)
}


@lru_cache(PROJECTS_IN_MEMORY)
def _workbench(root: Path, described: str) -> Workbench:
    spec, cache = json.loads(described), root / "cache"
    shards = _shards(cache, spec["shards"])
    fields = spec["fields"] | function_fields(cache, shards, spec["answers"])
    corpus = Corpus(shards, spec["language"], fields, cache)
    return Workbench(corpus, spec["classes"], options=Options(**spec["options"]), background=True)


def _shards(cache: Path, keys: list[str]) -> list[Shard]:
    folders = [shard_folder(cache, key) for key in keys]
    if not all(map(usable, folders)):
        raise DpbdError("Part of the index is missing or damaged. It will be rebuilt.")
    return list(map(Shard.load, folders))


def _beat(folder: Path, done: threading.Event) -> None:
    while not done.is_set() and folder.exists():
        (folder / HEARTBEAT).touch()
        done.wait(HEARTBEAT_SECONDS)


def _finish(folder: Path, outcome: Order) -> None:
    if folder.exists():
        (draft := folder / f".{OUTCOME}").write_text(json.dumps(outcome))
        draft.rename(folder / OUTCOME)
