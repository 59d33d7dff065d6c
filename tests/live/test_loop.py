"""The whole loop, with mouse and keys, on real Label Studio, Redis and an RQ worker."""

import csv
import re

import pandas as pd
import pytest
from scipy.stats import entropy

from dpbd_backend.cli.demo import TICKETS
from dpbd_backend.studio.queue import MODEL_VERSION
from tests.live.browser import Annotator
from tests.live.stack import choice, eventually, rules_on

CLASSES = ["billing", "delivery", "account", "bug"]
with TICKETS.open(encoding="utf-8", newline="") as file:
    TRUTH = {row["text"]: row["label"] for row in csv.DictReader(file)}


@pytest.fixture
def project(stack):
    created = stack.run(
        "create",
        TICKETS,
        "--classes",
        ",".join(CLASSES),
        "--gold-column",
        "label",
        "--backend-url",
        stack.url,
    )
    return stack.client.project(int(created.stdout.splitlines()[-1]))


@pytest.fixture
def annotator(browser, studio):
    person = Annotator(browser, studio.url, studio.login, studio.password)
    yield person
    person.page.context.close()


def class_key(task):
    return str(CLASSES.index(TRUTH[task["data"]["text"]]) + 1)


def waiting_in_order(stack, project):
    scored = [
        (prediction["score"], task)
        for task in stack.studio.all_tasks(project.id)
        for prediction in task["predictions"]
        if prediction["model_version"] == MODEL_VERSION and not task["annotations"]
    ]
    return [task for _, task in sorted(scored, key=lambda pair: pair[0])]


def test_a_demonstration_becomes_rules_a_model_a_queue_and_labels(stack, project, annotator, tmp_path):
    document = annotator.start(project.id)
    text, label = document["data"]["text"], TRUTH[document["data"]["text"]]
    assert annotator.page.get_by_text("Highlight the words that decide the class").is_visible()
    # Words that the test can find on screen by their first occurrence.
    words = [found for found in re.finditer(r"\b[a-z]{3,}\b(?!')", text) if text.lower().count(found[0]) == 1]
    first, second = words[0][0], words[-1][0]
    annotator.highlight(first)
    annotator.highlight(second)
    annotator.link(first, second)
    annotator.name_concept(second, "my <words>")
    annotator.press(class_key(document))

    review = annotator.submit()
    offered = list(rules_on(review))
    assert review["data"]["text"] == text
    assert 0 < len(offered) <= 6
    assert all(rule.endswith(f"-> {label}") for rule in offered)
    (linked, *_) = [rule for rule in offered if re.search(" (before|near|and) ", rule)]
    assert annotator.page.locator(".dpbd-quote mark").all_inner_texts() == [first, f"{second}my <words>"]
    assert not annotator.page.locator(".dpbd-classes").is_visible()

    # By keys, leave just the linked rule ticked.
    for number, (rule, value) in enumerate(rules_on(review).items(), 1):
        if (value in annotator.ticked()) != (rule == linked):
            annotator.press(str(number))
    assert annotator.ticked() == [rules_on(review)[linked]]
    following = annotator.submit()
    project.wait()
    assert {row["rule"]: row["on"] for row in project.rules()} == {rule: rule == linked for rule in offered}
    assert "dpbd-retrain: Job OK" in stack.worker.log.read_text()
    assert "my &lt;words&gt;" in stack.studio.project(project.id)["label_config"]

    # A class alone brings no review.
    while "dpbd_helper" in following["data"]:
        following = annotator.skip()
    annotator.page.get_by_role("radio", name=TRUTH[following["data"]["text"]]).click()
    open_task = annotator.submit()
    project.add_rules(
        '"refund" or "charged" -> billing', '"parcel" -> delivery', '"password" -> account', '"app" -> bug'
    )
    project.wait()
    assert sum(task["data"]["text"] in TRUTH for task in stack.studio.helper_tasks(project.id)) == 1

    stack.run("export", project.id, out := tmp_path / "labels.csv")
    labels = pd.read_csv(out, keep_default_na=False).set_index("task")
    probabilities = labels[[f"p_{name}" for name in CLASSES]]
    assert list(labels["text"].str.lstrip("'")) == [each.lstrip("'") for each in TRUTH]
    assert probabilities.sum(axis=1).to_numpy() == pytest.approx(1, abs=1e-4)
    assert list(labels.loc[document["id"], ["label", "source", "confidence"]]) == [label, "person", 1]
    assert linked in labels.loc[document["id"], "rules"]
    parcels = labels[labels["rules"] == '"parcel" -> delivery']
    assert len(parcels) > 3
    assert set(parcels["label_model"]) == {"delivery"}

    # The stream serves what is scored lowest, and those are the documents that the model is least sure of.
    waiting = [task for task in waiting_in_order(stack, project) if task["id"] != open_task["id"]]
    assert annotator.skip()["id"] == waiting[0]["id"]
    entropies = pd.Series(entropy(probabilities, axis=1), labels.index)
    ahead = [task["id"] for task in waiting if task["id"] in labels.index][:8]
    assert entropies.rank(pct=True)[ahead].mean() > 0.7


def test_proposals_are_answered_in_the_same_stream(stack, project, annotator):
    # These documents take a long time to label, and the scheduler learns that rules are the better buy.
    for _ in range(40):
        project.wait()
        if rules_on(task := stack.studio.next_task(project.id)):
            break
        stack.studio.submit(task, [choice("label", TRUTH[task["data"]["text"]])], lead_time=50)
    screen = annotator.start(project.id)
    proposed = list(rules_on(screen))
    assert 3 < len(proposed) <= 8
    assert annotator.ticked() == []
    assert len(stack.studio.helper_tasks(project.id)) <= 2

    annotator.press("1", "Shift+3")
    annotator.page.locator(".dpbd-grade", has_text=re.compile("^probably$")).nth(1).click()
    annotator.submit()
    project.wait()
    assert {row["rule"]: row["on"] for row in project.rules()} == {
        rule: rule in proposed[:2] for rule in proposed
    }
    fired = {rule for rules in project.labels()["rules"] for rule in rules.split(" | ")}
    assert fired >= set(proposed[:2])
    assert not any(rule in used for rule in proposed[3:] for used in fired)
    others = [task for task in stack.studio.helper_tasks(project.id) if task["id"] != screen["id"]]
    assert not any(set(rules_on(task)) & set(proposed) for task in others)


def test_concept_matches_are_shown_but_are_not_evidence(stack, annotator):
    texts = [f"<b>Parcel</b> $text {word} is late" for word in ("alpha", "beta", "gamma")]
    project = stack.client.create(texts, ["$late <i>", "fine"])
    project.define_concept("item", ["parcel"])
    project.wait()
    task = annotator.start(project.id)
    assert annotator.page.locator(".lsf-htx-richtext").inner_text() == task["data"]["text"]
    assert annotator.page.locator(".htx-highlight").all_inner_texts() == ["Parcel"]
    assert "$late <i>" in annotator.page.locator(".dpbd-classes").inner_text().replace("\u200b", "")
    annotator.press("1")
    annotator.submit()
    status = eventually(lambda: (found := project.status())["labelled"] and found)
    assert (status["demonstrations"], status["open_reviews"]) == (0, 0)
    assert project.labels().set_index("task").loc[task["id"], "label"] == "$late <i>"
