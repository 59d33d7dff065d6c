"""Each process is killed in turn, and nothing is lost. benchmarks/soak.py does the same under load."""

import shutil

import pytest

from tests.live.stack import Stack, choice, eventually, highlight

TEXTS = [
    f"A {word} {thing}" for word in ("great", "dull", "plain") for thing in ("book", "film", "song", "game")
]


@pytest.fixture(scope="module")
def own_stack(studio, tmp_path_factory):
    with Stack(tmp_path_factory.mktemp("faults"), studio.url, studio.token, redis=True) as running:
        yield running


@pytest.fixture(scope="module")
def project(own_stack):
    made = own_stack.client.create(TEXTS, ["good", "bad"])
    made.add_rules('"dull" -> bad')
    made.wait()
    return made


def test_work_done_while_the_backend_is_down_is_caught_up(own_stack, project):
    studio, tasks = own_stack.studio, own_stack.studio.all_tasks(project.id)
    withdrawn = studio.submit(tasks[1], [choice("label", "bad")])
    own_stack.server.kill()
    studio.submit(tasks[0], [highlight(TEXTS[0], "great"), choice("label", "good")])
    studio.call("DELETE", f"/api/annotations/{withdrawn['id']}/")
    own_stack.server.start()
    project.wait()
    assert list(project.labels().query("source == 'person'")["text"]) == [TEXTS[0]]
    assert [task["data"]["text"] for task in studio.helper_tasks(project.id)].count(TEXTS[0]) == 1


def test_a_second_server_on_the_same_folder_is_refused(own_stack):
    assert "Another dpbd server" in own_stack.run("serve", "--port", "0", succeeds=False).stderr


def test_a_burst_is_one_job_which_outlasts_the_worker_and_redis(own_stack, project):
    own_stack.worker.kill()
    own_stack.redis.kill()
    for word in ("great", "book", "film", "song"):
        project.add_rules(f'"{word}" -> good')
    eventually(lambda: "Redis does not answer" in " ".join(project.summary()["problems"]))
    own_stack.redis.start()
    eventually(lambda: own_stack.ask_redis("LLEN", "rq:queue:dpbd-retrain") == 1)
    assert "dpbd worker" in " ".join(project.summary()["problems"])
    own_stack.ask_redis("FLUSHALL")
    own_stack.worker.log.write_text("")
    own_stack.worker.start()
    project.wait()
    assert '"song" -> good' in project.labels()["rules"][2]
    assert own_stack.worker.log.read_text().count("dpbd-retrain: dpbd_backend.service.jobs.run") <= 2
    eventually(lambda: not project.summary()["problems"])


def test_damaged_derived_data_is_rebuilt_to_the_same_labels(own_stack, project):
    project.wait()
    before = project.labels()
    own_stack.server.kill()
    for name in ("artefacts/*/*/fitted/probabilities.npy", "cache/index/*/postings.npy"):
        paths = list(own_stack.data_dir.glob(name))
        assert paths
        for path in paths:
            content = path.read_bytes()
            path.unlink()  # a worker has the old file mapped
            path.write_bytes(content[:-8] + bytes(8))
    own_stack.server.start()
    project.wait()
    assert project.labels().equals(before)


def test_a_backup_restores_in_an_empty_folder(own_stack, project, tmp_path):
    project.wait()
    before, rules = project.labels(), project.rules()
    own_stack.run("backup", copy := tmp_path / "backup.sqlite")
    own_stack.server.kill()
    shutil.rmtree(own_stack.data_dir)
    own_stack.data_dir.mkdir()
    shutil.copy(copy, own_stack.data_dir / "store.sqlite")
    own_stack.server.start()
    # The secret was not in the backup, so Label Studio has to be told the new one.
    own_stack.run("configure", project.id, "--backend-url", own_stack.url)
    restored = type(own_stack.client)(data_dir=own_stack.data_dir).project(project.id)
    restored.wait()
    assert restored.labels().equals(before)
    assert restored.rules() == rules
