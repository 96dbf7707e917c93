"""What is imported once, in the process that all others are forked from."""

import gc
import signal
from importlib import import_module

signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, even while this loads
gc.disable()  # imports make little garbage, and looking for it would take a fifth of their time
for name in (
    "service.worker",
    "service.app",
    # These are otherwise imported at their first use, which would then be slow in each process.
    "learner.strategies.adaptive.epoch",
    "tables.formats.parquet",
    "tables.formats.wide",
):
    import_module(f"sparseband.{name}")
import_module("scipy.optimize")
import_module("scipy.cluster.vq")

gc.freeze()  # collections would walk all this, and so copy it into every process
gc.enable()
gc.set_threshold(50_000)  # frequent collections slow the reading of many votes
