import json
import os
import runpy
import signal
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from typer.testing import CliRunner

from sparseband import InputError, load_model
from sparseband.cli import app
from tests.support.databases import one_database
from tests.support.samples import eventually

EXAMPLE = Path(__file__).parents[2] / "examples" / "ask_language_model.py"
SPAM_WORDS = {"free", "prize", "winner", "claim", "cash", "urgent", "offer", "bonus"}


class LanguageModel(BaseHTTPRequestHandler):
    """A stand-in that knows spam by its words. Its first reply is a 429 and its second hedges."""

    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        text = json.loads(request["messages"][-1]["content"])["text"]
        self.server.prompt = request["messages"][0]["content"]
        with self.server.lock:
            self.server.requests.append((self.path, self.headers["Authorization"], text))
            number = len(self.server.requests)
        self.server.open.wait(60)
        reply = "Spam." if SPAM_WORDS & set(text.split()) else "ham"
        message = {"content": "<think>ham?</think>\n" + ("not spam" if number == 2 else reply)}
        self.send_response(429 if number == 1 else 200)
        self.end_headers()
        self.wfile.write(json.dumps({"choices": [{"message": message}]}).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def language_model():
    with ThreadingHTTPServer(("127.0.0.1", 0), LanguageModel) as mock:
        mock.requests, mock.lock, mock.open = [], threading.Lock(), threading.Event()
        threading.Thread(target=mock.serve_forever).start()
        yield mock
        mock.open.set()
        mock.shutdown()


@one_database
def test_the_example_distils_a_model_and_an_interrupt_wastes_no_call(
    session, language_model, tmp_path
):
    environment = os.environ | {
        "LLM_URL": f"http://127.0.0.1:{language_model.server_port}/v1",
        "LLM_MODEL": "any",
        "LLM_API_KEY": "key",
        "LLM_QUESTION": "Is it spam?",
        "no_proxy": "127.0.0.1",
    }
    session.set_instructions("Jokes are ham.")
    session.describe_class("spam", "Unasked offers")
    page = session.url
    command = [sys.executable, "-m", "sparseband", "autolabel", page, f"{EXAMPLE}:oracle"]
    command += ["--budget", "41", "--save-model", tmp_path / "model"]

    with subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True) as first:
        eventually(lambda: len(language_model.requests) == 4)
        first.send_signal(signal.SIGINT)
        assert "Stopping" in first.stderr.readline()
        language_model.open.set()
        assert first.wait(60) == 130
    assert sorted(event.kind for event in session.history()) == ["label", "label", "skip"]

    subprocess.run(command, env=environment, check=True)
    assert "Is it spam?\nJokes are ham.\n" in language_model.prompt
    assert "- ham\n- spam: Unasked offers\n" in language_model.prompt
    paths, keys, texts = zip(*language_model.requests, strict=True)
    assert (set(paths), set(keys)) == ({"/v1/chat/completions"}, {"Bearer key"})
    assert (len(texts), len(set(texts))) == (42, 41)  # only the refused call was made twice
    assert {label.annotator for label in session.labels()} == {"ask_language_model:oracle"}
    predictions = load_model(tmp_path / "model").predict(["claim free cash", "see you at lunch"])
    assert predictions.tolist() == ["spam", "ham"]


def test_the_example_reads_replies_and_gives_up_on_a_model_that_names_no_class(monkeypatch):
    monkeypatch.setenv("LLM_URL", "http://127.0.0.1/v1")
    monkeypatch.setenv("LLM_MODEL", "any")
    read_label = runpy.run_path(str(EXAMPLE))["read_label"]
    classes = ["refund?", "US", "us"]
    replies = ["**Refund**", "us", "Us", *["Unsure."] * 6, *["Let me see"] * 4]
    assert [read_label(reply, classes) for reply in replies] == ["refund?", "us", *[None] * 11]
    with pytest.raises(ValueError, match="Let me see"):
        read_label("Let me see", classes)


def test_the_example_has_no_default_address():
    environment = {name: value for name, value in os.environ.items() if "LLM_" not in name}
    result = subprocess.run([sys.executable, EXAMPLE], env=environment, capture_output=True)
    assert result.returncode == 1
    assert b"Set LLM_URL" in result.stderr


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        ("rules.py", "FILE.py:NAME"),
        ("absent.py:oracle", "no file 'absent.py'"),
        ("rules.py:absent", "no function 'absent'"),
        ("broken.py:oracle", "ZeroDivisionError"),
        ("no_such_module:oracle", "ModuleNotFoundError"),
    ],
)
def test_a_function_that_cannot_be_loaded_is_explained(function, cause, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    Path("rules.py").write_text("def oracle(items): ...")
    Path("broken.py").write_text("1 / 0")
    with pytest.raises(InputError, match=cause):
        CliRunner().invoke(app, ["autolabel", "session", function], catch_exceptions=False)
