"""Running the API, a worker, or both, until a signal stops them."""

import errno
import gc
import signal
import socket
import threading
from collections.abc import Callable
from contextlib import nullcontext
from types import FrameType
from typing import Any

import structlog
import uvicorn

from sparseband.errors import SparsebandError
from sparseband.service.access.tokens import has_admin
from sparseband.service.app import create_app
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.logs import configure_logs
from sparseband.service.processes.pool import Processes
from sparseband.service.storage.migrations import open_database
from sparseband.service.worker import job_types, running_worker

GRACE_SECONDS = 10
KEEP_ALIVE_SECONDS = 75  # longer than a proxy's or client's, so that we never close first
log = structlog.get_logger()


def serve(config: Config, prepare: Callable[[Context, str], None] | None = None) -> None:
    """`prepare` gets the server's address, and runs after the worker starts and before the API."""
    listener = _listen(config)  # first, so that no database is migrated under a running server
    context = _start(config)
    if config.needs_login and not has_admin(context):
        raise SparsebandError(
            f"Serving on {config.host} this way needs authentication, and there is no admin token. "
            "Set SPARSEBAND_ADMIN_TOKEN, or run `sparseband token create NAME --role admin`."
        )
    url = _address(listener)
    with (
        Processes(config, config.idle_seconds, kept=1) as processes,
        running_worker(context, job_types(config)) if config.worker else nullcontext(),
    ):
        if prepare:
            prepare(context, url)
        log.info("serving", url=url, database=context.database.name)
        _run_api(create_app(context, processes), listener)
    context.database.close()
    log.info("stopped")


def work(config: Config) -> None:
    context, stop = _start(config), _catch_stop_signals()
    with running_worker(context, job_types(config)):
        log.info("working")
        stop.wait()
    context.database.close()
    log.info("stopped")


def _start(config: Config) -> Context:
    configure_logs(config.log_level)
    gc.freeze()  # what is loaded by now stays, so collections need not walk it
    gc.enable()
    context = Context.create(config, open_database(config.database))
    signal.signal(signal.SIGINT, signal.default_int_handler)  # from here on, there is tidying to do
    return context


def _run_api(app: Any, listener: socket.socket) -> None:
    class Server(uvicorn.Server):
        def handle_exit(self, sig: int, frame: FrameType | None) -> None:
            app.state.waiting_room.closing = True
            super().handle_exit(sig, frame)

    options = uvicorn.Config(
        app,
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=KEEP_ALIVE_SECONDS,
        timeout_graceful_shutdown=GRACE_SECONDS,
    )
    _catch_stop_signals()  # uvicorn raises them again once it has stopped
    Server(options).run([listener])


def _catch_stop_signals() -> threading.Event:
    stop = threading.Event()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop_signal, lambda *_: stop.set())
    return stop


def _listen(config: Config) -> socket.socket:
    family = socket.AF_INET6 if ":" in config.host else socket.AF_INET
    try:
        listener = socket.create_server((config.host, config.port), family=family, backlog=2048)
    except OSError as error:
        problem = (
            "The port is in use. Stop the server that has it, or choose another --port."
            if error.errno == errno.EADDRINUSE
            else f"{error.strerror}. Choose another --port or --host."
        )
        raise SparsebandError(f"Cannot listen on {config.host}:{config.port}: {problem}") from None
    listener.setsockopt(socket.SOL_SOCKET, socket.SO_KEEPALIVE, 1)  # ends links to vanished peers
    return listener


def _address(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    host = {"0.0.0.0": "127.0.0.1", "::": "::1"}.get(host, host)
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"
