"""Novelty on every prediction, and the cut-offs that leave rows to a person."""

import json

import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from sparseband import load_model
from sparseband.cli import app
from tests.support.databases import one_database
from tests.support.numbers import answer_audit, refusal
from tests.support.samples import csv_bytes
from tests.support.topics import KNOWN, STRANGE, novelty_of, taught, ticket_oracle, tickets


def exported(session, folder, **rule):
    text = session.export(folder / "all.jsonl", **rule).read_text("utf-8")
    return [json.loads(line) for line in text.splitlines()]


@one_database
@pytest.mark.parametrize("plain", [False, True])
def test_every_way_to_predict_gives_the_same_novelty(client, help_desk, tmp_path, plain):
    session = taught(client.create_session(help_desk.id, KNOWN, plain=plain))
    rows = tickets(400)[:20] + tickets(20, STRANGE)
    served = novelty_of(session, rows)
    assert served[20:].min() > 0.95 > np.median(served[:20])
    file = session.save_model(tmp_path / "model.sparseband")
    (tmp_path / "rows.csv").write_bytes(csv_bytes(rows))
    command = ["predict", file, tmp_path / "rows.csv", "-o", tmp_path / "out.csv"]
    assert CliRunner().invoke(app, [*map(str, command), "--max-novelty", "0.95"]).exit_code == 0
    scored = pd.read_csv(tmp_path / "out.csv")
    assert list(scored.sparseband_prediction.isna()) == list(served > 0.95)
    for found in (
        load_model(file).novelty(rows),
        scored.sparseband_novelty,
        session.predict(pd.DataFrame(rows)).sparseband_novelty,
        [row["sparseband_novelty"] for row in exported(session, tmp_path)[:20]],
    ):
        np.testing.assert_allclose(found, served[: len(found)], atol=1e-4)


def test_a_cut_off_is_pinned_with_its_model_and_audited(trained, tmp_path):
    found = trained.routing(0.8)
    assert 0.8 <= found.accuracy_range.low <= found.accuracy
    assert (found.labels, found.max_novelty) == (30, 0.95)
    assert 0 < found.to_person < 0.5
    trained.pin(found.model_id, min_confidence=found.min_confidence, max_novelty=found.max_novelty)
    rows = tickets(200, batch="b") + tickets(30, STRANGE)
    labels = [each.label for each in trained.predict(rows)]
    assert labels[200:] == [None] * 30
    assert labels[:200].count(None) < 100
    model = load_model(trained.save_model(tmp_path / "model.sparseband"))
    assert list(model.predict(rows)) == labels
    assert None not in model.to_sklearn().predict(rows)
    assert all(each.label for each in trained.predict(rows, min_confidence=0, max_novelty=1))

    audit = trained.start_audit(40)
    assert (audit.min_confidence, audit.max_novelty) == (found.min_confidence, 0.95)
    answer_audit(trained, ticket_oracle)
    routed = trained.audit(audit.id).estimates.routed
    left = [row["sparseband_prediction"] for row in exported(trained, tmp_path)].count(None)
    assert routed.rows == pytest.approx(400 - left, abs=30)  # stand-ins judge the labeled rows
    assert routed.answered == sum(each.drawn for each in audit.strata if each.routed) < 40
    assert routed.accuracy.value > 0.9

    taught(trained, 15)
    assert trained.promote().min_confidence is None
    assert trained.roll_back().min_confidence == found.min_confidence


@one_database
def test_a_need_that_the_labels_cannot_vouch_for_is_settled_by_an_audit(client, upload):
    def noisy(count, seed):
        x, z, noise = np.random.default_rng(seed).normal(size=(3, count))
        rows = [{"x": a, "z": b} for a, b in zip(x.tolist(), z.tolist(), strict=True)]
        return rows, np.where(x + noise / 2 > 0, "high", "low")

    rows, truth = noisy(1500, 0)
    session = client.create_session(upload(rows).id, ["low", "high"], strategy="random")
    nearest = sorted(range(1500), key=lambda n: abs(rows[n]["x"]))[:900:20]
    session.label({str(n): truth[n].item() for n in nearest})
    session.model()
    status, detail = refusal(lambda: session.routing(0.93))
    assert (status, "An audit could" in detail) == (409, True)
    audit = session.start_audit(400, accuracy=0.93)
    assert sum(each.drawn for each in audit.strata if each.routed) > 300
    answer_audit(session, lambda items: [truth[int(item.id)].item() for item in items])
    found = session.routing(0.93, model_id=audit.model_id)
    new, truth = noisy(4000, 1)
    rule = found.model_dump(include={"model_id", "min_confidence", "max_novelty"})
    called = np.array([each.label or "" for each in session.predict(new, **rule)])
    assert np.mean((called == truth)[called != ""]) >= 0.93
    assert np.mean(called == "") == pytest.approx(found.to_person, abs=0.06)
    assert refusal(lambda: session.routing(1))[0] == 409
