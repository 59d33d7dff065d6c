"""Keeps a project's shards covering its documents. Each missing shard is a job."""

from __future__ import annotations

import numpy as np

from dpbd_backend.corpus import Shard
from dpbd_backend.corpus.corpus import shard_folder, shard_sizes
from dpbd_backend.corpus.folders import usable
from dpbd_backend.corpus.indexing import shard_key
from dpbd_backend.corpus.strings import Strings
from dpbd_backend.service import jobs
from dpbd_backend.service.project import Project
from dpbd_backend.service.runners import PREPARE, Job, Runner

SMALL_SHARD = 500  # new documents join a last shard smaller than this, so that a trickle makes few shards


class Indexer:
    def __init__(self, project: Project, runner: Runner) -> None:
        self.project, self.runner = project, runner
        self.jobs: dict[int, Job] = {}  # by their shard's first document
        self._loaded: dict[str, Shard] = {}

    def step(self) -> bool:
        """Returns whether every document is indexed."""
        ledger = self.project.ledger
        if not self.jobs:
            self._plan()
        planned = ledger.rows("SELECT first, count, key FROM shards WHERE project = ? ORDER BY first")
        keys = [row["key"] for row in planned]
        if self.project.corpus and [shard.key for shard in self.project.corpus.shards] == keys:
            return True
        ready = [self._load(*row) for row in planned]
        if all(ready) and keys:
            self._loaded = {key: self._loaded[key] for key in keys}
            self.project.use_shards([self._loaded[key] for key in keys])
        return all(ready)

    def check(self) -> None:
        """Look again at the shards on disk, and have any that is damaged or deleted built anew."""
        if not all(usable(shard_folder(self.project.cache_dir, key)) for key in self._loaded):
            self._loaded, self.project.corpus = {}, None

    def _plan(self) -> None:
        ledger, language = self.project.ledger, self.project.record.language
        last = ledger.rows("SELECT first, count FROM shards WHERE project = ? ORDER BY first DESC LIMIT 1")
        first, count = last[0] if last else (0, 0)
        total = ledger.document_count
        if total == first + count:
            return
        first += count if count >= SMALL_SHARD else 0
        rows = []
        for size in shard_sizes([len(text) for text in ledger.texts(first, total)]):
            rows.append(
                (
                    ledger.key,
                    first,
                    size,
                    shard_key(Strings.pack(ledger.texts(first, first + size)), language),
                )
            )
            first += size
        with ledger.store.transaction():
            ledger.store.write_each("INSERT OR REPLACE INTO shards VALUES (?, ?, ?, ?)", rows)
            ledger.bump()

    def _load(self, first: int, count: int, key: str) -> bool:
        ledger, folder = self.project.ledger, shard_folder(self.project.cache_dir, key)
        if job := self.jobs.get(first):
            if not job.over():
                return False
            outcome = self.jobs.pop(first).collect()
            # A later release may index differently, and so name the shard differently.
            ledger.write(
                "UPDATE shards SET key = ?3 WHERE project = ?1 AND first = ?2", first, outcome["key"]
            )
            if outcome["key"] != key:
                return False
        if key not in self._loaded and usable(folder):
            self._loaded[key] = Shard.load(folder)
        if key not in self._loaded:
            job = Job(self.project.data_dir, {"kind": "index", "language": self.project.record.language})
            texts = Strings.pack(ledger.texts(first, first + count))
            np.savez(job.folder / jobs.TEXTS, utf8=texts.utf8, starts=texts.starts)
            self.jobs[first] = job.start(self.runner, PREPARE)
        return key in self._loaded
