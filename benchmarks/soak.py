"""Five simulated annotators work on two projects while everything under them is killed and restarted.

    python -m benchmarks.soak [--actions 1000] [--minutes 30]

All of it runs on loopback, and stops by itself. The exit code is 1 if any promise is broken.
"""

import argparse
import csv
import json
import random
import re
import shutil
import sqlite3
import sys
import tempfile
import threading
import time
from collections import Counter
from contextlib import ExitStack, closing
from pathlib import Path

import httpx

from benchmarks.relay import relay
from dpbd_backend.cli.demo import TICKETS
from dpbd_backend.service.helpers import RESEND_SECONDS
from dpbd_backend.studio.local import free_port, local_studio
from tests.live.people import Person
from tests.live.stack import Stack, choice, highlight, rules_on

ANNOTATORS = 5
SECONDS_BETWEEN_FAULTS = 20


def unreliable_relay(target):
    """Drops, repeats and delays webhooks."""
    chance = random.Random(0)

    def spoil(_, forward):
        fate = chance.choice(["pass"] * 3 + ["drop", "repeat", "delay"])
        if fate in ("repeat", "delay"):
            threading.Timer(chance.uniform(1, 10), forward).start()
        return forward() if fate in ("pass", "repeat") else None

    return relay(target, spoil)


class Soak:
    def __init__(self, truth, projects, actions, minutes):
        self.truth, self.projects, self.actions = truth, projects, actions
        self.deadline = time.monotonic() + 60 * minutes
        self.done, self.failed, self.faults = Counter(), Counter(), Counter()

    @property
    def going(self):
        return self.done.total() < self.actions and time.monotonic() < self.deadline

    def result(self, task, chance):
        if rules := rules_on(task):
            return [choice("rules", *(tick for tick in rules.values() if chance.random() < 0.4))]
        text = task["data"]["text"]
        words = chance.sample(re.findall(r"[A-Za-z]+", text), chance.choice([0, 1, 1]))
        label = self.truth[text] if chance.random() < 0.9 else "bug"
        return [
            choice("label", label),
            *(highlight(text, word, chance.choice(["keyword", "cue"])) for word in words),
        ]

    def annotate(self, person, seed):
        chance, mine = random.Random(seed), []
        while self.going:
            action = (
                chance.choices(["submit", "skip", "edit", "delete"], [70, 8, 12, 10])[0] if mine else "submit"
            )
            step = action
            try:
                if action == "edit":
                    task, annotation = chance.choice(mine)
                    person.edit(annotation, self.result(task, chance))
                elif action == "delete":
                    person.delete(mine.pop(chance.randrange(len(mine)))[1])
                else:
                    step = "next task"
                    if not (task := person.next_task(chance.choice(self.projects).id)):
                        continue
                    time.sleep(chance.uniform(0.2, 1))
                    step, more = (
                        action,
                        {"was_cancelled": action == "skip", "lead_time": chance.uniform(5, 30)},
                    )
                    mine.append((task, person.submit(task, self.result(task, chance), **more)))
                self.done[action] += 1
            except httpx.TransportError:
                time.sleep(1)  # Label Studio is down
            except httpx.HTTPStatusError as error:
                cause = (
                    "database is locked" if "is locked" in error.response.text else error.response.status_code
                )
                self.failed[f"{step}: {cause}"] += 1

    def disturb(self, faults):
        while self.going:
            for name, fault in faults.items():
                time.sleep(SECONDS_BETWEEN_FAULTS)
                if not self.going:
                    return
                fault()
                self.faults[name] += 1
                print(f"{time.strftime('%H:%M:%S')} {name}, after {self.done.total()} actions", flush=True)


def restarting(process):
    def restart():
        process.kill()
        time.sleep(5)
        process.start()

    return restart


