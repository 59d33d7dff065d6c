"""The one owner of a data folder: its store, its projects and their loops."""

from __future__ import annotations

import shutil

from filelock import FileLock, Timeout

from dpbd_backend.errors import DpbdError
from dpbd_backend.service.ledger import Ledger
from dpbd_backend.service.loops import Loops
from dpbd_backend.service.project import Project
from dpbd_backend.service.record import Record
from dpbd_backend.service.runners import LocalRunner, RedisRunner, Runner
from dpbd_backend.service.store import Store
from dpbd_backend.settings import Settings
from dpbd_backend.studio.api import Studio

STORE_FILE = "store.sqlite"


class UnknownProjectError(DpbdError):
    pass


class Backend:
    def __init__(self, settings: Settings) -> None:
        self.settings, self.data_dir = settings, settings.data_dir.resolve()
        token = settings.studio_token()
        self.data_dir.mkdir(parents=True, exist_ok=True, mode=0o700)
        self._lock = FileLock(self.data_dir / "lock", blocking=False, thread_local=False)
        try:
            self._lock.acquire()
        except Timeout:
            raise DpbdError(
                f"Another dpbd server is using {self.data_dir}. Use that one, stop it, or give another --data-dir."
            ) from None
        try:
            self.store = Store(self.data_dir / STORE_FILE)
        except BaseException:
            self._lock.release()
            raise
        self.secret = settings.server_secret()
        self.studio = Studio(settings.studio_url, token)
        redis_url = settings.redis_url and settings.redis_url.get_secret_value()
        self.runner: Runner = RedisRunner(redis_url) if redis_url else LocalRunner()
        shutil.rmtree(self.data_dir / "jobs", ignore_errors=True)
        self.loops: list[Loops] = []
        for row in self.store.rows("SELECT key FROM projects ORDER BY key"):
            self._serve(Ledger(self.store, row["key"]))

    def start(self) -> None:
        for loops in self.loops:
            loops.start()

    def close(self) -> None:
        for loops in self.loops:
            loops.stop(wait=0)
        self.runner.close()
        for loops in self.loops:
            loops.stop(wait=2)
        self.studio.close()
        self.store.close()
        self._lock.release()

    def add(self, record: Record) -> Loops:
        loops = self._serve(Ledger.add(self.store, record))
        loops.start()
        return loops

    def drop(self, loops: Loops) -> None:
        """Forget a project whose setting up failed."""
        loops.stop(wait=10)
        self.loops = [other for other in self.loops if other is not loops]
        loops.project.ledger.write("DELETE FROM projects WHERE key = ?")

    def find(self, project_id: int) -> Loops:
        """By its own id, or that of the project which it is a companion to. Of namesakes, the newest."""
        for loops in reversed(self.loops):
            record = loops.project.record
            if project_id in (record.own.id, record.source and record.source.id):
                return loops
        known = ", ".join(str(loops.project.id) for loops in self.loops) or "none yet"
        raise UnknownProjectError(
            f"dpbd does not serve project {project_id} (it serves: {known}). Run `dpbd attach {project_id}` first."
        )

    def _serve(self, ledger: Ledger) -> Loops:
        loops = Loops(Project(self.studio, ledger, self.data_dir, self.settings.functions), self.runner)
        self.loops = [*self.loops, loops]
        return loops
