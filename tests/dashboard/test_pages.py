import re
from dataclasses import replace

import numpy as np
import pytest

from dpbd_backend import Options, Rule, Workbench
from dpbd_backend.dashboard.formats import percent, points
from dpbd_backend.dashboard.site import PAGES
from dpbd_backend.service.steps import LABELS_ONLY, read_steps
from tests.dashboard.offline import Filled, read, tickets
from tests.live.stack import eventually

# Few enough to count by eye, and none is held out.
TEXTS = ["red apple", "red cherry", "red car", "red bus", "red van", "green apple", "blue van", "plain"]
LABELS = ["fruit", "fruit", "vehicle", "vehicle", "vehicle", "fruit", "vehicle", "fruit"]


@pytest.fixture
def small(backend):
    return Filled(backend, TEXTS, LABELS, gold=False, share=0)


def test_coverage_overlap_conflict_and_peoples_labels(client, small):
    small.write('"red" -> fruit', '"apple" -> fruit', '"van" -> vehicle')
    for index in range(3):
        small.label(index)
    page = read(client, small.path + "rule", rule='"red" -> fruit')
    assert "Coverage 62% 5 of 8 Overlap 40% 2 of 5 Conflict 20% 1 of 5 People's labels agree 2 of 3" in page
    assert "1 match known to be of another class. red car person vehicle" in page
    assert "Conflicts 1 Uncovered 1" in read(client, small.path + "documents")
    assert "red van Votes: 1 for fruit, 1 for vehicle" in read(
        client, small.path + "documents", show="Conflicts"
    )


def test_an_edit_does_not_conflict_with_the_rule_that_it_replaces(client, small):
    small.write('"red" -> fruit')
    typed = {"condition": '"red"', "label": "vehicle"}
    assert "Conflict 100%" in read(client, small.path + "editor/preview", **typed)
    assert "Conflict 0%" in read(client, small.path + "editor/preview", **typed, replacing='"red" -> fruit')


def test_warnings_name_duplicates_harmful_rules_and_idle_ones(client, small):
    small.write(
        '"red" -> fruit', '"apple" -> fruit', "/apple/ -> fruit", '"van" -> vehicle', '"pear" -> fruit'
    )
    for index in range(5):
        small.label(index)
    page = read(client, small.path + "rules", show="With warnings")
    assert "With warnings 3" in page
    assert '"red" May do harm' in page
    assert '/apple/ Duplicate: matches much the same documents as "apple" -> fruit' in page
    assert '"pear" Matches nothing' in page


def test_rules_that_nobody_has_seen_are_marked_until_accepted(client, small):
    small.write('"van" -> vehicle')
    artefact = small.trained().artefact
    guessed = replace(artefact.fitted, rules=[Rule.parse("/van/ -> vehicle")], seen=np.array([False]))
    small.project.artefact = replace(artefact, fitted=guessed)
    assert "1 of them unreviewed" in read(client, small.path)
    assert "proposed unreviewed Accept" in read(client, small.path + "rules")
    assert "/van/ unreviewed" in read(client, small.path + "documents/6")
    client.post(small.path + "rule/switch", data={"rule": "/van/ -> vehicle", "on": "yes"})
    assert "Unreviewed 0" in read(client, small.path + "rules")


def test_a_rule_links_to_its_demonstration_even_after_a_rename(client, small):
    small.write(wheels=["van"])
    small.judge({"@wheels -> vehicle": True}, review_of=small.label(6, words=["van"]))
    client.post(small.path + "concept/rename", data={"name": "wheels", "new_name": "motors"})
    page = client.get(small.path + "rule", query_string={"rule": "@motors -> vehicle"}).text
    assert f'{small.path}documents/6#people">this demonstration</a> by annotator-1' in page


def test_disputed_labels_and_agreement(client, small):
    small.write('"van" -> vehicle')
    for index in (0, 2, 4):
        small.label(index)
    small.label(0, author="annotator-2")
    small.label(2, "fruit", author="annotator-2")
    small.label(6, "fruit", author="annotator-2")
    small.trained()
    page = read(client, small.path + "documents", show="Likely mistakes")
    assert "red car Annotators chose fruit and vehicle." in page
    assert "red apple" not in page
    assert "annotator-1 3 0 0 0 0 18 s" in read(client, small.path + "team", "work")
    assert "annotator-1 and annotator-2 1 of 2" in read(client, small.path + "team", "agreement")


def test_a_rule_that_came_after_the_page_keeps_its_concept_from_deletion(client, small):
    small.write("@wheels -> vehicle", wheels=["van"])
    response = client.post(small.path + "concept/delete", data={"name": "wheels"})
    assert response.status_code == 400
    assert "Turn them off first: @wheels -&gt; vehicle" in response.text
    assert small.concepts() == {"wheels": ("van",)}


