"""`dpbd doctor`."""

from __future__ import annotations

import json
import shutil
import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any

from typer import Exit, Option

from dpbd_backend.cli import options as o
from dpbd_backend.cli.output import printable, working
from dpbd_backend.errors import DpbdError


def doctor(
    project_id: o.AnyProjectId = None,
    as_json: Annotated[bool, Option("--json", help="Print the checks as JSON.")] = False,
    data_dir: o.DataDir = None,
    url: o.Url = None,
) -> None:
    """Check Label Studio, the workers and each project, and name the fix for whatever fails."""
    with working("Checking"):
        checks = _checks(project_id, data_dir, url)
    print(json.dumps(checks, indent=2) if as_json else printable("\n".join(_lines(checks))))
    if any(check["state"] == "failed" for check in checks):
        raise Exit(1)


def _checks(project_id: int | None, data_dir: Path | None, url: str | None) -> list[dict[str, Any]]:
    try:
        (client := o.connect(data_dir, url)).projects()
    except DpbdError as error:
        from dpbd_backend.service.doctor import Check, checks_without_server
        from dpbd_backend.settings import load_settings

        found = checks_without_server(load_settings(data_dir=data_dir))
        return [asdict(check) for check in (Check("dpbd", "failed", str(error)), *found)]
    wanted = project_id and client.project(project_id).id
    return [check for check in client.doctor() if not wanted or check["project"] in (None, wanted)]


def _lines(checks: list[dict[str, Any]]) -> list[str]:
    lines, project = [], None
    for check in checks:
        if check["project"] != project:
            lines.append(f"\nProject {(project := check['project'])}")
        head = f"{check['state'].upper() if check['state'] != 'ok' else 'ok':9}{check['name']:15}"
        # Output that is not a terminal stays one line a check, for grep.
        width = shutil.get_terminal_size((10_000, 0)).columns
        wrapper = textwrap.TextWrapper(
            width, head, " " * len(head), break_on_hyphens=False, break_long_words=False
        )
        lines.append(wrapper.fill(check["detail"]))
    return lines
