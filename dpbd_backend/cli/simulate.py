"""`dpbd simulate`: the learning curve to expect on a labelled file."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from rich.console import Console
from rich.progress import Progress
from rich.table import Table

from dpbd_backend.errors import DpbdError
from dpbd_backend.learning.options import MODES, Options

if TYPE_CHECKING:
    from dpbd_backend.simulation.comparison import Comparison

STOPS = (2, 5, 10, 20, 30, 60, 120)
PICTURES = (".png", ".svg", ".pdf")


def simulate(
    file: Annotated[Path, typer.Argument(help="Documents with their right labels.")],
    gold_column: Annotated[str, typer.Option(help="The column of labels.")] = "label",
    text_column: Annotated[list[str] | None, typer.Option(help="The column of texts; may repeat.")] = None,
    classes: Annotated[str | None, typer.Option(help="Names for the labels, as in 0=ham,1=spam.")] = None,
    encoding: Annotated[str | None, typer.Option(help="The file's encoding, if it is misread.")] = None,
    language: Annotated[str, typer.Option(help="The documents' language, as a code such as de.")] = "en",
    minutes: Annotated[int, typer.Option(min=1, max=600, help="How long the annotator works.")] = 20,
    seeds: Annotated[int, typer.Option(min=1, help="How many runs to average.")] = 3,
    encoder: Annotated[str, typer.Option(help="A hub name, a folder or none.")] = "default",
    mode: Annotated[str, typer.Option(help=f"How rules are proposed: {', '.join(MODES)}.")] = "default",
    plot: Annotated[Path, typer.Option(help="Where to draw the curves.")] = Path("learning-curve.png"),
    cache_dir: Annotated[Path | None, typer.Option(help="Keep embeddings here for another run.")] = None,
) -> None:
    """Show the learning curve to expect, against plain active learning, with a simulated annotator."""
    from dpbd_backend.files import parse_classes, read_documents
    from dpbd_backend.simulation.comparison import compare
    from dpbd_backend.simulation.dataset import Dataset
    from dpbd_backend.simulation.plot import plot_curves

    if plot.suffix.lower() not in PICTURES or not plot.parent.is_dir() or plot.is_dir():
        raise DpbdError(
            f"Cannot draw to {plot}. Give --plot a {' or '.join(PICTURES)} file in a folder that exists."
        )
    options = Options(mode=mode, encoder=encoder)
    names = parse_classes(classes) if classes else None
    documents = read_documents(
        file, text_column=text_column, gold_column=gold_column, classes=names, encoding=encoding
    )
    data = Dataset.split(file.name, documents.texts, documents.gold, language)
    for note in documents.notes:
        typer.echo(note)
    typer.echo(
        f"{len(data.classes)} classes; {len(data.texts):,} documents to annotate, {len(data.test_texts):,} to test on."
    )

    stops = [*(stop for stop in STOPS if stop < minutes), minutes]
    console = Console(stderr=True)
    with Progress(console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task("Indexing", total=None)

        def progress(step: str, done: int, total: int) -> None:
            bar.update(task, description=step, completed=done, total=total)

        comparison = compare(data, stops, seeds, options, cache_dir, progress)

    typer.echo(comparison.features_note)
    Console().print(_table(comparison))
    plot_curves(plot, {data.name: {method: (stops, runs) for method, runs in comparison.runs.items()}})
    typer.echo(f"Macro F1, as mean ± standard deviation of {seeds} runs. The curves are drawn in {plot}.")
    typer.echo("The annotator and its costs are simulated, so people's times will differ.")


def _table(comparison: Comparison) -> Table:
    table = Table("minutes", *comparison.runs)
    for column, stop in enumerate(comparison.stops):
        scores = (runs[:, column] for runs in comparison.runs.values())
        table.add_row(f"{stop:g}", *(f"{each.mean():.3f} ± {each.std():.3f}" for each in scores))
    return table
