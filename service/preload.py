"""What is imported once, in the process that all others are forked from."""

import gc
import signal

signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is for the server, even while this loads

import sparseband.service.app  # noqa: E402
import sparseband.service.worker  # noqa: E402, F401

gc.freeze()  # collections would walk all this, and so copy it into every process
gc.set_threshold(50_000)  # frequent collections slow the reading of many votes
