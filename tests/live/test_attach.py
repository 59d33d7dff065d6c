"""Attaching and detaching, on a Label Studio as it comes."""

import re
from contextlib import closing
from urllib.parse import urlsplit

import pytest

from dpbd_backend import DpbdError
from dpbd_backend.studio.config import classification_config, wrapped
from dpbd_backend.studio.layout import read_layout
from tests.live.browser import Annotator
from tests.live.existing import CONFIG, everything_in, existing_project, settings_of, tickets, topic, upload
from tests.live.stack import choice, eventually, highlight, rules_on

PLAIN_CONFIG = """<View><Text name="post" value="$content"/>
<Choices name="kind" toName="post"><Choice value="billing"/><Choice value="other"/></Choices></View>"""


def demonstrate(studio, project, word, label):
    """Returns the review, which comes by polling."""
    before = {task["id"] for task in studio.helper_tasks(project)}
    task = next(
        task
        for task in studio.all_tasks(project)
        if f" {word} " in task["data"]["body"]
        and not task["annotations"]
        and "dpbd_helper" not in task["data"]
    )
    shown = highlight(task["data"]["body"], word, control="dpbd_spans_message", on="message")
    studio.submit(task, [topic(label), shown])
    return eventually(lambda: review_of(studio, project, task, before), step=0.5)


def review_of(studio, project, task, before=()):
    helpers = (helper for helper in studio.helper_tasks(project) if helper["id"] not in before)
    return next((helper for helper in helpers if helper["data"]["body"] == task["data"]["body"]), None)


def rules_in_use(project):
    return {row["rule"] for row in project.rules() if row["on"]}


def test_attach_in_place_detach_and_come_back(stock_stack):
    stack, studio = stock_stack, stock_stack.studio
    number, _ = existing_project(studio, sampling="Uniform sampling")
    before = settings_of(studio, number)
    refused = stack.run("attach", number, typed="n\n", succeeds=False)
    assert "Wrap the labelling config" in refused.stderr
    assert settings_of(studio, number) == before

    assert stack.run("attach", number, typed="y\n").stdout.split()[-1] == str(number)
    project, attached = stack.client.project(number), settings_of(studio, number)
    assert CONFIG in attached["label_config"]
    assert (attached["sampling"], attached["model_version"]) == ("Uncertainty sampling", "dpbd queue")
    assert (project.status()["labelled"], project.status()["updates"]) == (6, "polling")
    with pytest.raises(DpbdError, match="already attached"):
        stack.client.attach(number)

    review = demonstrate(studio, number, "refund", "billing")
    rule, tick = next(iter(rules_on(review, "dpbd_candidates").items()))
    studio.submit(review, [choice("dpbd_rules", tick, on="title")])
    unanswered = demonstrate(studio, number, "password", "account")
    project.add_rules('"parcel" -> delivery')
    project.wait()
    assert rules_in_use(project) == {rule, '"parcel" -> delivery'}
    tab = next(
        view for view in studio.call("GET", "/api/dm/views/", project=number) if view["data"].get("filters")
    )
    assert studio.call("GET", "/api/tasks/", view=tab["id"], include="id")["total"] == 50

    still_open = next(
        task
        for task in studio.all_tasks(number)
        if task["predictions"] and not task["annotations"] and "dpbd_helper" not in task["data"]
    )
    studio.update_project(number, expert_instruction=attached["expert_instruction"] + "<p>Be kind.</p>")
    assert "hidden" in stack.run("detach", number).stderr
    after, tasks = settings_of(studio, number), studio.all_tasks(number)
    config = after.pop("label_config")
    assert config.startswith(CONFIG.removesuffix("</View>"))
    assert "dpbd_spans_message" in config
    assert "dpbd_rules" not in config
    assert after | {"label_config": CONFIG} == before | {
        "expert_instruction": "<p>Ask Q&amp;A.</p><p>Be kind.</p>"
    }
    assert (len(tasks), sum(len(task["annotations"]) for task in tasks)) == (50, 8)
    assert not any(p["result"] for task in tasks if not task["annotations"] for p in task["predictions"])
    assert studio.call("GET", "/api/dm/views/", project=number) == []
    studio.submit(still_open, [topic("bug")], parent_prediction=still_open["predictions"][0]["id"])
    assert rules_in_use(project) == {rule, '"parcel" -> delivery'}
    assert len(project.labels()) == 50
    with pytest.raises(DpbdError, match="already detached"):
        project.detach()

    # Meanwhile the owner adds a class, and deletes our predictions as we said they might.
    studio.update_project(
        number, label_config=config.replace("</Choices>", '<Choice value="other"/></Choices>', 1)
    )
    studio.call("DELETE", f"/api/projects/{number}/model-versions/", {"model_version": "dpbd queue"})
    with pytest.raises(DpbdError, match="--in-place"):
        stack.client.attach(number, companion=True)
    stack.client.attach(number).wait()
    assert (project.status()["labelled"], project.status()["classes"][-1]) == (9, "other")
    assert rules_in_use(project) == {rule, '"parcel" -> delivery'}
    assert settings_of(studio, number)["model_version"] == "dpbd queue"
    assert eventually(lambda: review_of(studio, number, unanswered), step=0.5)
    assert review_of(studio, number, review) is None
    project.detach()


