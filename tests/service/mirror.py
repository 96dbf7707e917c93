"""A hook for schemathesis, which sends each request to a second server too and checks its reply.

Making requests up costs twice as much as answering them, so both databases get the same ones.
"""

import gc
import json
import os

import requests
import schemathesis
from schemathesis import checks

CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
]
TWINS = json.loads(os.environ.get("MIRROR_TWINS", "{}"))  # the second's address and ids
_connection = requests.Session()
gc.set_threshold(50_000)  # Hypothesis makes many small objects


def _translated(content):
    for ours, theirs in TWINS.items():
        if isinstance(content, bytes):
            content = content.replace(ours.encode(), theirs.encode())
        elif content:
            content = content.replace(ours, theirs)
    return content


@schemathesis.check
def holds_on_the_second_server(context, response, case):
    request = response.request.copy()
    request.url, request.body = _translated(request.url), _translated(request.body)
    assert request.url != response.request.url
    request.prepare_content_length(request.body)
    reply = _connection.send(request, timeout=120, proxies={})
    if response.status_code == reply.status_code == 201 and "id" in reply.json():
        TWINS[response.json()["id"]] = reply.json()["id"]
    case.validate_response(reply, checks=checks.CHECKS.get_by_names(CHECKS))