@pytest.mark.parametrize(
    ("typed", "said"),
    [
        ("red apple", "1 document matches"),
        ('"red" -> fruit', "Coverage 62%"),
        ('"red" and', "at column 10"),
        ("/(/", "This regex cannot be run"),
        ("@nothing", "There is no concept @nothing"),
        ('"red" -> mineral', "There is no class 'mineral'"),
        ('similar("a lorry", 0.5)', "needs an encoder"),
    ],
)
def test_the_editor_explains_what_was_typed(client, small, typed, said):
    assert said in read(client, small.path + "editor/preview", condition=typed)


def test_an_entry_is_undone_on_its_own_and_no_undo_strands_a_rule(client, small):
    small.write(wheels=["van"])
    for word in ("bus", "car"):
        client.post(small.path + "concept/add", data={"name": "wheels", "entry": word})
    client.post(small.path + "concept/rename", data={"name": "wheels", "new_name": "motors"})
    small.write("@motors -> vehicle")
    _, bus, _, renaming, _ = small.project.view().replay.edits
    client.post(small.path + "history/undo", data={"edit": bus.id})
    assert "In the concept wheels, added bus" in read(client, small.path + "history")
    response = client.post(small.path + "history/undo", data={"edit": renaming.id})
    assert "Turn them off first: @motors -&gt; vehicle" in response.text
    assert small.concepts() == {"motors": ("van", "car")}


def test_a_refused_form_keeps_what_was_typed(client, small):
    response = client.post(small.path + "concepts", data={"name": "odd", "entries": "fine\n/(/"})
    assert (response.status_code, "fine\n/(/</textarea>" in response.text) == (400, True)
    response = client.post(small.path + "editor", data={"condition": "red apple"})
    assert (response.status_code, 'value="red apple"' in response.text) == (400, True)
    assert not small.concepts()
    assert not small.in_use()


@pytest.mark.parametrize("path", ["documents/99", "concept?name=gone", "rule?rule=/a/->mineral"])
def test_what_is_not_there_is_explained_on_a_page(client, small, path):
    response = client.get(small.path + path)
    assert (response.status_code, "That did not work" in response.text) == (404, True)


def test_history_and_the_curves_show_each_models_own_figures(backend, client):
    filled = Filled(backend, *tickets())
    dev, classes = filled.project.view().splits.gold["dev"], filled.classes

    def accuracy(probabilities):
        return np.mean([classes[probabilities[index].argmax()] == label for index, label in dev.items()])

    alone = Workbench(filled.texts, classes, options=Options(encoder="none", mode="verified"))
    alone.evidence.held_out = filled.project.view().splits.held_out
    with filled.ledger.store.transaction():
        filled.write('"the" -> bug', '"my" -> bug')
        for index in filled.split("train")[:12]:
            filled.label(index)
            alone.demonstrate(index, filled.labels[index])
    before = accuracy(filled.trained().artefact.fitted.probabilities)
    eventually(lambda: LABELS_ONLY in read_steps(filled.ledger, classes)[-1].packed)
    curve = client.get(filled.path).text
    for series, value in (("2", accuracy(alone.predict_proba())), ("1", before)):
        drawn = re.search(rf'<g class="series-{series}">.*?</g>', curve, re.DOTALL)[0]
        assert f"After 72 s: {percent(value)}" in drawn

    client.post(filled.path + "history/undo", data={"edit": filled.project.view().replay.edits[0].id})
    after = accuracy(filled.trained().artefact.fitted.probabilities)
    change = points(after - before) if after != before else "±0"
    lost = points(-len({*alone.matches('"the" -> bug'), *alone.matches('"my" -> bug')}) / 300)
    effect = rf"Undid .*? bug {re.escape(change)} \S+ to \S+ · n = {len(dev)} {lost} "
    assert re.search(effect, read(client, filled.path + "history"))
    assert f"End model Labels every document {change} {percent(after)}" in read(
        client, filled.path, "quality"
    )


def test_every_page_opens_with_77_classes(backend, client):
    labels = [f"class_{number % 77}" for number in range(1540)]
    filled = Filled(backend, [f"word{n % 77} item{n % 9} case {n}" for n in range(1540)], labels)
    filled.write("@things -> class_1", things=["word1"])
    filled.trained()
    arguments = {"rule": "@things -> class_1", "name": "things", "condition": "@things", "entry": "item1"}
    for path in PAGES:
        path = filled.path + path.replace("<int:index>", str(filled.split("train")[0]))
        assert client.get(path, query_string=arguments).status_code == 200
    assert "Commonest mistakes" in read(client, filled.path, "confusion")


def test_the_last_error_stays_after_it_has_cleared(client, small):
    small.project.problems["sync"] = "Label Studio does not answer."
    assert "needs attention" in read(client, small.path + "rules")
    del small.project.problems["sync"]
    assert re.search("Label Studio does not answer.*since cleared", read(client, small.path, "jobs"))


def test_a_project_with_no_index_yet_and_one_that_is_unknown(client, small):
    small.loops.stop(wait=5)
    small.project.corpus = None
    response = client.get(small.path + "rules")
    assert (response.status_code, "This page will open by itself" in response.text) == (409, True)
    response = client.get("/projects/999/")
    assert (response.status_code, "dpbd attach 999" in response.text) == (404, True)
