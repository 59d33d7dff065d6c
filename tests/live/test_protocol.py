"""The backend routes, as Label Studio calls them, and who else may."""

import socket
import stat

import httpx
import pytest

from dpbd_backend.studio.queue import LABELS_VERSION, MODEL_VERSION
from tests.live.stack import choice, highlight

TEXTS = ["A great book", "A great film", "A dull book", "A dull film", "A confidential remark"]


@pytest.fixture(scope="module")
def project(stack):
    made = stack.client.create(TEXTS, ["good", "bad"])
    made.add_rules('"great" -> good', '"dull" -> bad')
    made.wait()
    return made


@pytest.fixture
def http(stack):
    with httpx.Client(base_url=stack.url, auth=("dpbd", stack.secret)) as client:
        yield client


def test_label_studio_can_use_all_five_routes(stack, project):
    studio = stack.studio
    (backend,) = studio.call("GET", "/api/ml/", project=project.id)
    assert studio.call("GET", f"/api/ml/{backend['id']}")["readable_state"] == "Connected"
    assert studio.call("GET", f"/api/ml/{backend['id']}/versions")["versions"] == [
        MODEL_VERSION,
        LABELS_VERSION,
    ]
    studio.call("POST", f"/api/ml/{backend['id']}/train", {})
    everything = {"selectedItems": {"all": True, "excluded": []}}
    studio.call("POST", "/api/dm/actions/", everything, id="retrieve_tasks_predictions", project=project.id)
    predicted = [
        prediction["result"][0]["value"]["choices"]
        for task in studio.all_tasks(project.id)[:4]
        for prediction in task["predictions"]
        if prediction["model_version"] == LABELS_VERSION
    ]
    assert predicted == [["good"], ["good"], ["bad"], ["bad"]]
    assert studio.project(project.id)["model_version"] == MODEL_VERSION


@pytest.mark.parametrize(
    "credentials", [{}, {"Authorization": "Bearer wrong"}, {"Authorization": "Basic Og=="}]
)
def test_every_route_but_health_needs_the_secret(stack, project, credentials):
    base = f"/api/projects/{project.id}"
    calls = [
        ("POST", path)
        for path in ("/setup", "/predict", "/webhook", "/api/projects", "/api/attach", f"{base}/edits")
    ]
    calls += [
        ("GET", path)
        for path in ("/versions", "/api/projects", "/api/backup", base, f"{base}/labels", "/nowhere")
    ]
    with httpx.Client(base_url=stack.url, headers=credentials) as stranger:
        assert {stranger.request(*call).status_code for call in calls} == {401}
        assert stranger.get("/health").json() == {"status": "UP"}


def test_secrets_are_private_and_stay_out_of_logs_as_documents_do(stack, studio, project, http):
    for name in (".", "secret", "store.sqlite"):
        assert stat.S_IMODE((stack.data_dir / name).stat().st_mode) & 0o077 == 0
    refused = http.post(f"/api/projects/{project.id}/documents", json={"documents": [{"text": [TEXTS[-1]]}]})
    assert refused.status_code == 400
    said = refused.text + stack.server.log.read_text() + stack.worker.log.read_text()
    assert not any(private in said for private in (stack.secret, studio.token, "confidential"))


def test_an_address_in_a_request_is_never_called(project, http):
    with socket.create_server(("127.0.0.1", 0)) as decoy:
        named = {"hostname": f"http://127.0.0.1:{decoy.getsockname()[1]}", "access_token": "x"}
        assert http.post("/setup", json=named | {"project": f"{project.id}.1"}).is_success
        assert http.post(
            "/webhook", json=named | {"action": "START_TRAINING", "project": {"id": project.id}}
        ).is_success
        project.wait()
        decoy.setblocking(False)
        with pytest.raises(BlockingIOError):
            decoy.accept()


def test_malformed_and_oversized_requests_are_refused_clearly(project, http):
    event = {"action": "ANNOTATION_CREATED", "project": {"id": project.id}}
    oddities = [
        {"project": 3},
        {"project": {"id": "x"}},
        {"task": []},
        {"task": {"id": 10**30}},
        {"annotation": None},
    ]
    oddities += [
        {"task": {"id": 1, "data": None}, "annotation": {"id": 1}},
        {"action": "TASKS_DELETED", "tasks": [{}, 3]},
    ]
    assert {http.post("/webhook", json=event | odd).status_code for odd in oddities} == {200}
    assert "JSON object" in http.post("/webhook", content=b"[1").json()["error"]
    assert "`tasks`" in http.post("/predict", json={"tasks": 3}).json()["error"]
    assert http.post("/predict", json={"project": project.id, "tasks": [{}]}).json() == {"results": [[]]}
    assert "64 MB" in http.post("/webhook", content=b" " * (64 * 2**20 + 1)).json()["error"]
    assert project.wait()["problems"] == []


def test_repeated_late_and_false_webhooks_change_nothing(stack, project, http):
    studio = stack.studio
    task, other = studio.all_tasks(project.id)[3:5]
    first = studio.submit(task, [highlight(TEXTS[3], "film"), choice("label", "good")])
    event = {"action": "ANNOTATION_CREATED", "project": {"id": project.id}, "task": task, "annotation": first}
    studio.call("PATCH", f"/api/annotations/{first['id']}/", {"result": [choice("label", "bad")]})
    http.post("/webhook", json=event)
    http.post(
        "/webhook",
        json={"action": "TASKS_DELETED", "project": {"id": project.id}, "tasks": [{"id": other["id"]}]},
    )
    project.wait()
    assert list(project.labels().query("source == 'person'")["label"]) == ["bad"]

    studio.call("DELETE", f"/api/annotations/{first['id']}/")
    http.post("/webhook", json=event)
    project.wait()
    assert (project.status()["labelled"], len(project.labels())) == (0, len(TEXTS))
    assert sum(helper["data"]["text"] == TEXTS[3] for helper in studio.helper_tasks(project.id)) == 1
