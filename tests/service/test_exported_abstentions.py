"""An abstention leaves its row open, so an export does not call the row skipped."""

import json

from tests.support.samples import CLASSES, csv_bytes, messages


def test_only_a_persons_skip_is_exported_as_skipped(client, tmp_path):
    (path := tmp_path / "rows.csv").write_bytes(csv_bytes(messages(6)))
    session = client.create_session(client.upload(path).id, CLASSES)
    session.skip(["000", "001"], annotator="rules", source="automated")
    session.skip(["001", "002"], annotator="Ada")
    session.export(export := tmp_path / "export.jsonl")
    statuses = [json.loads(line)["sparseband_status"] for line in export.read_text().splitlines()]
    assert statuses[:3] == [None, "skipped", "skipped"]
