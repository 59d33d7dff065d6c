"""Whatever happens to a project in Label Studio takes effect, with webhooks and by polling alone."""

import pytest

from dpbd_backend import DpbdError
from tests.live.stack import choice, eventually, highlight, rules_on

CLASSES = ["good", "bad"]
TEXTS = [
    f"A {word} {thing}" for word in ("great", "dull", "plain") for thing in ("book", "film", "song", "game")
]


@pytest.fixture(params=["stack", "stock_stack"], ids=["webhooks", "polling"])
def either(request):
    return request.getfixturevalue(request.param)


def start(stack):
    project = stack.client.create(TEXTS, CLASSES)
    project.wait()
    return project, {task["data"]["text"]: task for task in stack.studio.all_tasks(project.id)}


def people_said(project):
    project.wait()
    labels = project.labels()
    return dict(labels.loc[labels["source"] == "person", ["text", "label"]].to_numpy())


def reviews(stack, project):
    return [task for task in stack.studio.helper_tasks(project.id) if task["data"]["text"] in TEXTS]


def test_edited_deleted_and_skipped_annotations_take_effect(either):
    (project, tasks), studio = start(either), either.studio
    reason = highlight("A great book", "great", "praise")
    shown = studio.submit(tasks["A great book"], [reason, choice("label", "good")])
    (review,) = eventually(lambda: reviews(either, project))
    assert studio.next_task(project.id)["id"] == review["id"]
    (rule, tick), *_ = rules_on(review).items()

    skip = studio.submit(review, [choice("rules", tick)], was_cancelled=True)
    assert people_said(project) == {"A great book": "good"}
    assert project.rules() == []
    studio.call("DELETE", f"/api/annotations/{skip['id']}/")

    verdict = studio.submit(review, [choice("rules", tick)])
    project.wait()
    assert [row["rule"] for row in project.rules() if row["on"]] == [rule]
    assert project.labels()["label_model"].notna().sum() >= 4

    studio.call("PATCH", f"/api/annotations/{verdict['id']}/", {"result": []})
    studio.call("PATCH", f"/api/annotations/{shown['id']}/", {"result": [reason, choice("label", "bad")]})
    assert people_said(project) == {"A great book": "bad"}
    assert not any(row["on"] for row in project.rules())
    assert project.rulebook().concepts == {"praise": ["great"]}

    for annotation in (shown, verdict):
        studio.call("DELETE", f"/api/annotations/{annotation['id']}/")
    assert people_said(project) == {}
    assert (project.rules(), project.rulebook().concepts) == ([], {})
    assert len(reviews(either, project)) == 1


def test_a_stock_server_is_served_by_polling_and_says_so(stock_stack, tmp_path):
    (file := tmp_path / "texts.txt").write_text("\n".join(TEXTS))
    created = stock_stack.run("create", file, "--classes", "good,bad", "--backend-url", stock_stack.url)
    assert "by polling alone" in created.stderr
    assert stock_stack.studio.call("GET", "/api/ml/", project=int(created.stdout)) == []


def test_tasks_are_added_edited_and_deleted(either):
    (project, tasks), studio = start(either), either.studio
    edited, deleted = tasks["A dull film"], tasks["A plain game"]
    studio.submit(edited, [choice("label", "bad")])
    studio.submit(deleted, [choice("label", "bad")])
    project.add_rules('"superb" -> good')
    assert people_said(project) == {"A dull film": "bad", "A plain game": "bad"}

    studio.call("PATCH", f"/api/tasks/{edited['id']}/", {"data": {"text": "A dull film indeed"}})
    studio.call("DELETE", f"/api/tasks/{deleted['id']}/")
    odd = ["A superb play", "", 12, "שלום 🙂\r\nעולם", "long " * 30_000]
    studio.import_tasks(project.id, [{"data": {"text": text}} for text in odd])
    assert people_said(project) == {"A dull film indeed": "bad"}
    labels = project.labels()
    kept = [text.replace("dull film", "dull film indeed") for text in TEXTS[:-1]]
    assert list(labels["text"]) == kept + [str(text) for text in odd]
    assert list(labels.loc[labels["rules"] == '"superb" -> good', "text"]) == ["A superb play"]
    assert labels["label"].notna().all()


def test_classes_change_and_people_disagree(stack):
    (project, tasks), studio = start(stack), stack.studio
    for label in ("good", "bad", "good"):
        studio.submit(tasks["A plain book"], [choice("label", label)])
    project.add_rules('"dull" -> bad')
    config = studio.project(project.id)["label_config"]

    studio.update_project(
        project.id,
        label_config=config.replace('<Choice value="bad"', '<Choice value="mixed"/><Choice value="bad"'),
    )
    studio.submit(tasks["A plain film"], [choice("label", "mixed")])
    assert people_said(project) == {"A plain book": "good", "A plain film": "mixed"}

    studio.update_project(project.id, label_config=config.replace('value="bad"', 'value="poor"'))
    assert people_said(project) == {"A plain book": "good"}
    assert [name for name in project.labels() if name.startswith("p_")] == ["p_good", "p_poor"]
    assert project.rules() == []

    studio.update_project(project.id, label_config=config)
    project.wait()
    assert [row["rule"] for row in project.rules()] == ['"dull" -> bad']


def test_a_deleted_project_keeps_its_evidence(stack):
    project, tasks = start(stack)
    stack.studio.submit(tasks["A dull song"], [choice("label", "bad")])
    project.wait()
    stack.studio.call("DELETE", f"/api/projects/{project.id}/")
    assert people_said(project) == {"A dull song": "bad"}
    assert "no longer in Label Studio" in project.status()["problems"][0]
    assert len(project.labels()) == len(TEXTS)


def test_a_failed_create_leaves_nothing_behind(stack):
    before = stack.studio.call("GET", "/api/projects/")["count"], len(stack.client.projects())
    with pytest.raises(DpbdError, match="100,000 characters"):
        stack.client.create(["fine", "x" * 100_001], CLASSES)
    assert (stack.studio.call("GET", "/api/projects/")["count"], len(stack.client.projects())) == before
