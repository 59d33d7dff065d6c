"""Time and memory as a corpus grows, on a real server and RQ workers but with no Label Studio.

    python -m benchmarks.scale FILE --documents 1000000 [--classes 150] [--workers 2]

The printed digest of the labels is the same for any number of workers.
"""

from __future__ import annotations

import hashlib
import random
import tempfile
import time
from contextlib import ExitStack, closing
from pathlib import Path

from benchmarks.workload import arguments, corpus, keyword_rules, peak_megabytes, some_words, spread, timed
from dpbd_backend import Link, Options, Span, Workbench
from dpbd_backend.learning.fitted import Fitted
from dpbd_backend.service.backend import STORE_FILE
from dpbd_backend.service.ledger import OWN, Ledger
from dpbd_backend.service.record import Followed, Record
from dpbd_backend.service.store import Store, timestamp
from dpbd_backend.studio.config import classification_config
from dpbd_backend.studio.local import free_port
from tests.live.stack import Process, Stack, choice

LABELS = 200
TASKS_AT_ONCE = 10_000


def fill(data_dir: Path, texts: list[str], classes: list[str]) -> None:
    """Store the documents and some labels as a detached project, which never calls Label Studio."""
    data_dir.mkdir()
    own, config = Followed(id=1, created_at=timestamp()), classification_config(classes)
    settled = {"active": False, "evaluation_share": 0.0, "options": {"encoder": "none"}}
    with closing(Store(data_dir / STORE_FILE)) as store:
        ledger = Ledger.add(store, Record(own=own, title="Scale", config=config, backend_url="", **settled))
        for first in range(0, len(texts), TASKS_AT_ONCE):
            batch = enumerate(texts[first : first + TASKS_AT_ONCE], first + 1)
            ledger.put_tasks([{"id": task, "data": {"text": text}} for task, text in batch])
        for task in range(1, LABELS + 1):
            result, now = [choice("label", classes[task % len(classes)])], timestamp()
            ledger.put_annotations(
                OWN, task, [{"id": task, "created_at": now, "updated_at": now, "result": result}]
            )


def demonstration_seconds(
    data_dir: Path, texts: list[str], classes: list[str], rules: list[str]
) -> list[float]:
    """Two linked highlights each time, as the server does it: with the last fit, and the rules matched."""
    options = Options(encoder="none")
    bench = Workbench(texts, classes, cache_dir=data_dir / "cache", options=options, background=True)
    bench.fitted = Fitted.load(max(data_dir.glob("artefacts/*/*/fitted")))
    for rule in rules:
        bench.judge(rule, "accept")
        bench.matches(rule)
    chance, seconds = random.Random(0), []
    for index in chance.sample(range(len(texts)), 100):
        spans = [Span(*word.span()) for word in some_words(texts[index], chance)]
        started = time.perf_counter()
        bench.demonstrate(index, chance.choice(classes), spans, [Link(0, 1)] * (len(spans) > 1))
        seconds.append(time.perf_counter() - started)
    return seconds


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--workers", type=int, default=2)
    options = parser.parse_args()
    texts, classes = corpus(options)
    rules = keyword_rules(texts, classes, options.rules + 3)

    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        with timed("store the documents"):
            fill(folder / "data", texts, classes)
        stack = Stack(folder, f"http://127.0.0.1:{free_port()}", "unused", redis=True)
        workers = [stack.worker]
        with timed("start, index and train for the first time"):
            running.enter_context(stack)
            for _ in range(options.workers - 1):
                workers.append(Process(stack.worker.command, stack.worker.log, stack.env).start())
                running.callback(workers[-1].kill)
            project = stack.client.project(1)
            project.wait()
        project.add_rules(*rules[3:])
        project.wait()
        seconds = []
        for rule in rules[:3]:
            started = time.perf_counter()
            project.add_rules(rule)
            project.wait()
            seconds.append(time.perf_counter() - started)
        print(f"verdict to new model and order: {spread(seconds)}", flush=True)
        with timed("dpbd export to CSV"):
            stack.run("export", 1, out := folder / "labels.csv")
        with out.open("rb") as file:
            print(f"digest of the labels: {hashlib.file_digest(file, 'sha256').hexdigest()[:16]}")
        peaks = peak_megabytes(stack.server.popen.pid), peak_megabytes(*(each.popen.pid for each in workers))
        print("peak memory: server {} MB, worker {} MB".format(*peaks))
        stack.server.kill()
        with timed("restart to serving, with the index and model loaded"):
            stack.server.start()
            while not project.status().get("quality"):
                time.sleep(0.05)
        seconds = demonstration_seconds(stack.data_dir, texts, classes, rules)
        print(f"demonstration to ranked candidates: {spread(seconds)}")


if __name__ == "__main__":
    main()
