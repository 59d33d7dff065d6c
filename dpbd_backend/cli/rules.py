"""`dpbd rules ID ...`: a project's rules and concepts."""

from __future__ import annotations

from itertools import islice
from pathlib import Path
from typing import Annotated, Any

import typer
from typer import Argument, Context, Option
from typer.core import TyperGroup

from dpbd_backend.cli import options as o
from dpbd_backend.cli.output import note, printable
from dpbd_backend.errors import DpbdError

SERVER_FLAGS = ("--data-dir", "--url")


class FlagsAnywhere(TyperGroup):
    """A group reads its flags only before the id, while every other command takes them last."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        flags, rest, words = list[str](), list[str](), iter(args)
        for word in words:
            if word.partition("=")[0] in SERVER_FLAGS:
                flags += [word] if "=" in word else [word, *islice(words, 1)]
            else:
                rest.append(word)
        return super().parse_args(ctx, flags + rest)


app = typer.Typer(cls=FlagsAnywhere, rich_markup_mode=None)
Rules = Annotated[list[str], Argument(metavar="RULE...", help="Such as '\"check out\" -> spam'.")]


@app.callback(invoke_without_command=True)
def rules(context: Context, project_id: o.ProjectId, data_dir: o.DataDir = None, url: o.Url = None) -> None:
    """Print a project's rules and concepts, or change them."""
    context.obj = lambda: o.connect(data_dir, url).project(project_id)
    if context.invoked_subcommand is None:
        print(printable(str(context.obj().rulebook())), end="")


@app.command("export")
def export_rules(
    context: Context, out: Annotated[Path, Argument(help="A .py file gets Snorkel functions.")]
) -> None:
    """Write the rules and concepts to one file that `import` reads back."""
    project = context.obj()
    out.write_text(
        project.snorkel_module() if out.suffix == ".py" else str(project.rulebook()), encoding="utf-8"
    )
    note(f"Wrote {out}.")


@app.command("import")
def import_rules(context: Context, file: Path) -> None:
    """Add a file's rules and concepts. Those that it does not mention stay as they are."""
    from dpbd_backend.rules.rulebook import Rulebook

    _report(context.obj().add_rulebook(Rulebook.parse(_text(file), str(file))))


@app.command()
def add(context: Context, rule: Rules) -> None:
    """Add rules, or turn them back on."""
    _report(context.obj().add_rules(*rule))


@app.command()
def off(context: Context, rule: Rules) -> None:
    """Turn rules off."""
    _report(context.obj().turn_off(*rule))


@app.command()
def concept(
    context: Context,
    name: str,
    entry: Annotated[list[str] | None, Argument(help="Words, phrases and /regexes/.")] = None,
    file: Annotated[Path | None, Option(help="A keyword list, with an entry on each line.")] = None,
) -> None:
    """Set a concept's entries."""
    entries = [*(entry or ()), *(line for line in (_text(file).splitlines() if file else ()) if line.strip())]
    if not entries:
        raise DpbdError("No entries were given. List them after the name, or give a --file.")
    _report(context.obj().define_concept(name, entries))


def _text(file: Path) -> str:
    try:
        return file.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise DpbdError(f"{file} is not UTF-8 text. Save it again as UTF-8.") from None


def _report(changed: int) -> None:
    note(
        f"Made {changed} change{'s' * (changed != 1)}."
        if changed
        else "Nothing changed: the project has all that."
    )
