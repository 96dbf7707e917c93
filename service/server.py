"""Running the API, a worker, or both, until a signal stops them."""

import errno
import os
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import nullcontext
from types import FrameType

import structlog
import uvicorn

from sparseband.errors import SparsebandError
from sparseband.service.access.tokens import has_admin
from sparseband.service.app import create_app
from sparseband.service.config import Config
from sparseband.service.connections import dropping_after
from sparseband.service.context import Context
from sparseband.service.logs import configure_logs
from sparseband.service.memory import calm_the_collector
from sparseband.service.storage.database import LOG_PAGES
from sparseband.service.storage.migrating import open_database
from sparseband.service.worker.supervisor import running_worker

GRACE_SECONDS = 10
KEEP_ALIVE_SECONDS = 75  # longer than a proxy's or client's, so that we never close first
log = structlog.get_logger()


def serve(config: Config, prepare: Callable[[Context, str], None] | None = None) -> None:
    """`prepare` gets the server's address, and runs after the worker starts and before the API."""
    configure_logs(config.log_level)
    os.environ["PYTHONSAFEPATH"] = "1"  # a user's numpy.py must not shadow ours in a helper process
    # The API lets the log grow longer, so that it is mostly a worker that stops to copy it.
    context = Context.create(config, open_database(config.database, 4 * LOG_PAGES))
    if config.needs_login and not has_admin(context):
        raise SparsebandError(
            f"Serving on {config.host} this way needs authentication, and there is no admin token. "
            "Set SPARSEBAND_ADMIN_TOKEN, or run `sparseband token create NAME --role admin`."
        )
    listener = _listen(config)
    url = _address(listener)
    app = create_app(context)

    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            app.state.waiting_room.closing = True
            super().handle_exit(sig, frame)

    options = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        http=dropping_after(config.stall_seconds),
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    with running_worker(config) if config.worker else nullcontext():
        if prepare:
            prepare(context, url)
        log.info("serving", url=url, database=context.database.name)
        _catch_stop_signals()  # uvicorn raises them again once it has stopped
        calm_the_collector()
        Server(options).run([listener])
    context.database.close()
    log.info("stopped")


def work(config: Config) -> None:
    configure_logs(config.log_level)
    open_database(config.database).close()
    stop = _catch_stop_signals()
    with running_worker(config):
        log.info("working")
        stop.wait()
    log.info("stopped")


def _catch_stop_signals() -> threading.Event:
    stop = threading.Event()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop_signal, lambda *_: stop.set())
    return stop


def _listen(config: Config) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        return socket.create_server((config.host, config.port), family=family, backlog=2048)
    except OSError as error:
        problem = (
            "The port is in use. Stop the server that has it, or choose another --port."
            if error.errno == errno.EADDRINUSE
            else f"{error.strerror}. Choose another --port or --host."
        )
        raise SparsebandError(f"Cannot listen on {config.host}:{config.port}: {problem}") from None


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
