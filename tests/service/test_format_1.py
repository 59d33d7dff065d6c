"""What the first release stored must open whole in every later one."""

import sqlite3
from contextlib import closing
from pathlib import Path

from dpbd_backend import Link, Span
from dpbd_backend.service.export import labels_table
from dpbd_backend.service.steps import read_steps
from tests.dashboard.offline import offline_backend
from tests.live.stack import eventually


def test_a_store_of_format_1_opens_whole(tmp_path):
    with closing(sqlite3.connect(tmp_path / "store.sqlite")) as store:
        store.executescript(Path(__file__).with_name("format_1.sql").read_text(encoding="utf-8"))
        # There is no Label Studio to follow here.
        store.executescript("UPDATE projects SET record = json_set(record, '$.active', json('false'))")
    with offline_backend(tmp_path) as backend:
        project = backend.find(2).project
        assert len(read_steps(project.ledger, ["good", "bad"])) > 3
        eventually(lambda: project.corpus and project.view().artefact)
        evidence, labels = project.view().replay.evidence, labels_table(project).to_pydict()

    assert (evidence.labels(), evidence.skipped) == ({0: "good", 4: "bad"}, {5})
    assert evidence.demonstrations[0].spans == (Span(2, 7, "praise"), Span(8, 12))
    assert evidence.demonstrations[0].links == (Link(0, 1),)
    assert evidence.concepts == {"praise": ("great",), "thing": ("book", "/films?/")}
    assert [timing.seconds for timing in evidence.timings] == [9, 4]
    assert {str(rule): standing.accepted for rule, standing in evidence.standings().items()} == {
        "@praise -> good": True,
        '"book" -> good': False,
        '@praise before "book" -> good': False,
        '"dull" before @thing -> bad': True,
        'field("channel") = "chat" -> good': False,
    }
    assert labels["id"] == [f"00{number}" for number in range(12)]
    assert labels["text"][7] == "A dull café, edited"
    assert labels["split"] == ["train"] * 9 + ["test", "dev", "test"]
