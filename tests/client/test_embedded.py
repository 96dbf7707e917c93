import gc
import os
import signal
import subprocess
import sys

import psutil
import pytest

from sparseband import Client, UnreachableError
from tests.support.samples import CLASSES, csv_bytes, eventually, messages


def check_that_a_webhook_is_listed_retried_and_removed(session, url):
    """It needs a server with a setting of its own, and starting one takes seconds."""
    hook = session.add_webhook(f"{url}/nowhere", ["audit.completed"])
    assert list(session.webhooks()) == [session.retry_webhook(hook.id)]
    session.remove_webhook(hook.id)
    assert list(session.webhooks()) == []


def test_it_keeps_its_labels_and_lasts_as_long_as_its_sessions(tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(messages(20)))
    client = Client.embedded(tmp_path / "project.db")
    session = client.create_session(client.upload(tmp_path / "rows.csv").id, CLASSES)
    first_url, session_id = client.url, session.id
    del client
    gc.collect()
    session.label({"001": "ham"})
    del session
    gc.collect()
    with pytest.raises(UnreachableError):
        Client(first_url, patience=0).identity()

    settings = {"worker": False, "webhook_hosts": "127.0.0.1"}
    with Client.embedded(tmp_path / "project.db", **settings) as client:
        assert client.session(session_id).info().labeled == 1
        check_that_a_webhook_is_listed_retried_and_removed(client.session(session_id), client.url)
    with pytest.raises(UnreachableError):
        Client(client.url, patience=0).identity()


def test_it_outlives_an_interrupt_but_not_a_killed_notebook():
    code = (
        "import signal, sparseband\n"
        "signal.signal(signal.SIGINT, lambda *_: None)\n"
        "client = sparseband.Client.embedded(None, worker=False)\n"
        "print(client.url, flush=True)\n"
        "input()"
    )
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    with subprocess.Popen([sys.executable, "-c", code], start_new_session=True, **pipes) as kernel:
        url = kernel.stdout.readline().decode().strip()
        [server] = psutil.Process(kernel.pid).children()
        os.killpg(kernel.pid, signal.SIGINT)
        assert os.getpgid(server.pid) != kernel.pid
        assert Client(url, patience=0).identity().role == "admin"
        kernel.kill()
    eventually(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
