"""Each usual fault is made for real, named by the doctor, and cured by the fix that it gives."""

import json
import re

import pytest

from dpbd_backend.service.doctor import checks_without_server
from dpbd_backend.settings import load_settings
from dpbd_backend.studio.local import free_port
from tests.live.existing import CONFIG, existing_project, topic


@pytest.fixture(scope="module")
def project(stack):
    attached = stack.client.attach(existing_project(stack.studio, 60, annotated=0)[0])
    attached.wait()
    yield attached
    attached.detach()


def faults(stack, project):
    checks = (check for check in stack.client.doctor() if check["project"] in (None, project.id))
    return {check["name"]: check["detail"] for check in checks if check["state"] != "ok"}


def test_a_healthy_project_passes_every_check(stack, project):
    checks = json.loads(stack.run("doctor", project.id, "--json").stdout)
    assert {check["state"] for check in checks} == {"ok"}
    names = "dpbd token release Redis worker encoder config backend webhook sampling stream"
    assert {check["name"] for check in checks} == {*names.split(), "Label Studio", "model version"}


def test_faults_are_named_and_their_fix_cures_them(stack, project):
    studio, number = stack.studio, project.id
    studio.update_project(number, sampling="Uniform sampling", label_config=CONFIG)
    studio.call("DELETE", f"/api/projects/{number}/model-versions/", {"model_version": "dpbd queue"})
    hook = studio.call("GET", "/api/webhooks/", project=number)[0]
    studio.call("PATCH", f"/api/webhooks/{hook['id']}/", {"headers": {}})

    found = faults(stack, project)
    assert found.keys() == {"config", "webhook", "sampling", "model version"}
    assert "401" in found["webhook"]
    assert "gone random" in found["model version"]
    (fix,) = set(re.findall(r"`dpbd (.*?)`", stack.run("doctor", number, succeeds=False).stdout))
    stack.run(*fix.split())
    project.wait()
    assert faults(stack, project) == {}
    assert studio.next_task(number)["predictions"][0]["model_version"] == "dpbd queue"


def test_an_address_that_label_studio_cannot_reach(stack, project):
    assert project.reconnect(f"http://127.0.0.1:{free_port()}")["updates"] == "polling"
    assert "host.docker.internal" in faults(stack, project)["webhook"]
    assert project.reconnect()["updates"] == "webhooks"
    project.wait()


def test_people_who_bypass_the_queue(stack, project):
    # Imported with their answers, so that no retrain can queue them first.
    answer = {"result": [topic("bug")], "lead_time": 4.0}
    tasks = [{"data": {"subject": "Hello", "body": f"Number {n}"}, "annotations": [answer]} for n in range(5)]
    stack.studio.import_tasks(project.id, tasks)
    project.wait()
    assert "Label Tasks As Displayed" in faults(stack, project)["stream"]


def test_a_refused_token_is_found_with_no_server(stock_studio, monkeypatch):
    monkeypatch.setenv("LABEL_STUDIO_URL", stock_studio.url)
    monkeypatch.setenv("LABEL_STUDIO_API_KEY", "0" * 40)
    checks = checks_without_server(load_settings(encoder="none"))
    (failed,) = (check for check in checks if check.state != "ok")
    assert failed.name == "token"
    assert "personal access token" in failed.detail