def test_annotators_keep_their_class_keys_and_can_highlight_the_body(stock_stack, stock_studio, browser):
    number, _ = existing_project(stock_stack.studio, 20, annotated=0)
    (project := stock_stack.client.attach(number)).define_concept("money", ["refund"])
    project.wait()
    person = Annotator(browser, stock_studio.url, stock_studio.login, stock_studio.password)
    with closing(person.page.context):
        task = person.start(number)
        # The harness looks for words in the first text, which is the subject.
        person.page.locator(".lsf-htx-richtext").first.evaluate("subject => subject.className = ''")
        person.highlight(word := max(re.findall(r"\w+", task["data"]["body"]), key=len))
        person.press("2")
        person.submit()
    (annotation,) = stock_stack.studio.whole_tasks(number, [task["id"]])[0]["annotations"]
    given = {item["from_name"]: item["value"] for item in annotation["result"]}
    assert (given["topic"]["choices"], given["dpbd_spans_message"]["text"]) == (["delivery"], word)
    project.detach()


def test_plain_text_uploaded_later_and_a_detach_that_leaves_no_trace(stock_stack):
    stack, studio = stock_stack, stock_stack.studio
    number, _ = existing_project(studio, 0, config=PLAIN_CONFIG)
    before = settings_of(studio, number)
    project = stack.client.attach(number)
    assert project.wait()["state"] == "waiting for tasks"
    texts = [row["text"] for row in tickets(40)]
    upload(studio, number, "posts.txt", "\n".join(texts[:30]))
    upload(studio, number, "posts.csv", "content\n" + "\n".join(f'"{text}"' for text in texts[30:]))
    project.wait()
    assert project.labels()["text"].tolist() == texts
    assert studio.next_task(number)["predictions"][0]["model_version"] == "dpbd queue"
    project.detach()
    assert settings_of(studio, number) == before


def test_a_project_whose_data_folder_is_lost_can_be_taken_over(stock_stack):
    inner = classification_config(["billing", "other"])
    number, _ = existing_project(stock_stack.studio, 0, config=wrapped(inner, read_layout(inner)))
    shown = [choice("label", "billing"), highlight("A refund, please", "refund")]
    stock_stack.studio.import_tasks(
        number, [{"data": {"text": "A refund, please"}, "annotations": [{"result": shown}]}]
    )
    with pytest.raises(DpbdError, match="--take-over"):
        stock_stack.client.attach(number)
    (project := stock_stack.client.attach(number, take_over=True)).wait()
    assert project.status()["demonstrations"] == 1
    project.detach()


