"""What annotators wait for, through a real Label Studio, Redis and RQ worker on loopback.

python -m benchmarks.stream FILE [--documents 100000] [--encoder none] [--polling]
"""

from __future__ import annotations

import random
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import httpx

from benchmarks.relay import Forward, relay
from benchmarks.workload import arguments, corpus, keyword_rules, peak_megabytes, some_words, spread, timed
from dpbd_backend.studio.api import where
from dpbd_backend.studio.local import free_port, local_studio
from tests.live.people import Person
from tests.live.stack import Stack, choice, rules_on

DEMONSTRATIONS = 40
# Far quicker than any person, so that a retrain or a queue write is nearly always under way.
THINKING_SECONDS = (0.5, 2.0)


class Annotator:
    def __init__(self, person: Person, project: int, classes: list[str], seed: int) -> None:
        self.person, self.project, self.classes, self.chance = person, project, classes, random.Random(seed)
        self.demonstrated: dict[str, dict] = {}  # the annotation, by its document's text
        self.screens: list[tuple[dict, datetime]] = []
        self.waits: list[float] = []
        self.failures = 0

    def work(self, demonstrations: int) -> None:
        """Demonstrate so many times, and answer whatever else comes up, until no review is left."""
        task = self._next()
        while len(self.demonstrated) < demonstrations or is_review(task):
            time.sleep(self.chance.uniform(*THINKING_SECONDS))
            result, started = self._result(task), time.perf_counter()
            try:
                annotation = self.person.submit(task, result)
                if len(result) > 1:
                    self.demonstrated[task["data"]["text"]] = annotation
            except httpx.HTTPStatusError:
                self.failures += 1
            task = self._next()
            self.waits.append(time.perf_counter() - started)

    def _next(self) -> dict:
        task = self.person.next_task(self.project)
        self.screens.append((task, datetime.now().astimezone()))
        return task

    def _result(self, task: dict) -> list[dict]:
        if rules := rules_on(task):
            return [choice("rules", *list(rules.values())[:2])]
        result = [choice("label", self.chance.choice(self.classes))]
        if "dpbd-audit" in str(task["predictions"]):
            return result
        for number, word in enumerate(words := some_words(task["data"]["text"], self.chance)):
            value = {"start": word.start(), "end": word.end(), "labels": ["keyword"]}
            result.append(
                {"id": str(number), "from_name": "spans", "to_name": "text", "type": "labels", "value": value}
            )
        return result + [{"type": "relation", "from_id": "0", "to_id": "1", "direction": "right"}] * (
            len(words) > 1
        )


def is_review(task: dict) -> bool:
    return "dpbd-quote" in task["data"].get("dpbd_banner", "")


def since(annotation: dict, moment: datetime) -> float:
    return (moment - datetime.fromisoformat(annotation["created_at"])).total_seconds()


def report_alone(annotator: Annotator, heard: dict[int, datetime]) -> None:
    """`heard` is when each annotation's webhook came."""
    order = [(task["data"]["text"], is_review(task)) for task, _ in annotator.screens]
    reviews = {task["data"]["text"]: task for task, _ in annotator.screens if is_review(task)}
    late = Counter(order.index((text, True)) - order.index((text, False)) - 1 for text in reviews)
    print(
        f"the review was the very next screen after {late[0]} of {len(annotator.demonstrated)} demonstrations"
    )
    print(f"screens by which reviews were late: {dict(sorted(late.items()))}")
    made = [
        (annotator.demonstrated[text], datetime.fromisoformat(reviews[text]["created_at"]))
        for text in reviews
    ]
    print(f"annotation saved to review task created: {spread([since(*pair) for pair in made])}")
    if heard:
        waits = [(at - heard[annotation["id"]]).total_seconds() for annotation, at in made]
        print(f"webhook to review task created: {spread(waits)}")
    print(f"submit to next task: {spread(annotator.waits)}; {annotator.failures} submits failed", flush=True)


def report_team(team: list[Annotator], created: set[int]) -> None:
    demonstrated = {text: annotation for each in team for text, annotation in each.demonstrated.items()}
    seen = [
        (number, task, at) for number, each in enumerate(team) for task, at in each.screens if is_review(task)
    ]
    served = Counter(task for _, task in {(number, task["id"]) for number, task, _ in seen})
    print(
        f"three annotators: {len(created)} reviews for {len(demonstrated)} demonstrations; "
        f"{sum(served[task] == 1 for task in created)} served once, {sum(served[task] > 1 for task in created)} to "
        f"several, {len(created - served.keys())} to nobody; {sum(each.failures for each in team)} submits failed"
    )
    waited = [
        since(demonstrated[text], at)
        for _, task, at in seen
        if (text := task["data"]["text"]) in demonstrated
    ]
    print(f"annotation saved to review served: {spread(waited)}", flush=True)


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("--encoder", default="default", help="it runs in the background throughout")
    parser.add_argument("--polling", action="store_true", help="leave Label Studio's network protection on")
    options = parser.parse_args()
    texts, classes = corpus(options)

    with ExitStack() as running:
        folder = Path(running.enter_context(tempfile.TemporaryDirectory()))
        studio = running.enter_context(
            local_studio(folder / "studio", free_port(), webhooks=not options.polling)
        )
        stack = running.enter_context(
            Stack(folder, studio.url, studio.token, redis=True, encoder=options.encoder)
        )
        running.callback(lambda: print(stack.server.log.read_text()))
        heard: dict[int, datetime] = {}

        def note_time(event: dict, forward: Forward) -> httpx.Response | None:
            heard[event["annotation"]["id"]] = datetime.now().astimezone()
            return forward()

        with timed("import into Label Studio"):
            project = stack.client.create(texts, classes, backend_url=relay(stack.url, note_time))
        with timed("from then until the queue is ready"):
            project.wait()
        rules = keyword_rules(texts, classes, options.rules + 5)
        project.add_rules(*rules[5:])
        project.wait()

        people = [
            Annotator(Person(stack.studio, "annotator"), project.id, classes, seed) for seed in range(4)
        ]
        people[0].work(DEMONSTRATIONS)
        report_alone(people[0], heard)

        newest = max(len(texts), *(task["id"] for task, _ in people[0].screens))
        threads = [threading.Thread(target=each.work, args=(DEMONSTRATIONS // 3,)) for each in people[1:]]
        for thread in threads:
            thread.start()
        for thread in threads:
            thread.join()
        pages = stack.studio.tasks(project.id, where("id", "greater", newest))
        report_team(people[1:], {task["id"] for page, _ in pages for task in page if is_review(task)})

        ordered, trained = [], []
        for rule in rules[:5]:
            project.wait()
            started = time.perf_counter()
            project.add_rules(rule)
            wanted, times = project.summary()["revision"], {}
            while len(times) < 2:
                summary = project.summary()
                for stage in ("trained_revision", "queued_revision"):
                    if summary[stage] >= wanted:
                        times.setdefault(stage, time.perf_counter() - started)
                time.sleep(0.05)
            trained.append(times["trained_revision"])
            ordered.append(times["queued_revision"])
        print(f"verdict to new model: {spread(trained)}\nverdict to all queue writes done: {spread(ordered)}")
        with timed("dpbd export to CSV"):
            stack.run("export", project.id, folder / "labels.csv")
        print(
            f"peak memory of a dpbd process: {peak_megabytes(stack.server.popen.pid, stack.worker.popen.pid)} MB"
        )
        stack.server.kill()
        with timed("restart to serving, with the index and model loaded"):
            stack.server.start()
            while not project.status().get("quality"):
                time.sleep(0.05)


if __name__ == "__main__":
    main()
