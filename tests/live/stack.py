"""Real processes on loopback: Redis, the dpbd server and its workers, and calls to Label Studio."""

import os
import shutil
import subprocess
import sys
import time
from contextlib import suppress

import httpx
from redis import Redis, RedisError

from dpbd_backend import Client
from dpbd_backend.studio.api import Studio
from dpbd_backend.studio.local import free_port

DPBD = [sys.executable, "-m", "dpbd_backend"]


def eventually(check, seconds=90, step=0.1):
    """The first true value of `check()`. The limit only keeps a broken run from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := check()):
        assert time.monotonic() < deadline, f"still not so after {seconds} s"
        time.sleep(step)
    return value


def program(name):
    path = shutil.which(name)
    assert path, f"{name} is not installed. On Debian: sudo apt-get install {name}"
    return path


class Process:
    """A program that can be killed and started again."""

    def __init__(self, command, log, env=None, ready=lambda: True):
        self.command, self.log, self.env, self.ready = command, log, env, ready
        self.popen = None

    def start(self):
        with self.log.open("ab") as log:
            self.popen = subprocess.Popen(self.command, env=self.env, stdout=log, stderr=log)

        def up():
            assert self.popen.poll() is None, self.log.read_text()
            with suppress(httpx.HTTPError, RedisError):
                return self.ready()

        eventually(up)
        return self

    def kill(self):
        if self.popen:
            self.popen.kill()
            self.popen.wait()


class Stack:
    """A dpbd server on its own data folder; with `redis`, also Redis and an RQ worker."""

    def __init__(self, folder, studio_url, token, redis=False, **settings):
        self.folder, self.data_dir = folder, folder / "data"
        self.url = f"http://127.0.0.1:{(port := free_port())}"
        inherited = {name: value for name, value in os.environ.items() if not name.startswith("DPBD_")}
        self.env = inherited | {"LABEL_STUDIO_URL": studio_url, "LABEL_STUDIO_API_KEY": token}
        settings = {"data_dir": self.data_dir, "encoder": "none"} | settings
        self.env |= {f"DPBD_{name.upper()}": str(value) for name, value in settings.items()}
        self.redis = self.worker = None
        if redis:
            self.env["DPBD_REDIS_URL"] = f"redis://127.0.0.1:{(redis_port := free_port())}"
            command = [
                program("redis-server"),
                "--bind",
                "127.0.0.1",
                "--port",
                str(redis_port),
                "--save",
                "",
            ]
            self.redis = Process(command, folder / "redis.log", ready=lambda: self.ask_redis("PING"))
            self.worker = Process([*DPBD, "worker"], folder / "worker.log", self.env)
        command = [*DPBD, "serve", "--port", str(port)]
        self.server = Process(
            command, folder / "server.log", self.env, lambda: httpx.get(f"{self.url}/health")
        )
        self.studio = Annotations(studio_url, token)

    def __enter__(self):
        try:
            for process in filter(None, (self.redis, self.worker, self.server)):
                process.start()
        except BaseException:
            self.__exit__()
            raise
        self.client = Client(url=self.url, data_dir=self.data_dir)
        self.secret = (self.data_dir / "secret").read_text()
        return self

    def __exit__(self, *_):
        for process in filter(None, (self.server, self.worker, self.redis)):
            process.kill()
        self.studio.close()

    def ask_redis(self, *command):
        with Redis.from_url(self.env["DPBD_REDIS_URL"]) as redis:
            return redis.execute_command(*command)

    def run(self, *arguments, succeeds=True, typed=""):
        """Run the command line as a user would."""
        command = [*DPBD, *map(str, arguments)]
        done = subprocess.run(command, env=self.env, input=typed, capture_output=True, text=True, check=False)
        assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
        assert "Traceback" not in done.stderr, done.stderr
        return done


class Annotations(Studio):
    """What an annotator's browser asks of Label Studio."""

    def next_task(self, project):
        return self.call("GET", f"/api/projects/{project}/next")

    def all_tasks(self, project):
        ids = [task["id"] for page, _ in self.tasks(project) for task in page]
        return self.whole_tasks(project, ids)

    def helper_tasks(self, project):
        return [task for task in self.all_tasks(project) if "dpbd_helper" in task["data"]]

    def submit(self, task, result, **more):
        return self.call("POST", f"/api/tasks/{task['id']}/annotations/", {"result": result, **more})


def choice(control, *chosen, on="text"):
    return {"from_name": control, "to_name": on, "type": "choices", "value": {"choices": list(chosen)}}


def highlight(text, words, label="keyword", control="spans", on="text"):
    start = text.lower().index(words.lower())
    value = {
        "start": start,
        "end": start + len(words),
        "text": text[start : start + len(words)],
        "labels": [label],
    }
    return {"id": f"at{start}", "from_name": control, "to_name": on, "type": "labels", "value": value}


def rules_on(task, key="candidates"):
    """A helper task's rules, each with the value that ticks it."""
    return {option["rule"]: option["value"] for option in task["data"].get(key, []) if "rule" in option}
