"""Where jobs run: on RQ workers if there is a Redis, else in local processes.

Either way a job is a folder, which holds its order, its heartbeat and its outcome.
"""

from __future__ import annotations

import json
import multiprocessing
import os
import shutil
import signal
import threading
import time
import uuid
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from pathlib import Path
from typing import Any, Protocol

from redis import Redis, RedisError
from rq import Queue, Worker
from rq.job import Job as RedisJob
from rq.serializers import JSONSerializer
from threadpoolctl import threadpool_limits

from dpbd_backend.errors import DpbdError
from dpbd_backend.service import jobs

RETRAIN, PREPARE = "dpbd-retrain", "dpbd-prepare"
# Annotators' requests come before retraining, and retraining before indexing and embedding.
NICENESS = {RETRAIN: 5, PREPARE: 15}
SILENCE_SECONDS = 20  # a job whose heartbeat stops for this long has lost its worker
LONGEST_JOB_SECONDS = 6 * 3600
LOST = "A job was lost: its worker stopped, or cannot see the data folder. It will be run again."


class Runner(Protocol):
    name: str

    def start(self, queue: str, data_dir: Path, job: str) -> Callable[[], bool]:
        """Queue a job. Returns a test of whether the runner still has it, waiting or running."""

    def workers(self, queue: str) -> int: ...

    def close(self) -> None: ...


class Job:
    def __init__(self, data_dir: Path, order: dict[str, Any]) -> None:
        self.data_dir, self.order = data_dir.resolve(), order
        self.folder = self.data_dir / "jobs" / uuid.uuid4().hex
        self.folder.mkdir(parents=True)
        self._held: Callable[[], bool] = lambda: False
        self._beat: tuple[int, float] | None = None

    def start(self, runner: Runner, queue: str) -> Job:
        try:
            (self.folder / jobs.ORDER).write_text(json.dumps(self.order))
            self._held = runner.start(queue, self.data_dir, self.folder.name)
        except BaseException:
            self.discard()
            raise
        return self

    @property
    def running(self) -> bool:
        return (self.folder / jobs.HEARTBEAT).exists()

    def over(self) -> bool:
        """Whether it has ended, or been lost."""
        return (self.folder / jobs.OUTCOME).exists() or not self._held() or self._silent()

    def collect(self) -> dict[str, Any]:
        """What a job that is over returned. Raises if it failed or was lost."""
        path = self.folder / jobs.OUTCOME
        outcome = json.loads(path.read_text()) if path.exists() else {"error": LOST}
        self.discard()
        if "error" in outcome:
            raise DpbdError(outcome["error"])
        return outcome

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)

    def _silent(self) -> bool:
        if not self.running:
            return False
        # Only a change in the stamp is read, since the worker's clock may differ from ours.
        stamp = (self.folder / jobs.HEARTBEAT).stat().st_mtime_ns
        if self._beat is None or self._beat[0] != stamp:
            self._beat = stamp, time.monotonic()
        return time.monotonic() - self._beat[1] > SILENCE_SECONDS


class RedisRunner:
    name = "RQ on Redis"

    def __init__(self, url: str) -> None:
        self.redis = connect_redis(url, socket_timeout=5)

    def start(self, queue: str, data_dir: Path, job: str) -> Callable[[], bool]:
        times = {"job_timeout": LONGEST_JOB_SECONDS, "result_ttl": 60, "failure_ttl": 86_400}
        waiting = Queue(queue, self.redis, serializer=JSONSerializer)
        _reaching_redis(waiting.enqueue, jobs.run, str(data_dir), job, job_id=job, **times)
        untaken_since = None

        def held() -> bool:
            nonlocal untaken_since
            status = _reaching_redis(self.redis.hget, RedisJob.key_for(job), "status")
            # A worker that dies just as it takes a job leaves it in no queue, and with no heartbeat.
            if (data_dir / "jobs" / job / jobs.HEARTBEAT).exists() or job in _reaching_redis(
                waiting.get_job_ids
            ):
                untaken_since = None
            else:
                untaken_since = untaken_since or time.monotonic()
            stranded = untaken_since is not None and time.monotonic() - untaken_since > SILENCE_SECONDS
            return status in (b"queued", b"started") and not stranded

        return held

    def workers(self, queue: str) -> int:
        return _reaching_redis(Worker.count, queue=Queue(queue, self.redis, serializer=JSONSerializer))

    def close(self) -> None:
        self.redis.close()


class LocalRunner:
    name = "local worker processes"

    def __init__(self) -> None:
        self._pools: dict[str, ProcessPoolExecutor] = {}
        self._lock = threading.Lock()

    def start(self, queue: str, data_dir: Path, job: str) -> Callable[[], bool]:
        with self._lock:
            try:
                future = self._pools[queue].submit(jobs.run, str(data_dir), job)
            except (KeyError, BrokenExecutor):
                context = multiprocessing.get_context("spawn")
                self._pools[queue] = ProcessPoolExecutor(
                    1, context, initializer=_serve_parent, initargs=(queue,)
                )
                future = self._pools[queue].submit(jobs.run, str(data_dir), job)
        return lambda: not future.done()

    def workers(self, queue: str) -> int:
        return 1

    def close(self) -> None:
        # A killed job harms nothing, so there is no reason to wait for one.
        for pool in self._pools.values():
            for process in list((pool._processes or {}).values()):
                process.kill()
            pool.shutdown(cancel_futures=True)


def connect_redis(url: str, **options: Any) -> Redis:
    try:
        return Redis.from_url(url, socket_connect_timeout=5, **options)
    except ValueError as error:
        raise DpbdError(f"DPBD_REDIS_URL is not a Redis address: {error}") from None


def end_with_parent() -> None:
    """Have this child process stop when its parent does, even if that was killed."""

    def watch() -> None:
        if parent := multiprocessing.parent_process():
            parent.join()
            os._exit(0)

    threading.Thread(target=watch, daemon=True).start()


def give_way(queue: str) -> None:
    # BLAS threads spin while they wait for each other, which is ruinous on cores that we share.
    threadpool_limits(1)
    if hasattr(os, "nice"):
        os.nice(NICENESS[queue])


def _serve_parent(queue: str) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    end_with_parent()
    give_way(queue)


def _reaching_redis(call: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
    try:
        return call(*arguments, **options)
    except RedisError as error:
        raise DpbdError(f"Redis does not answer ({error}). Start it, or correct DPBD_REDIS_URL.") from None
