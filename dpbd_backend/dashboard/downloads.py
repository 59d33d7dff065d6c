"""The labels, the rules and the model, as files."""

from __future__ import annotations

import io
import tempfile
from pathlib import Path

from flask import Response, render_template, request, send_file

from dpbd_backend.dashboard.page import Page
from dpbd_backend.errors import DpbdError
from dpbd_backend.files import write_table
from dpbd_backend.rules.rulebook import Rulebook
from dpbd_backend.service.export import labels_table, model_archive
from dpbd_backend.service.rule_export import snorkel_module

FORMATS = {"csv": "CSV", "parquet": "Parquet", "jsonl": "JSON Lines"}


def downloads(page: Page) -> str:
    return render_template("downloads.html", formats=FORMATS)


def labels_file(page: Page) -> Response:
    if (suffix := request.args.get("format", "csv")) not in FORMATS:
        raise DpbdError(f"There is no format {suffix!r}. Use one of: {', '.join(FORMATS)}.")
    try:
        threshold = float(request.args.get("threshold") or 0)
    except ValueError:
        raise DpbdError(
            "The threshold is not a number. Give a probability from 0 to 1, such as 0.9."
        ) from None
    with tempfile.TemporaryDirectory(dir=page.project.data_dir) as folder:
        write_table(
            labels_table(page.project, threshold).to_pandas(), path := Path(folder, f"labels.{suffix}")
        )
        return _attachment(page, path.name, path.read_bytes())


def rules_file(page: Page) -> Response:
    if request.args.get("format") == "py":
        return _attachment(page, "rules.py", snorkel_module(page.view).encode())
    rules = {rule: standing.accepted for rule, standing in page.survey.standings.items()}
    book = Rulebook({name: list(entries) for name, entries in page.concepts.items()}, rules)
    return _attachment(page, "rules.txt", str(book).encode())


def model_file(page: Page) -> Response:
    return _attachment(page, "model.zip", model_archive(page.project))


def _attachment(page: Page, name: str, content: bytes) -> Response:
    return send_file(
        io.BytesIO(content), as_attachment=True, download_name=f"project-{page.project.id}-{name}"
    )
