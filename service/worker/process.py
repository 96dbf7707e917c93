"""One worker process, which runs one lane.

The parent writes the settings to standard input and keeps it open. When the pipe closes, because
the parent stopped or was killed, the lane ends too, so no orphan stays.
"""

import json
import os
import signal
import sys
import threading
from typing import BinaryIO

from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.logs import configure_logs
from sparseband.service.memory import calm_the_collector
from sparseband.service.storage.database import Database
from sparseband.service.worker.lanes import LANES


def _take_standard_input() -> BinaryIO:
    """On Windows, a pending read on standard input is reported to hang the load of OpenBLAS."""
    pipe = os.fdopen(os.dup(0), "rb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    return pipe


def main(lane: str) -> None:
    parent = _take_standard_input()
    config = Config(**json.loads(parent.readline()))
    configure_logs(config.log_level)
    if hasattr(os, "nice"):
        os.nice(5)  # on a shared machine, a person waiting for an item comes before a fit
    stop = threading.Event()

    def stop_with_parent() -> None:
        parent.read()
        stop.set()

    threading.Thread(target=stop_with_parent, daemon=True).start()
    for stop_signal in (signal.SIGTERM, signal.SIGINT):
        signal.signal(stop_signal, signal.SIG_IGN)  # the parent hears these, and closes the pipe
    context = Context.create(config, Database(config.database))
    runner = LANES[lane](context)
    calm_the_collector()
    runner.run_until(stop)
    os._exit(0)  # a solver in native code cannot be interrupted, and its job has been given back


if __name__ == "__main__":
    main(sys.argv[1])
