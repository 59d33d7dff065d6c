import json

import pytest
from typer.testing import CliRunner

from dpbd_backend.cli import app
from dpbd_backend.errors import DpbdError
from dpbd_backend.studio.inspection import supported_release
from dpbd_backend.studio.local import free_port


def test_with_nothing_running_each_fault_is_named(tmp_path):
    settings = {
        "LABEL_STUDIO_URL": f"http://127.0.0.1:{free_port()}",
        "DPBD_REDIS_URL": f"redis://127.0.0.1:{free_port()}",
        "DPBD_ENCODER": str(tmp_path),
        "DPBD_DATA_DIR": str(tmp_path),
        "DPBD_URL": None,
    }
    done = CliRunner().invoke(app, ["doctor", "--json"], env=settings)
    failed = {
        check["name"]: check["detail"] for check in json.loads(done.stdout) if check["state"] == "failed"
    }
    assert done.exit_code == 1
    assert "dpbd serve" in failed["dpbd"]
    assert "host.docker.internal" in failed["Label Studio"]
    assert "DPBD_REDIS_URL" in failed["Redis"]
    assert "config.json" in failed["encoder"]


class StudioOfRelease:
    url = "http://studio"

    def __init__(self, release):
        self.call = lambda *_: {"release": release, "label-studio-os-package": {"version": release}}


@pytest.mark.parametrize("release", ["1.9.2.post0", "1.21.0"])
def test_an_old_release_is_refused(release):
    with pytest.raises(DpbdError, match=r"Upgrade it to 1\.22"):
        supported_release(StudioOfRelease(release))


@pytest.mark.parametrize("release", ["1.22.0", "1.100.0.dev0", "2.0"])
def test_a_later_release_is_served(release):
    assert supported_release(StudioOfRelease(release)) == release
