"""What is imported once, in the process that all others are forked from."""

import gc
import pkgutil
import signal
from importlib import import_module

from sparseband import service

SERVER_ONLY = {"app", "backup", "migrations", "operation", "quickstart", "routes", "server", "web"}
# These are otherwise imported at their first use, which would then be slow in each process.
IMPORTED_LATE = [
    "scipy.cluster.vq",
    "scipy.optimize",
    "sparseband.learner.strategies.adaptive.epoch",
    "sparseband.tables.formats.parquet",
    "sparseband.tables.formats.wide",
]

signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, even while this loads
gc.disable()  # imports make little garbage, and looking for it would take a fifth of their time
for module in pkgutil.walk_packages(service.__path__, "sparseband.service."):
    if SERVER_ONLY.isdisjoint(module.name.split(".")):
        import_module(module.name)
for name in IMPORTED_LATE:
    import_module(name)

gc.freeze()  # collections would walk all this, and so copy it into every process
gc.enable()
gc.set_threshold(50_000)  # frequent collections slow the reading of many votes
