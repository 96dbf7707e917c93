"""`sparseband backup` and `sparseband restore`."""

from pathlib import Path
from typing import Annotated

from typer import Argument, echo

from sparseband.cli.serve import DatabaseOption


def backup(
    file: Annotated[Path, Argument(dir_okay=False, help="A new file to write.")],
    database: DatabaseOption = None,
) -> None:
    """Copy the whole database, as of one moment, into a file. People may go on labeling."""
    from sparseband.service.config import load_config
    from sparseband.service.storage.backup import back_up

    back_up(load_config(database=database).database, file)
    echo(f"Wrote {file}.")


def restore(
    file: Annotated[Path, Argument(exists=True, dir_okay=False, help="A backup.")],
    database: DatabaseOption = None,
) -> None:
    """Load a backup into a new database, on SQLite or PostgreSQL."""
    from sparseband.service.config import load_config
    from sparseband.service.storage import backup

    backup.restore(file, load_config(database=database).database)
    echo(f"Restored {file}.")