def test_a_companion_follows_a_project_and_leaves_it_untouched(stock_stack):
    stack, studio = stock_stack, stock_stack.studio
    config = CONFIG.replace('name="topic"', 'name="topic" required="true"')
    source, ids = existing_project(studio, config=config.replace("$subject", "$body"), maximum_annotations=2)
    # Label Studio holds a task with no subject, but would no longer import one.
    ids += studio.import_tasks(source, [{"data": {"body": "Where is my order?", "subject": None}}])
    studio.update_project(source, label_config=config)
    studio.call(
        "POST", "/api/predictions/", {"task": ids[9], "model_version": "v1", "result": [topic("bug")]}
    )
    before = everything_in(studio, source)
    with pytest.raises(DpbdError, match="required"):
        stack.client.attach(source, companion=False)

    done = stack.run("attach", source, "--yes")
    assert "other predictions" in done.stderr
    project = stack.client.project(source)
    assert int(done.stdout.split()[-1]) == project.id != source
    assert (project.status()["documents"], project.status()["labelled"]) == (51, 6)
    assert settings_of(studio, project.id)["expert_instruction"].startswith("<p>Ask Q&amp;A.</p><h3>")
    assert rules_on(demonstrate(studio, project.id, "refund", "billing"), "dpbd_candidates")
    project.wait()
    assert everything_in(studio, source) == before

    studio.submit({"id": ids[20]}, [topic("bug")])
    studio.call("PATCH", f"/api/tasks/{ids[21]}/", {"data": {"subject": "Edited", "body": "New words"}})
    added = studio.import_tasks(source, [{"data": {"subject": "Late", "body": "Arrived later"}}])
    studio.delete_tasks(source, [ids[22]])
    project.wait()
    labels = project.labels().set_index("task")
    assert labels.index.tolist() == [task for task in ids + added if task != ids[22]]
    assert labels.loc[ids[20], ["label", "source"]].tolist() == ["bug", "person"]
    assert labels.loc[ids[21], "text"] == "Edited\n\nNew words"

    sent = project.write_predictions()
    assert (sent["project"], sent["predictions"]) == (source, 51)
    assert settings_of(studio, source) == before[0]
    written = studio.whole_tasks(source, [ids[20]])[0]["predictions"]
    assert [(each["model_version"], each["result"]) for each in written] == [
        (sent["version"], [topic("bug")])
    ]

    before = everything_in(studio, source)
    project.detach()
    assert stack.client.attach(source).id == project.id
    assert project.wait()["documents"] == 51
    assert everything_in(studio, source) == before
    studio.call("DELETE", f"/api/projects/{project.id}/")
    assert "no longer in Label Studio" in project.detach()[0]


def test_the_owners_webhook_asks_for_a_companion_and_is_left_alone(stack):
    number, _ = existing_project(stack.studio, 0)
    stack.studio.call("POST", "/api/webhooks/", {"project": number, "url": f"{stack.url}/theirs"})
    before = everything_in(stack.studio, number)
    assert stack.client.plan_attach(number)["companion"]
    project = stack.client.attach(number, companion=False)
    assert (project.id, len(stack.studio.call("GET", "/api/webhooks/", project=number))) == (number, 2)
    project.detach()
    assert everything_in(stack.studio, number) == before
    assert stack.studio.call("GET", "/api/ml/", project=number) == []


def test_another_backend_or_export_storage_asks_for_a_companion(stack):
    redis = urlsplit(stack.env["DPBD_REDIS_URL"])
    password = {"auth_method": "BASIC_AUTH", "basic_auth_user": "x", "basic_auth_pass": stack.secret}
    for path, theirs, reason in [
        ("/api/ml/", {"title": "Theirs", "url": stack.url, **password}, "another ML backend"),
        (
            "/api/storages/export/redis",
            {"host": redis.hostname, "port": redis.port, "db": 5},
            "export storage",
        ),
    ]:
        number, _ = existing_project(stack.studio, 0)
        assert not stack.client.plan_attach(number)["companion"]
        stack.studio.call("POST", path, {"project": number, **theirs})
        plan = stack.client.plan_attach(number)
        assert plan["companion"]
        assert reason in str(plan)


@pytest.mark.parametrize(
    ("config", "reason"),
    [
        (PLAIN_CONFIG.replace("<Text", "<Image"), "shows Image"),
        (PLAIN_CONFIG.replace('name="kind"', 'name="kind" choice="multiple"'), "multi-label"),
    ],
    ids=["images", "multi-label"],
)
def test_a_project_that_we_cannot_serve_is_refused(stock_stack, config, reason):
    number, _ = existing_project(stock_stack.studio, 0, config=config)
    with pytest.raises(DpbdError, match=reason):
        stock_stack.client.attach(number)
    assert settings_of(stock_stack.studio, number)["label_config"] == config
