import pytest

from dpbd_backend.corpus import Corpus
from dpbd_backend.errors import DpbdError
from dpbd_backend.service import function_jobs
from dpbd_backend.service.export import labels_table
from dpbd_backend.service.functions import apply_functions, function_fields
from dpbd_backend.service.loops import Loops
from dpbd_backend.service.project import Project
from tests.dashboard.offline import Filled, read
from tests.live.stack import eventually

TEXTS = ["win a prize", "see you soon", "WIN NOW", "lunch?"]
LABELS = ["spam", "ham", "spam", "ham"]
FIELDS = [{"channel": "sms"}, {"channel": "chat"}, {"channel": "sms"}, {"channel": ""}]
PLAIN = """
from pathlib import Path

def wins(row):
    with Path(__file__).with_name("calls").open("a") as calls:
        calls.write(".")
    return "spam" if "win" in row.text.lower() else None

def chats(row):
    return "ham" if row["channel"] == "chat" else None

def of_another_project(row):
    return "urgent"

lfs = [wins, chats, of_another_project]
"""
SNORKEL = """
from snorkel.labeling import labeling_function
from snorkel.preprocess import preprocessor

CLASSES = ["spam", "ham"]

@preprocessor(memoize=True)
def lowered(x):
    x.lower = x.text.lower()
    return x

@labeling_function(pre=[lowered])
def wins(x):
    return 0 if "win" in x.lower else 1 if x.channel == "chat" else -1

lfs = [wins]
"""


def answers(folder, source):
    (module := folder / "lfs.py").write_text(source)
    shards = Corpus.build(TEXTS).shards
    key = apply_functions(str(module), shards[0], FIELDS, folder)
    return {name: list(values) for name, values in function_fields(folder, shards, [key]).items()}


def test_functions_vote_as_rules_that_can_be_turned_off(backend, client, tmp_path, monkeypatch):
    (module := tmp_path / "lfs.py").write_text(PLAIN)
    monkeypatch.setattr(backend.settings, "functions", str(module))
    filled = Filled(backend, TEXTS, LABELS, gold=False, share=0, fields=FIELDS)
    assert labels_table(filled.project)["label_model"].to_pylist() == ["spam", "ham", "spam", None]
    page = read(client, filled.path + "rules")
    assert (page.count("Python function"), "of_another_project" in page) == (2, False)

    client.post(
        filled.path + "rule/switch", data={"rule": 'field("python:chats") = "ham" -> ham', "on": "no"}
    )
    filled.ledger.put_tasks([{"id": 50, "data": {"text": "you win"}}])
    eventually(lambda: len(filled.project.corpus) == 5 and not filled.project.shards_without_answers())
    eventually(
        lambda: filled.trained().artefact.fitted.votes.covered.tolist() == [True, False, True, False, True]
    )


def test_a_broken_module_is_reported_and_training_goes_on(backend, client, tmp_path, monkeypatch):
    (module := tmp_path / "lfs.py").write_text("lfs = [")
    monkeypatch.setattr(backend.settings, "functions", str(module))
    monkeypatch.setattr(function_jobs, "RETRY_SECONDS", 0)
    filled = Filled(backend, TEXTS, LABELS, gold=False, share=0, fields=FIELDS)
    assert "lfs.py cannot be loaded (SyntaxError" in read(client, filled.path)
    module.write_text(PLAIN)
    eventually(lambda: len(filled.in_use()) == 2)
    assert not filled.project.problems


def test_a_shard_is_read_once_until_the_module_changes(tmp_path):
    assert answers(tmp_path, PLAIN) == answers(tmp_path, PLAIN)
    assert (tmp_path / "calls").read_text() == "...."
    assert answers(tmp_path, PLAIN.replace('"win"', '"now"'))["python:wins"] == [None, None, "spam", None]


def test_snorkel_functions_with_preprocessors(tmp_path):
    pytest.importorskip("snorkel")
    assert answers(tmp_path, SNORKEL) == {"python:wins": ["spam", "ham", "spam", None]}


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("", "no list of functions called `lfs`"),
        ("lfs = [lambda row: None, lambda row: None]", "a name of its own"),
        ("lfs = [lambda row: 0]", "a position in a list called CLASSES"),
        ("CLASSES = ['a', 'b']; lfs = [lambda row: True]", "returned True"),
        ("CLASSES = ['a', 'b']; lfs = [lambda row: -2]", "returned -2"),
        ("def odd(row): raise KeyError(row.text)\nlfs = [odd]", r"odd raised KeyError\. The worker's log"),
    ],
)
def test_mistakes_in_the_module_are_named(tmp_path, source, message):
    with pytest.raises(DpbdError, match=message):
        answers(tmp_path, source)


def test_a_module_that_is_not_there(tmp_path):
    with pytest.raises(DpbdError, match="Set DPBD_FUNCTIONS"):
        apply_functions("no.such.module", Corpus.build(TEXTS).shards[0], FIELDS, tmp_path)


def test_a_restart_without_the_module_retrains_without_its_votes(backend, tmp_path, monkeypatch):
    (module := tmp_path / "lfs.py").write_text(PLAIN)
    monkeypatch.setattr(backend.settings, "functions", str(module))
    filled = Filled(backend, TEXTS, LABELS, gold=False, share=0, fields=FIELDS)
    filled.loops.stop(wait=5)
    restarted = Loops(Project(backend.studio, filled.ledger, backend.data_dir), backend.runner)
    assert len(restarted.project.artefact.fitted.rules) == 2
    restarted.start()
    try:
        eventually(lambda: not restarted.project.artefact.fitted.rules)
    finally:
        restarted.stop(wait=5)
