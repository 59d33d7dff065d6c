"""Progress and notes go to standard error, so that standard output is only the answer."""

from __future__ import annotations

import re
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from dpbd_backend.client import Project

CONTROL_CHARACTER = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]")


def printable(text: str) -> str:
    """Titles and rules come from other people, and must not drive the terminal."""
    return CONTROL_CHARACTER.sub("\ufffd", text)


def note(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)


@contextmanager
def working(doing: str, total: int | None = None) -> Iterator[Callable[..., None]]:
    """Yields a function that takes `advance` or a new `description`."""
    from rich.console import Console
    from rich.progress import (
        BarColumn,
        MofNCompleteColumn,
        Progress,
        SpinnerColumn,
        TextColumn,
        TimeElapsedColumn,
    )

    console = Console(stderr=True)
    if not console.is_terminal:
        note(f"{doing}...")
    bar = (BarColumn(), MofNCompleteColumn()) if total else ()
    columns = SpinnerColumn(), TextColumn("{task.description}", markup=False), *bar, TimeElapsedColumn()
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as progress:
        task = progress.add_task(doing, total=total)
        yield lambda **changes: progress.update(task, **changes)


def catch_up(project: Project, doing: str, queue: bool = True) -> dict[str, Any]:
    with working(doing) as update:
        return project.wait(
            queue=queue, progress=lambda summary: update(description=f"{doing}: {summary['state']}")
        )


def updates_line(summary: dict[str, Any]) -> str:
    if summary["polling_reason"] is None:
        return "by webhook, so a review is the very next screen"
    return (
        f"by polling alone, so a review comes a task or two later. {summary['polling_reason']} "
        "Nothing needs changing; docs/deployment.md says how to allow webhooks."
    )


def status_lines(status: dict[str, Any]) -> Iterator[tuple[str, str]]:
    companion = f", a companion to project {status['companion_of']}" if status["companion_of"] else ""
    yield (
        "Project",
        f"{status['id']}, {status['title']}{companion}" + ("" if status["attached"] else " (detached)"),
    )
    yield "Annotate at", status["url"]
    preparing = (
        f"; {status['blocks_to_prepare']:,} background jobs to go" if status["blocks_to_prepare"] else ""
    )
    yield "State", f"{status['state']}; jobs run on {status['jobs']}{preparing}"
    if status["attached"]:
        yield "Updates", updates_line(status)
    yield "Documents", f"{status['documents']:,} in {len(status['classes'])} classes"
    if "labelled" in status:
        yield "People gave", f"{status['labelled']:,} labels, {status['demonstrations']:,} with highlights"
        unreviewed = f", and {status['rules_unreviewed']:,} that nobody has seen" * bool(
            status["rules_unreviewed"]
        )
        yield (
            "Rules in use",
            f"{status['rules_accepted']:,} accepted of {status['rules_judged']:,} judged{unreviewed}",
        )
    if quality := status.get("quality"):
        rows = {"test": "gold test rows", "audit": "audit rows"}[quality["measured_on"]]
        yield "Coverage", f"{quality['coverage']:.1%} of documents have a rule's vote"
        yield "Label model", _accuracy(quality["label_model"]["accuracy"], f"covered {rows}")
        yield "End model", _accuracy(quality["end_model"]["accuracy"], rows)
        yield "Features", status["features"]
    for problem in status["problems"]:
        yield "Problem", problem


def _accuracy(figure: dict[str, Any], rows: str) -> str:
    if figure["value"] is None:
        return f"too few {rows} to measure ({figure['size']})"
    interval = f"{figure['low']:.0%} to {figure['high']:.0%}"
    return f"{figure['value']:.0%} accurate on {figure['size']:,} {rows} (95% interval {interval})"
