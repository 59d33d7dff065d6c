"""RQ workers: one process for each queue, so that indexing never delays a retrain."""

from __future__ import annotations

import multiprocessing
from collections.abc import Sequence
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from redis import RedisError
from rq import SimpleWorker
from rq.serializers import JSONSerializer

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.runners import connect_redis, end_with_parent, give_way

# A dead worker stays listed for this long, and an idle one asks again a little sooner.
WORKER_TTL_SECONDS = 30


def work(redis_url: str, queues: Sequence[str]) -> None:
    """Serve the queues until interrupted. A process that dies is replaced."""
    try:
        with connect_redis(redis_url) as redis:
            redis.ping()
    except RedisError as error:
        raise DpbdError(f"Redis does not answer ({error}). Start it, or correct DPBD_REDIS_URL.") from None
    context = multiprocessing.get_context("spawn")
    processes: dict[str, BaseProcess] = {}
    try:
        while True:
            for queue in queues:
                if queue not in processes or not processes[queue].is_alive():
                    processes[queue] = context.Process(target=_serve, args=(redis_url, queue))
                    processes[queue].start()
            wait([process.sentinel for process in processes.values()])
    finally:
        for process in processes.values():
            process.terminate()
        for process in processes.values():
            process.join(2)
            process.kill()


def _serve(redis_url: str, queue: str) -> None:
    end_with_parent()
    give_way(queue)
    # This kind of worker does not fork, so indexes and features stay in memory between jobs.
    worker = SimpleWorker(
        [queue], connection=connect_redis(redis_url), serializer=JSONSerializer, worker_ttl=WORKER_TTL_SECONDS
    )
    worker.max_connection_wait_time = 4
    worker.work()
