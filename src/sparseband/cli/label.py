"""`sparseband label`."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, BadParameter, Option, echo

from sparseband.cli.options import with_read_options
from sparseband.cli.serve import DatabaseOption, PortOption

if TYPE_CHECKING:
    from sparseband.service.context import Context
    from sparseband.tables.schema import ReadOptions
    from sparseband.wire.pools import Pool


@with_read_options
def label(
    file: Annotated[Path, Argument(exists=True, dir_okay=False, help="The rows to label.")],
    classes: Annotated[str, Option(help="Two names, the negative one first: ham,spam.")],
    labels_column: Annotated[
        str | None, Option(help="Start from the labels in this column.")
    ] = None,
    labels_session: Annotated[
        str | None, Option(help="Start from an earlier session's labels, by item id.")
    ] = None,
    embeddings: Annotated[
        bool, Option("--embeddings", help="Add sentence embeddings of the texts.")
    ] = False,
    browser: Annotated[bool, Option(help="Open the page in a browser.")] = True,
    port: PortOption = None,
    database: DatabaseOption = None,
    *,
    read_options: "ReadOptions",
) -> None:
    """Import a file and open the labeling page. Run it again to resume."""
    names = [name.strip() for name in classes.split(",")]
    if len(names) != 2 or not all(names) or names[0] == names[1]:
        raise BadParameter("give two different names, such as ham,spam.", param_hint="--classes")

    import threading
    import webbrowser

    from sparseband.service import quickstart, server
    from sparseband.service.config import load_config
    from sparseband.service.pools.uploading import ImportOptions

    options = ImportOptions(**read_options.model_dump(), embeddings=embeddings)

    def prepare(context: "Context", url: str) -> None:
        from rich.progress import Progress

        with Progress(transient=True) as progress, file.open("rb") as content:
            task = progress.add_task("Importing", total=1)
            pool = quickstart.open_pool(
                context, file.name, content, options, lambda p: progress.update(task, completed=p)
            )
        session_id = quickstart.open_session(
            context, pool, names, labels_column=labels_column, labels_session=labels_session
        )
        _report(context, pool, session_id)
        if labels_column or labels_session:
            echo("Known labels are taken in only while a session has none of its own.")
        page = f"{url}/#/sessions/{session_id}"
        echo(f"Label at {page}\nPress Ctrl+C to stop. Labels are kept in {context.database.name}")
        if browser:  # a terminal's browser would not return
            threading.Thread(target=webbrowser.open, args=[page], daemon=True).start()

    config = load_config(port=port, database=database, worker=True, log_level="warning")
    server.serve(config, prepare)


def _report(context: "Context", pool: "Pool", session_id: str) -> None:
    from sparseband.service.paging import Paging
    from sparseband.service.sessions.management import list_sessions, show_session

    session = show_session(context, session_id)
    echo(f"{pool.rows:,} rows, {session.labeled:,} labeled.")
    for warning in pool.warnings:
        echo(f"Note: {warning}")
    if session.labeled:
        return
    for other in list_sessions(context, None, Paging(None, 100)).sessions:
        if other.name == session.name and other.labeled and other.classes == session.classes:
            echo(
                f"Note: an earlier version of this file has {other.labeled:,} labels. If its ids "
                f"still name the same rows, run again with --labels-session {other.id}."
            )
            return
