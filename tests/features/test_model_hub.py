"""Fetching an embedding model, from a stand-in for the hub that holds a tiny one."""

import json
import threading
from functools import partial
from hashlib import sha1
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import huggingface_hub
import numpy as np
import pytest

from sparseband.errors import InputError
from sparseband.features.embeddings import fit_embedding
from sparseband.features.sentence_model import open_sentence_model

NAME, COMMIT = "someone/tiny", "c" * 40
TABLE = np.eye(3, 400, dtype="<f4")
TOKENIZER = {
    "version": "1.0",
    "added_tokens": [],
    "pre_tokenizer": {"type": "WhitespaceSplit"},
    "model": {"type": "WordLevel", "vocab": {"?": 0, "cat": 1, "dog": 2}, "unk_token": "?"},
}


def varint(number):
    return bytes([number]) if number < 128 else bytes([number & 127 | 128]) + varint(number >> 7)


def message(*fields):
    """Protocol buffers, from pairs of a field's number and its value."""
    written = b""
    for number, value in fields:
        if isinstance(value, int):
            written += varint(number << 3) + varint(value)
        else:
            written += varint(number << 3 | 2) + varint(len(value)) + value
    return written


def network():
    """In ONNX: look each token up in a table that is kept in `model.onnx_data`."""

    def port(name, element):
        return message((1, name), (2, message((1, message((1, element))))))

    place = message((1, b"location"), (2, b"model.onnx_data"))
    table = message((1, 3), (1, 400), (2, 1), (8, b"table"), (13, place), (14, 1))
    node = message((1, b"table"), (1, b"input_ids"), (2, b"tokens"), (4, b"Gather"))
    ports = (11, port(b"input_ids", 7)), (12, port(b"tokens", 1))
    graph = message((1, node), (2, b"tiny"), (5, table), *ports)
    return message((1, 8), (7, graph), (8, message((2, 13))))


FILES = {
    "tokenizer.json": json.dumps(TOKENIZER).encode(),
    "onnx/model.onnx": network(),
    "onnx/model.onnx_data": TABLE.tobytes(),
    "README.md": b'Start each text with "query: " or "passage: ".',
}


class Hub(BaseHTTPRequestHandler):
    def do_HEAD(self):
        name = self.path.split("/", 5)[-1]
        body = FILES.get(name, b"")
        self.send_response(403 if name in self.server.blocked else 200 if body else 404)
        self.send_header("X-Repo-Commit", COMMIT)
        self.send_header("ETag", sha1(body).hexdigest())
        self.send_header("Content-Length", str(len(body)))
        if not body and self.server.error_code:
            self.send_header("X-Error-Code", self.server.error_code)
        self.end_headers()
        return body

    def do_GET(self):
        self.wfile.write(self.do_HEAD())

    def log_message(self, *_):
        pass


@pytest.fixture
def hub(monkeypatch, tmp_path):
    with ThreadingHTTPServer(("127.0.0.1", 0), Hub) as mock:
        mock.blocked, mock.error_code = set(), "EntryNotFound"
        address = f"http://127.0.0.1:{mock.server_port}"
        download = partial(huggingface_hub.hf_hub_download, endpoint=address, token=False)
        monkeypatch.setattr(huggingface_hub, "hf_hub_download", download)
        monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_CACHE", str(tmp_path))
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        threading.Thread(target=mock.serve_forever).start()
        yield mock
        mock.shutdown()
    open_sentence_model.cache_clear()


def test_a_network_with_its_weights_in_another_file_loads(hub):
    np.testing.assert_allclose(open_sentence_model(NAME).embed(["cat", "dog"]), TABLE[1:])


def test_a_card_that_cannot_be_fetched_is_not_taken_for_absent(hub):
    hub.blocked = {"README.md"}
    with pytest.raises(InputError, match=r"did not give README\.md"):
        fit_embedding("x", NAME)
    hub.blocked = set()
    assert fit_embedding("x", NAME).recipe.prefix == "query: "


def test_a_mirror_s_plain_404_means_absent_but_a_lost_revision_does_not(hub):
    hub.error_code = "RevisionNotFound"
    with pytest.raises(InputError, match="did not give"):
        fit_embedding("x", NAME)
    hub.error_code = None
    assert fit_embedding("x", NAME).recipe.prefix == "query: "


def test_offline_only_what_the_hub_has_said_is_relied_on(hub, monkeypatch):
    model = open_sentence_model(NAME)
    with monkeypatch.context() as offline:
        offline.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
        with pytest.raises(InputError, match=r"did not give README\.md"):
            fit_embedding("x", model.source)
    online = fit_embedding("x", NAME)
    monkeypatch.setattr(huggingface_hub.constants, "HF_HUB_OFFLINE", True)
    open_sentence_model.cache_clear()
    assert fit_embedding("x", model.source) == online
