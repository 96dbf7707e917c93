"""`label`, `serve --demo`, `token`, `backup` and `restore`, as a user runs them."""

import re
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager

import pytest
from typer.testing import CliRunner

from sparseband import ApiError, Client, InputError
from sparseband.cli import app
from sparseband.service.config import load_config
from tests.support.samples import csv_bytes, messages

COMMAND = [sys.executable, "-m", "sparseband"]
LABEL = ["label", "rows.csv", "--classes", "ham,spam", "--no-browser"]


def run(folder, *arguments):
    return subprocess.run([*COMMAND, *arguments], cwd=folder, capture_output=True, text=True)


def call(*arguments):
    """In this process, which spares a second of imports. Gives what the command printed."""
    result = CliRunner().invoke(app, arguments, catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return result.stdout


@contextmanager
def serving(folder, *arguments):
    """Yields the server's address, the session that it announces, and what it said before."""
    command = [*COMMAND, *arguments, "--port", "0"]
    with subprocess.Popen(command, cwd=folder, stdout=subprocess.PIPE, text=True) as process:
        said = ""
        try:
            while not (page := re.search(r"(http://\S+)/#/sessions/(\w+)", said)):
                said += (line := process.stdout.readline())
                assert line, said
            yield page[1], Client(page[1]).session(page[2]), said
        finally:
            process.send_signal(signal.SIGINT)
    assert process.returncode == 0


def test_label_resumes_on_an_edited_file_and_says_what_became_of_the_labels(tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(messages(30)))
    with serving(tmp_path, *LABEL) as (_, first, _):
        first.label({"001": "ham", "003": "spam", "004": "ham"})
    (tmp_path / "rows.csv").write_bytes(csv_bytes(messages(40)[2:]))
    with serving(tmp_path, *LABEL) as (_, edited, said):
        assert [label.item_id for label in edited.labels()] == ["003", "004"]
    assert "38 rows, 2 labeled" in said
    assert first.id in said


def test_label_takes_many_classes_and_what_they_mean(tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(messages(30)))
    command = ["label", "rows.csv", "--classes", 'ham, spam, "odd, or empty"', "--no-browser"]
    explained = ["--describe", "Spam=Offers, where 1+1=3", "--instructions", "Be quick."]
    with serving(tmp_path, *command, *explained, "--guesses", "label") as (_, session, _):
        info = session.info()
    assert (info.classes, info.guess_columns) == (["ham", "spam", "odd, or empty"], ["label"])
    assert (info.descriptions, info.instructions) == ({"spam": "Offers, where 1+1=3"}, "Be quick.")
    assert "NAME=TEXT" in run(tmp_path, *command, "--describe", "eggs=Food").stderr


def test_label_ends_with_the_cause_if_the_file_is_bad(tmp_path):
    (tmp_path / "rows.csv").write_text("id,text\n1,one thing\n1,another thing\n")
    result = run(tmp_path, *LABEL, "--port", "0")
    assert result.returncode == 1
    assert result.stderr.startswith("Error: ")
    assert "'1'" in result.stderr


def test_a_taken_port_gets_advice_that_label_can_follow(tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(messages(30)))
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = run(tmp_path, *LABEL, "--port", str(taken.getsockname()[1]))
    assert result.returncode == 1
    assert "in use" in result.stderr
    assert "--host" not in result.stderr
    assert [path.name for path in tmp_path.iterdir()] == ["rows.csv"]


@pytest.mark.parametrize(
    ("flags", "variables", "cause"),
    [
        ({"port": 99_999}, {}, "^--port: "),
        ({"port": None}, {"SPARSEBAND_PORT": "99999"}, "^SPARSEBAND_PORT: "),
        ({}, {"SPARSEBAND_PROCESS_MB": "60"}, "^SPARSEBAND_PROCESS_MB: .* 200"),
        ({}, {"SPARSEBAND_PRELOAD": "json no_such.module"}, "no module 'no_such.module'"),
    ],
)
def test_a_bad_setting_is_named_as_it_was_given(monkeypatch, flags, variables, cause):
    for variable in variables.items():
        monkeypatch.setenv(*variable)
    with pytest.raises(InputError, match=cause):
        load_config(**flags)


def test_ctrl_c_ends_a_server_that_is_loading_whatever_an_import_does_with_it(tmp_path):
    code = """
import os, signal, sys, time
from sparseband.cli import main

class Careless:
    def find_spec(self, name, *_):
        if name == "fastapi":
            try:
                os.kill(os.getpid(), signal.SIGINT)
                time.sleep(1)
            except KeyboardInterrupt:
                sys.exit("swallowed")

sys.meta_path.insert(0, Careless())
main()
"""
    command = [sys.executable, "-c", code, "serve", "--no-worker", "--port", "0"]
    result = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, timeout=90)
    assert (result.returncode, result.stderr) == (-signal.SIGINT, "")


def test_the_demo_has_a_model_and_tokens_and_backups_work_beside_it(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with serving(tmp_path, "serve", "--demo") as (url, demo, _):
        assert any(
            "worst" in weight.name or "mean" in weight.name for weight in demo.model().weights
        )
        token = run(tmp_path, "token", "create", "ada", "--role", "reader").stdout.strip()
        assert Client(url, token=token).session(demo.id).model().id == demo.model().id
        assert re.search(r"ada\s+reader", call("token", "list"))
        call("backup", "copy.db")
        call("token", "revoke", "ada")
        with pytest.raises(ApiError, match="revoked"):
            Client(url, token=token).session(demo.id).model()
    restored = ["--database", "sqlite:///restored.db"]
    call("restore", "copy.db", *restored)
    assert "ada" in call("token", "list", *restored)


def test_help_loads_nothing_heavy():
    code = "import sys, sparseband.cli; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pydantic", "sqlalchemy", "httpx"} & set(loaded)
