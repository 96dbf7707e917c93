"""The command line. Commands import what they need when they run, so that --help is quick."""

import sys

import typer

from sparseband.cli import autolabel, backup, label, predict, serve, simulate, sql, tokens
from sparseband.errors import SparsebandError

app = typer.Typer(
    help="Label a few hundred rows, and get a small classifier that you can read.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    label.label,
    simulate.simulate,
    autolabel.autolabel,
    predict.predict,
    sql.sql,
    serve.serve,
    serve.worker,
    backup.backup,
    backup.restore,
):
    app.command()(command)
app.add_typer(tokens.app, name="token")


def main() -> None:
    try:
        app(prog_name="sparseband")
    except (SparsebandError, OSError) as error:
        sys.exit(f"Error: {error}")
