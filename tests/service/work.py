"""For the tests of processes and workers. A process imports its work by name."""

import os
import sys
import time
from pathlib import Path

import psutil

from sparseband.service import jobs
from sparseband.service.errors import KeyReusedError

LONG = 100  # a job whose target is this or more never ends


def process_id(context):
    return os.getpid()


def loaded_modules(context):
    return set(sys.modules)


def count(context):
    yield os.getpid()
    yield from range(10**9)


def refuse(context):
    raise KeyReusedError


def crash(context):
    os._exit(1)


def hog(context, *_):
    held = []
    while True:
        held.append(b"x" * 2**22)
        time.sleep(0.005)


def cache(context, slot):
    context.cache.get(slot, 0, lambda: (slot, 1))


def cached_bytes(context):
    return context.cache.bytes


def job(context, claim):
    Path(context.database.file.parent, f"{claim.kind}-{claim.target}").write_text(str(os.getpid()))
    while claim.target >= LONG:
        sum(range(10**4))
        time.sleep(0.05)
    with context.database.write() as db:
        jobs.finish(db, claim)


def is_gone(process):
    try:
        return process.status() == psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return True
