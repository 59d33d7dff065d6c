"""A real backend with real workers and no Label Studio: its projects are detached, and filled by hand."""

import csv
import re
from contextlib import closing, contextmanager
from importlib.resources import files
from itertools import count
from threading import Thread

from markupsafe import Markup
from waitress.server import create_server

from dpbd_backend.dashboard import dashboard
from dpbd_backend.rules import Candidate, Rule
from dpbd_backend.service.app import create_app
from dpbd_backend.service.backend import Backend
from dpbd_backend.service.editing import edit
from dpbd_backend.service.edits import SetConcept, SetRule
from dpbd_backend.service.ledger import OWN, draw_of
from dpbd_backend.service.record import Followed, Record
from dpbd_backend.service.store import timestamp
from dpbd_backend.settings import Settings
from dpbd_backend.studio.config import classification_config, wrapped
from dpbd_backend.studio.layout import HELPER_KEY, read_layout
from dpbd_backend.studio.results import choice_id
from tests.live.stack import choice, eventually, highlight

SECRET = "a secret for tests"


def tickets():
    """The demo's texts and their classes."""
    with files("dpbd_backend.cli").joinpath("demo_tickets.csv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file))
    return [row["text"] for row in rows], [row["label"] for row in rows]


@contextmanager
def offline_backend(folder, **settings):
    # A detached project never calls this address.
    studio = {"LABEL_STUDIO_URL": "http://label-studio.invalid", "LABEL_STUDIO_API_KEY": "unused"}
    with closing(
        Backend(Settings(data_dir=folder, secret=SECRET, redis_url=None, **studio, **settings))
    ) as backend:
        backend.start()
        yield backend


def app_of(backend):
    return create_app(backend, [dashboard(backend)])


def signed_in(app, name="owner"):
    client = app.test_client()
    assert client.post("/", data={"name": name, "secret": SECRET}).status_code == 303
    return client


@contextmanager
def listening(backend):
    server = create_server(app_of(backend), host="127.0.0.1", port=0, threads=8)
    (thread := Thread(target=server.run, daemon=True)).start()
    try:
        yield f"http://127.0.0.1:{server.effective_port}"
    finally:
        server.task_dispatcher.shutdown()
        server.trigger.pull_trigger(lambda: server.asyncore.close_all(server._map))
        thread.join()


class Filled:
    """A project, and ways to put into it what Label Studio would send."""

    def __init__(self, backend, texts, labels, gold=True, share=0.4, title="Tickets", fields=None, **options):
        self.texts, self.labels, self.classes = texts, labels, sorted(set(labels))
        self.id, self._ids, self._people = len(backend.loops) + 1, count(len(texts) + 1), {}
        config = classification_config(self.classes)
        record = Record(
            own=Followed(id=self.id, created_at=timestamp()),
            title=title,
            config=wrapped(config, read_layout(config)),
            options={"encoder": "none", "mode": "verified"} | options,
            backend_url="http://dpbd.invalid",
            active=False,
        )
        self.loops = backend.add(record)
        self.project, self.ledger = self.loops.project, self.loops.project.ledger
        data = [{"text": text} | (fields[n] if fields else {}) for n, text in enumerate(texts)]
        self.ledger.put_tasks([{"id": number, "data": each} for number, each in enumerate(data, 1)])
        if gold:
            rows = [
                (self.ledger.key, draw_of(text), label) for text, label in zip(texts, labels, strict=True)
            ]
            self.ledger.store.write_each("INSERT OR IGNORE INTO gold VALUES (?, ?, ?)", rows)
        self.ledger.update(evaluation_share=share)
        self.path = f"/projects/{self.id}/"
        self.trained()

    def trained(self):
        """The view, once the model has caught up."""
        self.project.changed.set()

        def caught_up():
            assert "training" not in self.project.problems, self.project.problems
            return self.project.artefact and self.project.artefact.revision == self.ledger.revision

        eventually(caught_up, seconds=300, step=0.02)
        return self.project.view()

    def split(self, name):
        return [index for index, given in enumerate(self.project.view().splits.names) if given == name]

    def label(self, index, label=None, words=(), author="annotator-1", seconds=6.0):
        result = [
            choice("label", label or self.labels[index]),
            *(highlight(self.texts[index], w) for w in words),
        ]
        return self._annotate(index + 1, result, author, seconds)

    def audit(self, index, label=None):
        """Label an audit row that the stream has asked about."""
        self.ledger.write("INSERT OR REPLACE INTO queue VALUES (?, ?, 0, 0, '')", index + 1)
        self.label(index, label)

    def judge(self, verdicts, review_of=None, author="annotator-1"):
        """Answer a review or, with no demonstration, a screen of proposals. `verdicts` says which are ticked."""
        candidates = [Candidate(Rule.parse(rule)) for rule in verdicts]
        helper, task = self.project.helpers.plan(None, candidates, review_of), next(self._ids)
        self.ledger.put_tasks([{"id": task, "data": {HELPER_KEY: helper}}])
        ticks = [choice_id(str(Rule.parse(rule))) for rule, ticked in verdicts.items() if ticked]
        self._annotate(task, [choice("rules", *ticks)], author, 3.0 * len(verdicts))

    def write(self, *rules, **concepts):
        changes = [SetConcept(name=name, entries=entries) for name, entries in concepts.items()]
        edit(self.project, "owner", [*changes, *(SetRule(rule=rule) for rule in rules)])

    def in_use(self):
        standings = self.project.view().replay.evidence.standings()
        return {str(rule) for rule, standing in standings.items() if standing.accepted}

    def concepts(self):
        return self.project.view().replay.evidence.concepts

    def _annotate(self, task, result, author, seconds):
        number, now = next(self._ids), timestamp()
        person = self._people.setdefault(author, len(self._people) + 1)
        annotation = {
            "id": number,
            "created_at": now,
            "updated_at": now,
            "result": result,
            "lead_time": seconds,
        }
        who = {"completed_by": person, "created_username": f"{author}, {person}"}
        self.ledger.put_annotation(OWN, task, annotation | who, confirmed=True)
        return f"{number} {now}"


def read(client, path, within=None, **arguments):
    """The words on a page, or in its section with that id."""
    response = client.get(path, query_string=arguments)
    assert response.status_code == 200, response.text
    html = response.text
    if within:
        html = re.search(rf'id="{within}"[^>]*>(.*?)</section>', html, re.DOTALL)[1]
    return Markup(html.replace("><", "> <").replace("<small>", " ")).striptags()
