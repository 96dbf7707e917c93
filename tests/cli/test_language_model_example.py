"""What the example sends to its provider, and what it makes of the replies."""

import json
import runpy
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from sparseband.autolabel import Autolabeler, OracleError, Terms

pytestmark = pytest.mark.parametrize("new_database", ["sqlite"], indirect=True)

EXAMPLE = Path(__file__).parents[2] / "examples" / "ask_language_model.py"
KINDS = {"text": "text", "phone": "ignored", "verdict": "answer", "town": "category"}


def choice(content, finish_reason="stop"):
    return 200, {"choices": [{"message": {"content": content}, "finish_reason": finish_reason}]}


class Provider(BaseHTTPRequestHandler):
    def do_POST(self):
        request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        record = json.loads(request["messages"][-1]["content"])
        self.server.records.append(record)
        status, body = self.server.reply(record)
        self.send_response(status)
        self.end_headers()
        self.wfile.write(json.dumps(body).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def provider(monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), Provider) as mock:
        mock.records, mock.reply = [], lambda _: choice("ham")
        monkeypatch.setenv("LLM_URL", f"http://127.0.0.1:{mock.server_port}/v1")
        monkeypatch.setenv("LLM_MODEL", "any")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=mock.serve_forever).start()
        yield mock
        mock.shutdown()


@pytest.fixture
def session(client, tmp_path):
    path = tmp_path / "rows.csv"
    lines = [
        f"r{n},{'see you' if n < 4 else 'win cash'} at {n} then,555-010{n},ham,town{n % 2}"
        for n in range(8)
    ]
    path.write_text("\n".join(["id,text,phone,verdict,town", *lines]))
    pool = client.upload(path, columns=KINDS)
    return client.create_session(pool.id, ["ham", "spam"], dropped_columns=["town"])


def run(session):
    example = runpy.run_path(str(EXAMPLE))
    with example["http"]:
        Autolabeler(session, example["oracle"], Terms("model", retries=0)).run()


@pytest.mark.parametrize(("named", "sent"), [("", ("text",)), ("phone, text", ("phone", "text"))])
def test_only_columns_that_are_learned_from_or_named_are_sent(
    session, provider, monkeypatch, named, sent
):
    monkeypatch.setenv("LLM_COLUMNS", named)
    run(session)
    assert [tuple(record) for record in provider.records] == [sent] * 8


@pytest.mark.parametrize("named", ["verdict", "town", "txet"])
def test_a_named_column_that_is_not_shown_is_refused(session, provider, monkeypatch, named):
    monkeypatch.setenv("LLM_COLUMNS", named)
    with pytest.raises(OracleError, match=f"no column '{named}'"):
        run(session)
    assert provider.records == []


def test_a_refused_row_is_left_to_people(session, provider, capsys):
    too_long = 400, {"error": "Too long"}
    provider.reply = lambda record: too_long if "3" in record.get("text", "") else choice("ham")
    run(session)
    assert (session.info().labeled, session.info().abstained) == (7, 1)
    assert "Too long" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        ((400, {"error": "No such model"}), "No such model"),
        (choice("", "length"), "cut short"),
        (choice(None, "length"), "cut short"),
        (choice("It might be", "length"), "cut short"),
    ],
)
def test_a_fault_of_the_provider_is_no_abstention(session, provider, reply, cause):
    provider.reply = lambda _: reply
    with pytest.raises(OracleError, match=cause):
        run(session)
    assert list(session.history()) == []


def test_content_may_come_in_parts(session, provider):
    thought = {"type": "thinking", "thinking": [{"type": "text", "text": "ham?"}]}
    provider.reply = lambda _: choice([thought, {"type": "text", "text": "Spam"}])
    run(session)
    assert [label.label for label in session.labels()] == ["spam"] * 8
