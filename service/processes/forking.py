"""The process that all others are forked from. It holds the code, and no thread or connection."""

import multiprocessing
import os
import sys
from multiprocessing import forkserver

from sparseband.service.config import Config

if sys.platform == "win32":
    START = multiprocessing.get_context("spawn")
else:
    START = multiprocessing.get_context("forkserver")


def prepare_to_fork(config: Config) -> None:
    """Call this before the server is imported, so that both load at once, each on its own core."""
    os.environ["PYTHONSAFEPATH"] = "1"  # a user's numpy.py must not shadow ours
    for threads in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"):
        os.environ.setdefault(threads, "1")  # several run at once, and their threads would fight
    drivers = ["psycopg"] if config.database.startswith("postgres") else []
    START.set_forkserver_preload(["sparseband.service.preload", *drivers, *config.preload.split()])
    if config.worker and sys.platform != "win32":
        forkserver.ensure_running()