def broken_promises(stack, projects, folder):
    stack.client.back_up(folder / "copy.sqlite")
    with closing(sqlite3.connect(folder / "copy.sqlite")) as store:
        stored = store.execute(
            "SELECT id, task, skipped, result FROM annotations WHERE NOT retracted"
        ).fetchall()
        reviews = dict(store.execute("SELECT id, review_of FROM helpers WHERE review_of IS NOT NULL"))
    ours = {number: (task, bool(skipped), json.loads(result)) for number, task, skipped, result in stored}
    tasks = [task for project in projects for task in stack.studio.all_tasks(project.id)]
    theirs = {
        a["id"]: (task["id"], a["was_cancelled"], a["result"]) for task in tasks for a in task["annotations"]
    }
    print(f"Label Studio holds {len(theirs)} annotations, and we hold {len(ours)}")
    if ours != theirs:
        yield f"our evidence differs on {sum(ours.get(key) != theirs.get(key) for key in ours | theirs)} annotations"

    shown = Counter(reviews.get(task["data"].get("dpbd_helper")) for task in tasks)
    del shown[None]
    print(f"{shown.total()} review tasks for {len(shown)} demonstrations")
    if shown.total() != len(shown):
        twice = [
            (t["id"], t["created_at"]) for t in tasks if shown[reviews.get(t["data"].get("dpbd_helper"))] > 1
        ]
        yield f"a demonstration has two reviews: the tasks {twice}"

    before = [project.labels() for project in projects]
    for process in (stack.server, stack.worker):
        process.kill()
    for derived in ("cache", "artefacts"):
        shutil.rmtree(stack.data_dir / derived)
    for process in (stack.worker, stack.server):
        process.start()
    for project, labels in zip(projects, before, strict=True):
        project.wait(timeout=300)
        if not project.labels().equals(labels):
            yield f"project {project.id} differs when rebuilt from scratch:\n{labels.compare(project.labels())}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=1_000)
    parser.add_argument("--minutes", type=float, default=30, help="stop then, however far it has got")
    arguments = parser.parse_args()
    with TICKETS.open(encoding="utf-8", newline="") as file:
        truth = {row["text"]: row["label"] for row in csv.DictReader(file)}

    with ExitStack() as running:
        folder, port = Path(running.enter_context(tempfile.TemporaryDirectory())), free_port()
        studio_running = running.enter_context(ExitStack())
        studio = studio_running.enter_context(local_studio(folder / "studio", port))
        stack = running.enter_context(Stack(folder, studio.url, studio.token, redis=True))

        def restart_studio():
            studio_running.close()
            studio_running.enter_context(local_studio(folder / "studio", port))

        relayed, classes = unreliable_relay(stack.url), sorted(set(truth.values()))
        projects = [stack.client.create(list(truth), classes, backend_url=relayed) for _ in range(2)]
        for project in projects:
            project.wait()
        soak = Soak(truth, projects, arguments.actions, arguments.minutes)
        people = [Person(stack.studio, f"annotator{number}") for number in range(ANNOTATORS)]
        threads = [
            threading.Thread(target=soak.annotate, args=(each, seed)) for seed, each in enumerate(people)
        ]
        for thread in threads:
            thread.start()
        soak.disturb(
            {
                "killed the server": restarting(stack.server),
                "killed the worker": restarting(stack.worker),
                "killed Redis": restarting(stack.redis),
                "killed Label Studio": restart_studio,
                "emptied Redis": lambda: stack.ask_redis("FLUSHALL"),
            }
        )
        for thread in threads:
            thread.join()
        time.sleep(RESEND_SECONDS + 10)  # for late webhooks, and imports that were cut off
        for project in projects:
            project.wait(timeout=300)

        print(
            f"done: {dict(soak.done)}\nfaults: {dict(soak.faults)}\nrefused by Label Studio: {dict(soak.failed)}"
        )
        print(stack.server.log.read_text())
        broken = list(broken_promises(stack, projects, folder))
        broken += [
            f"{count} times, {what}"
            for what, count in soak.failed.items()
            if what.startswith(("submit", "skip"))
        ]
        broken += ["time ran out"] * (soak.done.total() < arguments.actions)
    print("\n".join(f"BROKEN: {promise}" for promise in broken) or "every promise held")
    return bool(broken)


if __name__ == "__main__":
    sys.exit(main())
