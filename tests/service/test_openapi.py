"""Generated requests, valid and not, get no 5xx and no reply outside the schema."""

import json
import os
import subprocess
import sys
from pathlib import Path

from sparseband import Client
from tests.support.samples import CLASSES, message_oracle, messages

MIRROR = Path(__file__).with_name("mirror.py")
CHECKS = [
    "not_a_server_error",
    "status_code_conformance",
    "content_type_conformance",
    "response_schema_conformance",
    "holds_on_the_second_server",
]


def audited_session(server):
    client = Client(server.url)
    session = client.create_session(pool_id := client.upload(messages()).id, CLASSES)
    session.run(message_oracle, labels=20)
    session.model()
    return session, [server.url, session.id, pool_id, session.start_audit().id]


def test_schemathesis_finds_nothing_on_either_database(open_servers, tmp_path):
    (session, ours), (twin, theirs) = (
        audited_session(open_servers.on(kind)) for kind in ("sqlite", "postgresql")
    )
    url, session_id, pool_id, audit_id = ours
    # Real ids, so that requests get past the lookup; no waiting; and no deleting those ids.
    (tmp_path / "schemathesis.toml").write_text(f"""
        [parameters]
        session_id = "{session_id}"
        pool_id = "{pool_id}"
        audit_id = "{audit_id}"
        item_id = "001"
        wait = 0
        [[operations]]
        include-operation-id = ["delete_session", "delete_pool"]
        parameters = {{ session_id = "none", pool_id = "none" }}
    """)
    command = [Path(sys.executable).with_name("schemathesis"), "run", f"{url}/openapi.json"]
    options = ["--checks", ",".join(CHECKS), "--phases", "fuzzing", "--max-examples", "12"]
    options += ["--seed", "1", "--request-timeout", "120", "--suppress-health-check", "all"]
    twins = json.dumps(dict(zip(ours, theirs, strict=True)))
    environment = os.environ | {"SCHEMATHESIS_HOOKS": str(MIRROR), "MIRROR_TWINS": twins}
    result = subprocess.run(
        command + options, cwd=tmp_path, env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stdout[-6000:]
    assert session.info().labeled >= 19
    assert twin.info().labeled >= 19
