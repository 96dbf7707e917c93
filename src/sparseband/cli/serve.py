"""`sparseband serve` and `sparseband worker`."""

import gc
import signal
from typing import TYPE_CHECKING, Annotated

from typer import Option, echo

if TYPE_CHECKING:
    from sparseband.service.config import Config
    from sparseband.service.storage.database import Database

# None leaves a setting to its SPARSEBAND_* variable, and then to its default in `service.config`.
DatabaseOption = Annotated[
    str | None,
    Option(help="sqlite:///FILE or postgresql://…", show_default="sqlite:///sparseband.db"),
]
PortOption = Annotated[int | None, Option(help="0 takes any free one.", show_default="8765")]
LogLevelOption = Annotated[
    str | None, Option(help="debug, info, warning or error.", show_default="info")
]


def serve(
    host: Annotated[
        str | None, Option(help="Any but loopback needs tokens.", show_default="127.0.0.1")
    ] = None,
    port: PortOption = None,
    database: DatabaseOption = None,
    worker: Annotated[
        bool | None, Option(help="Also run imports and fits.", show_default="worker")
    ] = None,
    auth: Annotated[
        bool | None, Option("--auth", help="Need tokens on loopback too, as behind a proxy.")
    ] = None,
    root_path: Annotated[str | None, Option(help="The path prefix behind a proxy.")] = None,
    demo: Annotated[bool | None, Option("--demo", help="Add a session on sample data.")] = None,
    log_level: LogLevelOption = None,
) -> None:
    """Migrate the database, then serve the API and the page.

    Every option has a variable, such as SPARSEBAND_PORT.
    """
    config = begin_loading(
        host=host,
        port=port,
        database=database,
        worker=worker,
        auth=auth,
        root_path=root_path,
        demo=demo,
        log_level=log_level,
    )
    from sparseband.service import server
    from sparseband.service.context import Context
    from sparseband.service.quickstart.demo import open_demo

    def announce_demo(context: Context, url: str) -> None:
        echo(f"The demo session is at {url}/#/sessions/{open_demo(context)}")

    server.serve(config, announce_demo if config.demo else None)


def worker(database: DatabaseOption = None, log_level: LogLevelOption = None) -> None:
    """Run imports and fits for servers that were started with --no-worker."""
    config = begin_loading(database=database, worker=True, log_level=log_level)
    from sparseband.service import server

    server.work(config)


def begin_loading(**flags: object) -> "Config":
    """What a command does before it imports `server`, which undoes the first two steps."""
    gc.disable()  # imports make little garbage
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # an import may swallow a KeyboardInterrupt
    from sparseband.service.config import load_config
    from sparseband.service.processes.forking import prepare_to_fork

    prepare_to_fork(config := load_config(**flags))
    return config


def opened_database(url: str | None) -> "Database":
    from sparseband.service.config import load_config
    from sparseband.service.storage.migrations import open_database

    return open_database(load_config(database=url).database)
