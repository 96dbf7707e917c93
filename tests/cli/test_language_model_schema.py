"""The example holds the model to the classes, as far as its server can."""

import json
import runpy
from pathlib import Path
from types import SimpleNamespace

import httpx
import pytest

EXAMPLE = Path(__file__).parents[2] / "examples" / "ask_language_model.py"
SESSION = SimpleNamespace(
    classes=["ham", "spam"], descriptions={}, instructions=None, feature_columns=["text"]
)


@pytest.fixture
def ask(monkeypatch):
    """A function that gives the labels of some texts, and the requests that they took."""
    monkeypatch.setenv("LLM_URL", "http://127.0.0.1/v1")
    monkeypatch.setenv("LLM_MODEL", "any")

    def ask(reply, texts):
        requests = []

        def post(client, path, **sent):
            requests.append(sent["json"])
            content = reply(sent["json"])
            body = {"choices": [{"message": {"content": content}}]}
            request = client.build_request("POST", path)
            return httpx.Response(200 if content else 400, json=body, request=request)

        monkeypatch.setattr(httpx.Client, "post", post)
        example = runpy.run_path(str(EXAMPLE))
        items = [SimpleNamespace(id=text, data={"text": text}) for text in texts]
        with example["http"]:
            return example["oracle"](items, SESSION), requests

    return ask


def chat_unless_held(request):
    if "response_format" not in request:
        return "The user's message is a text message."
    allowed = request["response_format"]["json_schema"]["schema"]["properties"]["class"]["enum"]
    wanted = json.loads(request["messages"][-1]["content"]).get("text")
    return json.dumps({"class": wanted if wanted in allowed else allowed[0]})


def test_a_model_that_would_chat_names_a_class_or_abstains(ask):
    labels, requests = ask(chat_unless_held, ["spam", "unsure", "ham"])
    assert labels == ["spam", None, "ham"]
    assert [request["temperature"] for request in requests] == [0, 0, 0]


def test_a_server_that_takes_no_temperature_keeps_the_schema(ask):
    labels, _ = ask(lambda sent: "temperature" not in sent and chat_unless_held(sent), ["spam"])
    assert labels == ["spam"]


def test_a_server_that_takes_no_schema_is_not_sent_one_again(ask):
    labels, requests = ask(lambda sent: "response_format" not in sent and "spam", ["a", "b", "c"])
    assert labels == ["spam"] * 3
    assert not any("response_format" in request for request in requests[-3:])


def test_a_refused_row_does_not_cost_later_rows_the_schema(ask):
    labels, _ = ask(
        lambda sent: "huge" not in str(sent) and chat_unless_held(sent), ["huge", "ham"]
    )
    assert labels == [None, "ham"]
