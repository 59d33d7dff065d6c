"""A sync that goes wrong is never read as "everything was deleted".

A real Label Studio's answers are spoilt in transit.
"""

import sqlite3
from contextlib import closing
from datetime import timedelta

import httpx
import pytest

from dpbd_backend import DpbdError
from dpbd_backend.service import follower
from dpbd_backend.service.ledger import OWN, Ledger
from dpbd_backend.service.record import Followed, Record
from dpbd_backend.service.store import Store
from dpbd_backend.studio.config import classification_config
from tests.live.stack import Annotations, choice


class Following:
    def __init__(self, studio, store):
        self.api, self.spoil, self.tasks_read = Annotations(studio.url, studio.token), None, 0
        config = classification_config(["good", "bad"])
        details = self.api.call("POST", "/api/projects/", {"title": "Followed", "label_config": config})
        self.id, own = details["id"], Followed(id=details["id"], created_at=details["created_at"])
        self.tasks = self.api.import_tasks(
            self.id, [{"data": {"text": f"text {number}"}} for number in range(9)]
        )
        for task in self.tasks[:3]:
            self.api.submit({"id": task}, [choice("label", "good")])
        self.ledger = Ledger.add(store, Record(own=own, title="Followed", config=config, backend_url=""))
        self.follower = follower.Follower(self.api, self.ledger, OWN, lambda _: None, self.ledger.put_tasks)
        self.api._http.event_hooks["response"] = [self._in_transit]

    def held(self):
        return len(self.ledger.known(OWN, self.tasks)), len(self.ledger.annotations())

    def _in_transit(self, response):
        if response.url.path == "/api/tasks/":
            response.read()
            self.tasks_read += sum("data" in task for task in response.json()["tasks"])
            if self.spoil:
                spoilt = self.spoil(response.json())
                response.status_code, response._content = spoilt.status_code, spoilt.content


@pytest.fixture
def following(studio, tmp_path):
    with closing(Store(tmp_path / "store.sqlite")) as store:
        made = Following(studio, store)
        with closing(made.api):
            yield made


def test_errors_and_empty_or_cut_pages_lose_nothing(following):
    following.follower.poll()
    assert following.held() == (9, 3)
    for spoil in (
        lambda page: httpx.Response(500, json={"detail": "database is locked"}),
        lambda page: httpx.Response(404, json={"detail": "Not found."}),
        lambda page: httpx.Response(200, text="<html>Sign in</html>"),
        lambda page: httpx.Response(200, json={}),
        lambda page: httpx.Response(200, json=page | {"tasks": []}),
        lambda page: httpx.Response(200, json={"tasks": [], "total": 0, "total_annotations": 0}),
    ):
        following.spoil = spoil
        following.follower.suspect(following.tasks)
        with pytest.raises(DpbdError):
            following.follower.poll(thorough=True)
        assert following.held() == (9, 3)


def test_a_server_that_caps_its_pages_is_read_whole(following):
    following.spoil = lambda page: httpx.Response(200, json=page | {"tasks": page["tasks"][:2]})
    following.follower.poll()
    assert following.held() == (9, 3)


def test_a_routine_poll_reads_only_what_changed(following, monkeypatch):
    monkeypatch.setattr(follower, "LISTED_AT_ONCE", 2)
    following.follower.poll()
    while following.tasks_read:  # until the import is older than the overlap between polls
        following.tasks_read = 0
        following.follower.poll()
    following.api.call("DELETE", f"/api/tasks/{following.tasks[7]}/")
    following.follower.poll(thorough=True)
    assert following.held() == (8, 3)
    assert following.tasks_read <= 2


@pytest.mark.parametrize("reread", [0, 1_000])
def test_saves_that_label_studio_left_half_done_are_found(following, studio_folder, monkeypatch, reread):
    monkeypatch.setattr(follower, "OVERLAP", timedelta(seconds=-2))
    monkeypatch.setattr(follower, "LATEST_REREAD", reread)
    following.api.submit({"id": following.tasks[2]}, [choice("label", "bad")])
    following.follower.poll()
    moved, edited, twice, _, bare, *_ = following.tasks
    with closing(sqlite3.connect(studio_folder / "label_studio.sqlite3", timeout=30)) as database, database:
        # One is gone, one has come and one has changed, and no task's stamp or count shows it.
        database.execute("UPDATE task_completion SET task_id = ? WHERE task_id = ?", (bare, moved))
        database.execute(
            "UPDATE task_completion SET result = '[]', updated_at = '2100-01-01' WHERE task_id = ?", (edited,)
        )
    following.spoil = lambda page: httpx.Response(502)
    with pytest.raises(DpbdError):
        following.follower.poll()
    following.spoil, following.tasks_read = None, 0
    following.follower.poll()
    held = sorted((row["task"], row["result"] == "[]") for row in following.ledger.annotations())
    assert held == [(edited, reread > 0), (twice, False), (twice, False), (bare, False)]
    assert following.tasks_read == 3 + (4 if reread else 2)  # listed, and read whole


def test_a_count_that_stays_wrong_is_looked_into_once(following, studio_folder):
    following.follower.poll()
    with closing(sqlite3.connect(studio_folder / "label_studio.sqlite3", timeout=30)) as database, database:
        database.execute("UPDATE task SET total_annotations = 0 WHERE id = ?", (following.tasks[0],))
    comparisons = []
    following.api._http.event_hooks["request"] = [
        lambda sent: comparisons.append("annotations_ids" in str(sent.url))
    ]
    for _ in range(3):
        following.follower.poll(thorough=True)
    assert (sum(comparisons), following.held()) == (1, (9, 3))


def test_another_project_with_the_same_id_is_not_mixed_in(following):
    following.ledger.update(own=Followed(id=following.id, created_at="2020-01-01T00:00:00.000000Z"))
    with pytest.raises(follower.ProjectGoneError):
        following.follower.poll()
    assert following.held() == (0, 0)
