"""Commands that give labels out."""

from __future__ import annotations

import sys
import tempfile
from pathlib import Path
from typing import Annotated

from typer import Argument, BadParameter, Option

from dpbd_backend.cli import options as o
from dpbd_backend.cli.output import catch_up, note, printable, working
from dpbd_backend.cli.projects import read

Threshold = Annotated[float, Option(min=0, max=1, help="Leave a model's label empty below this confidence.")]
TEXTS_AT_ONCE = 1_000


def export(
    project_id: o.ProjectId,
    out: Annotated[
        Path | None, Argument(help="A .csv, .tsv, .jsonl or .parquet file for the labels.")
    ] = None,
    threshold: Threshold = 0.0,
    model: Annotated[Path | None, Option(help="Write the model to this folder, for `dpbd predict`.")] = None,
    predictions: Annotated[
        bool, Option("--predictions", help="Send the labels to Label Studio as predictions.")
    ] = False,
    data_dir: o.DataDir = None,
    url: o.Url = None,
) -> None:
    """Write a probabilistic label for every row, once the latest annotations are trained on."""
    from dpbd_backend.files import check_output, write_table

    if not (out or model or predictions):
        raise BadParameter("give a file to write, --model or --predictions", param_hint="OUT")
    if out:
        check_output(out)
    project = o.connect(data_dir, url).project(project_id)
    summary = catch_up(project, "Catching up", queue=False)
    for problem in summary["problems"]:
        note(f"Take care: {problem}")
    if summary["blocks_to_prepare"]:
        note("Embeddings are still being computed, so a later export will be more accurate.")
    if out:
        with working("Exporting"):
            write_table(labels := project.labels(threshold), out)
        sources = ", ".join(
            f"{count:,} by {source}" for source, count in labels["source"].value_counts().items()
        )
        note(f"Wrote {len(labels):,} rows to {out}: {sources or 'none has a label'}.")
    if model:
        project.save_model(model)
        note(f"Wrote the model to {model}.")
    if predictions:
        with working("Sending predictions"):
            sent = project.write_predictions(threshold)
        note(
            f"Project {sent['project']} has {sent['predictions']:,} predictions of the version {sent['version']!r}."
        )


def predict(
    model: Annotated[Path, Argument(help="A folder written by `dpbd export --model`.")],
    file: Annotated[Path, Argument(help="The documents to label.")],
    out: Annotated[Path | None, Argument(help="The file to write. [default: CSV on standard output]")] = None,
    threshold: Threshold = 0.0,
    text_column: o.TextColumn = None,
    id_column: o.IdColumn = None,
    encoding: o.Encoding = None,
) -> None:
    """Label new documents with an exported model. Needs no server and no Label Studio."""
    import numpy as np
    import pandas as pd

    from dpbd_backend.files import check_output, write_table
    from dpbd_backend.learning.model import Model

    if out:
        check_output(out)
    loaded, documents = Model.load(model), read(file, None, text_column, id_column, None, None, encoding)
    texts, runs = documents.texts, []
    with working(f"Labelling {len(texts):,} documents", len(texts)) as update:
        for start in range(0, len(texts), TEXTS_AT_ONCE):
            runs.append(loaded.predict_proba(texts[start : start + TEXTS_AT_ONCE]))
            update(advance=len(runs[-1]))
    probabilities = np.vstack(runs)
    confidence = probabilities.max(axis=1)
    labels = pd.Series(np.array(loaded.classes)[probabilities.argmax(axis=1)]).where(confidence >= threshold)
    ids = documents.ids or [str(row) for row in range(1, len(texts) + 1)]
    columns = {"id": ids, "text": texts, "label": labels, "confidence": confidence}
    table = pd.DataFrame(
        columns | {f"p_{name}": probabilities[:, at] for at, name in enumerate(loaded.classes)}
    )
    if out:
        write_table(table, out)
        note(f"Wrote {len(table):,} rows to {out}.")
        return
    with tempfile.TemporaryDirectory() as folder:
        write_table(table, path := Path(folder, "labels.csv"))
        content = path.read_bytes()
    sys.stdout.buffer.write(
        printable(content.decode().replace("\r\n", "\n")).encode() if sys.stdout.isatty() else content
    )
