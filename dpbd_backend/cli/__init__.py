"""The `dpbd` command. Each command imports what it needs only when it runs, so that `--help` is quick."""

from __future__ import annotations

import signal
import sys

import typer

from dpbd_backend.cli import demo, doctor, models, projects, rules, servers
from dpbd_backend.cli.simulate import simulate
from dpbd_backend.errors import DpbdError

app = typer.Typer(
    help="Data programming by demonstration for Label Studio: highlights in; rules and labels out.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for command in (
    demo.demo,
    servers.serve,
    servers.worker,
    projects.create,
    projects.attach,
    projects.detach,
    doctor.doctor,
    projects.status,
    projects.configure,
    models.export,
    models.predict,
    simulate,
    servers.backup,
):
    app.command()(command)
app.add_typer(rules.app, name="rules")


def main() -> None:
    # Being told to stop is handled as Ctrl-C is, so that whatever we started stops too.
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        app()
    except DpbdError as error:
        sys.exit(f"Error: {error}")
    except OSError as error:
        sys.exit(f"Error: {error.filename or 'a file'} cannot be used: {error.strerror or error}.")
