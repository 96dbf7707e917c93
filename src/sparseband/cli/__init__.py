"""The command line. Commands import what they need when they run, so that --help is quick."""

import sys

import typer

from sparseband.cli import serve
from sparseband.errors import SparsebandError

app = typer.Typer(
    help="Label a few hundred rows, and get a small classifier that you can read.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (serve.serve, serve.worker):
    app.command()(command)


def main() -> None:
    try:
        app(prog_name="sparseband")
    except (SparsebandError, OSError) as error:
        sys.exit(f"Error: {error}")
