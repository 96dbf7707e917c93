import json

import httpx
import psutil
from prometheus_client.parser import text_string_to_metric_families

from sparseband import Client
from sparseband.local import local_server
from tests.service.work import is_gone
from tests.support.samples import eventually, message_oracle, messages


def metrics(http):
    families = text_string_to_metric_families(http.get("/metrics").text)
    return {sample.name: sample.value for family in families for sample in family.samples}


def test_metrics_count_labels_fits_and_requests(http, session):
    before = metrics(http)
    session.run(message_oracle, labels=20)
    session.model()
    after = metrics(http)
    assert after["sparseband_answers_total"] - before["sparseband_answers_total"] == 20
    assert after["sparseband_fit_seconds_count"] > before["sparseband_fit_seconds_count"]
    assert {"sparseband_fit_backlog", "sparseband_request_seconds_bucket"} <= after.keys()


def test_logs_are_json_lines_with_the_request_s_id(http, server):
    request_id = http.get("/livez").headers["x-request-id"]
    eventually(lambda: request_id in server.log.read_text())
    lines = [json.loads(line) for line in server.log.read_text().splitlines()]
    [line] = [line for line in lines if line.get("request_id") == request_id]
    assert (line["route"], line["status"]) == ("/livez", 200)


def test_sigterm_stops_it_cleanly_with_its_worker():
    with local_server() as server:
        Client(server.url).upload(messages(20))
        children = psutil.Process(server.process.pid).children(recursive=True)
        server.process.terminate()
        assert server.process.wait(60) == 0
        assert children
        eventually(lambda: all(map(is_gone, children)))


def test_a_path_prefix_works_whether_or_not_the_proxy_strips_it():
    with local_server(root_path="labels/", worker=False) as server:
        for prefix in ("", "/labels"):
            assert httpx.get(f"{server.url}{prefix}/v1/pools").json()["pools"] == []
        assert all(line.startswith("{") for line in server.log.read_text().splitlines())


def test_no_counter_falls_when_a_session_is_deleted(http, session):
    def counters():
        lines = (line.split() for line in http.get("/metrics").text.splitlines())
        ours = ("sparseband_answers_total", "sparseband_fit_seconds_")
        return {line[0]: float(line[1]) for line in lines if line[0].startswith(ours)}

    session.run(message_oracle, labels=20)
    session.model()
    before = counters()
    http.delete(f"/v1/sessions/{session.id}").raise_for_status()
    after = counters()
    assert before["sparseband_fit_seconds_count"] > 0
    assert all(after[name] >= value - 1e-9 for name, value in before.items())
