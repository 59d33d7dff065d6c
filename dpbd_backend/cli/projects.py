"""Commands that set up a project and say where it stands."""

from __future__ import annotations

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer import Argument, Option

from dpbd_backend.cli import options as o
from dpbd_backend.cli.output import catch_up, note, printable, status_lines, updates_line, working

if TYPE_CHECKING:
    from dpbd_backend.client import Client, Project
    from dpbd_backend.files import Documents


def create(
    file: Annotated[Path, Argument(help="CSV, TSV, JSON, JSON Lines, xlsx, Parquet or lines of text.")],
    classes: o.Classes,
    backend_url: o.BackendUrl = None,
    title: Annotated[str | None, Option(help="[default: the file's name]")] = None,
    text_column: o.TextColumn = None,
    id_column: o.IdColumn = None,
    gold_column: o.GoldColumn = None,
    field: o.Fields = None,
    encoding: o.Encoding = None,
    language: o.Language = "en",
    mode: o.Mode = None,
    label_model: o.LabelModel = None,
    end_model: o.EndModel = None,
    encoder: o.Encoder = None,
    describe: o.Descriptions = None,
    data_dir: o.DataDir = None,
    url: o.Url = None,
) -> None:
    """Make a Label Studio project from a file. The last line printed is its id."""
    from dpbd_backend.files import class_names, parse_classes

    client, named = o.connect(data_dir, url, backend_url), parse_classes(classes)
    documents = read(file, named, text_column, id_column, gold_column, field, encoding)
    how = {"backend_url": backend_url, "title": title or file.name.split(".")[0], "language": language}
    project = upload(
        client,
        documents,
        class_names(named),
        **how,
        **o.method(mode, label_model, end_model, encoder, describe),
    )
    _announce(project)


def attach(
    project_id: o.ProjectId,
    backend_url: o.BackendUrl = None,
    yes: Annotated[bool, Option("--yes", "-y", help="Do not ask first.")] = False,
    companion: Annotated[
        bool | None,
        Option("--companion/--in-place", help="Work in a linked copy. [default: if that is safer]"),
    ] = None,
    control: Annotated[
        str | None, Option(help="The Choices tag with the class, if there are several.")
    ] = None,
    take_over: Annotated[
        bool, Option("--take-over", help="Claim a project whose data folder is lost.")
    ] = False,
    language: o.Language = "en",
    mode: o.Mode = None,
    label_model: o.LabelModel = None,
    end_model: o.EndModel = None,
    encoder: o.Encoder = None,
    describe: o.Descriptions = None,
    data_dir: o.DataDir = None,
    url: o.Url = None,
) -> None:
    """Serve an existing text classification project. The last line printed is the id to annotate in."""
    client = o.connect(data_dir, url, backend_url)
    how = {"backend_url": backend_url, "control": control, "companion": companion, "language": language}
    how |= o.method(mode, label_model, end_model, encoder, describe) | {"take_over": take_over}
    plan = client.plan_attach(project_id, **how)
    note(f"Project {project_id}, {plan['title']}, has the classes {', '.join(plan['classes'])}.")
    if plan["reasons"]:
        note(
            ("It is best left untouched: " if plan["companion"] else "Take care: ")
            + "; ".join(plan["reasons"])
            + "."
        )
    note("dpbd will:\n" + "\n".join(f"  - {change}" for change in plan["changes"]))
    if not yes:
        typer.confirm("Go ahead? (--yes skips this question)", abort=True, err=True)
    with working("Reading the project's tasks and annotations"):
        project = client.attach(project_id, **how | {"companion": plan["companion"]})
    _announce(project)


def detach(project_id: o.ProjectId, data_dir: o.DataDir = None, url: o.Url = None) -> None:
    """Restore a project's settings and remove our helper tasks. Annotations and rules survive."""
    project = o.connect(data_dir, url).project(project_id)
    with working("Detaching"):
        notes = project.detach()
    note(f"Project {project.id} is detached. `dpbd export` and `dpbd rules` still work for it.")
    for line in notes:
        note(line)


def status(
    project_id: o.AnyProjectId = None,
    as_json: Annotated[bool, Option("--json", help="Print every figure as JSON.")] = False,
    wait: Annotated[bool, Option("--wait", help="First wait for the latest work to be trained on.")] = False,
    data_dir: o.DataDir = None,
    url: o.Url = None,
) -> None:
    """Say where a project stands, and how good its labels are."""
    client = o.connect(data_dir, url)
    if project_id is None:
        found: Any = client.projects()
        lines = [
            (str(each["id"]), f"{each['title']}: {each['documents']:,} documents, {each['state']}")
            for each in found
        ]
    else:
        project = client.project(project_id)
        if wait:
            catch_up(project, "Catching up")
        lines = list(status_lines(found := project.status()))
    text = "\n".join(f"{name:14}{value}" for name, value in lines) or "No projects yet. Try `dpbd create`."
    print(json.dumps(found, indent=2) if as_json else printable(text))


def configure(
    project_id: o.ProjectId,
    mode: o.Mode = None,
    label_model: o.LabelModel = None,
    end_model: o.EndModel = None,
    encoder: o.Encoder = None,
    describe: o.Descriptions = None,
    backend_url: Annotated[
        str | None, Option(help="Connect to Label Studio afresh, at this address.")
    ] = None,
    data_dir: o.DataDir = None,
    url: o.Url = None,
) -> None:
    """Change a project's mode, models, class descriptions or connection, and print its options."""
    project = o.connect(data_dir, url).project(project_id)
    if backend_url:
        note(f"Updates come {updates_line(project.reconnect(backend_url))}")
    print(
        json.dumps(project.configure(**o.method(mode, label_model, end_model, encoder, describe)), indent=2)
    )


def read(
    file: Path,
    classes: dict[str, str] | None,
    text_column: list[str] | None,
    id_column: str | None,
    gold_column: str | None,
    field: list[str] | None,
    encoding: str | None,
) -> Documents:
    from dpbd_backend.files import read_documents

    columns: dict[str, Any] = {
        "text_column": text_column or None,
        "id_column": id_column,
        "gold_column": gold_column,
    }
    documents = read_documents(
        file, **columns, field_columns=field or None, classes=classes, encoding=encoding
    )
    for line in documents.notes:
        note(line)
    return documents


def upload(client: Client, documents: Documents, classes: list[str], **how: Any) -> Project:
    with working(f"Importing {len(documents.texts):,} documents", len(documents.texts)) as update:
        return client.create(documents, classes, progress=lambda sent: update(advance=sent), **how)


def _announce(project: Project) -> None:
    summary = project.status()
    if summary["problems"]:
        note(f"Project {project.id} is set up, but it cannot start yet. " + " ".join(summary["problems"]))
    else:
        catch_up(project, "Getting ready")
    note(f"Updates come {updates_line(summary)}")
    note(f"Annotate at {project.url} with Label All Tasks.")
    print(project.id)
