"""Additions are compared with what the model knew, and their rows are audited apart."""

import json
import re
from datetime import UTC, date, datetime

import pytest

from sparseband import ApiError, Client, InputError
from sparseband.service.access.tokens import create_token
from sparseband.service.storage.backends import connect
from tests.support.databases import one_database
from tests.support.numbers import answer_audit
from tests.support.receivers import listening
from tests.support.samples import csv_bytes, eventually
from tests.support.servers import ADMIN_TOKEN
from tests.support.topics import KNOWN, WORDS, taught, ticket_oracle, tickets

DRIFTED = tickets(100, batch="c") + tickets(50, ["parcel"], "c")


def metric(http, name):
    return float(re.search(rf"^sparseband_{name} (.+)", http.get("/metrics").text, re.MULTILINE)[1])


def test_new_kinds_raise_an_alarm_are_asked_first_and_are_audited_apart(growing, http):
    session, add = growing
    live = session.promote().model_id
    names = "drift_alarms_total", "sessions_drifting"
    before = [metric(http, name) for name in names]
    [usual] = add(tickets(150, batch="b")).drift
    assert (usual.alarm, usual.compared, usual.words) == (False, 150, [])
    addition = add(DRIFTED)
    [drift] = addition.drift
    assert (drift.alarm, drift.session_id, drift.model_id) == (True, session.id, live)
    assert {word.value for word in drift.words} == set(WORDS["parcel"].split())
    assert {item.split("-")[0] for item in drift.item_ids} == {"parcel"}
    assert [metric(http, name) - 1 for name in names] == before

    session.model(model_id="newest")
    offer = session.next(20, annotator="ada")
    assert "differ" in offer.reason
    assert (session.advice().stop, session.advice().reason) == (False, offer.reason)
    assert all("-c-" in item.id for item in offer.items)
    assert sum(item.id.startswith("parcel") for item in offer.items) >= 10

    audit = session.start_audit(100)
    assert (audit.new_since, audit.only_new, audit.rows) == (addition.id, False, 700)
    answer_audit(session, ticket_oracle)
    figures = session.audit(audit.id).estimates
    new, earlier = figures.new_rows, figures.earlier_rows
    assert (new.rows, earlier.rows, new.answered + earlier.answered) == (150, 550, 100)
    assert new.answered >= 45
    assert new.accuracy.low < 2 / 3 < new.accuracy.high < earlier.accuracy.low
    assert figures.accuracy.low < 650 / 700 < figures.accuracy.high
    last, first = session.drift()
    assert (last.drift, last.added, first.drift, first.audits) == (drift, 150, usual, [])
    assert [each.accuracy for each in last.audits] == [new.accuracy]
    assert session.start_audit(20).new_since == addition.id

    session.delete()
    assert [metric(http, name) for name in names] == [before[0] + 1, before[1]]


def test_an_audit_can_cover_only_the_rows_since_an_addition_or_a_time(growing):
    session, add = growing
    first = add(tickets(30, batch="b"))
    between = datetime.now(UTC)
    edit = tickets(400)[0] | {"text": "an old row with new words"}
    second = add([*tickets(25, batch="c"), edit, tickets(400)[1] | {"id": "card-copy"}])
    assert second.drift[0].compared == 25
    assert session.start_audit(20, since_addition=first.id).rows == 56
    assert session.start_audit(20, since=date(2001, 1, 1)).rows == 456
    audit = session.start_audit(100, since=between)
    assert (audit.new_since, audit.only_new, audit.rows_added) == (second.id, True, 0)
    drawn = [draw.item_id for draw in session.audit_draws(audit.id)]
    assert sorted(drawn) == sorted([*(row["id"] for row in tickets(25, batch="c")), "card-copy"])
    answer_audit(session, ticket_oracle)
    shares = session.shares(audit.id)
    assert shares.rows == 26
    assert shares.shares["loan"].value == pytest.approx(
        sum("loan" in item for item in drawn) / 26, abs=0.04
    )
    assert session.advice().audit_id is None
    for bad in ({"since": datetime.now(UTC)}, {"since_addition": "unknown"}):
        with pytest.raises((ApiError, InputError), match="addition"):
            session.start_audit(**bad)


@one_database
def test_the_questions_return_to_the_whole_pool(growing):
    session, add = growing
    add(DRIFTED)
    session.run(ticket_oracle, labels=70, batch=35)
    session.model()
    offer = session.next(50)
    assert offer.reason is None
    assert any("-a-" in item.id for item in offer.items)


@one_database
def test_a_table_names_its_new_values(client, upload):
    def payments(count, start=0, **changes):
        usual = (
            {"id": f"p{n}", "amount": n * 37 % 101 + n / 1000, "shop": ["north", "south"][n % 2]}
            for n in range(start, start + count)
        )
        return [row | changes for row in usual]

    pool = upload(payments(300))
    session, untaught = (client.create_session(pool.id, ["low", "high"]) for _ in range(2))
    session.label({row["id"]: ["low", "high"][row["amount"] > 50] for row in payments(20)})
    session.model()
    large = [row | {"amount": 900 + n} for n, row in enumerate(payments(20, 400))]
    [drift] = client.add_rows(pool.id, payments(30, 300, shop="pier") + large).drift
    named = [(term.column, term.value.split()[0]) for term in drift.values]
    assert (drift.alarm, named) == (True, [("shop", "pier"), ("amount", "above")])
    assert [entry.drift for entry in untaught.drift()] == [None]


def test_a_webhook_is_told_and_a_labeler_is_not(guarded_servers, tmp_path):
    (tmp_path / "rows.csv").write_bytes(csv_bytes(tickets(200)))
    server, token = guarded_servers.on("sqlite"), ADMIN_TOKEN
    with (
        listening() as receiver,
        Client(server.url, token=token) as client,
    ):
        pool = client.upload(tmp_path / "rows.csv")
        session = taught(client.create_session(pool.id, KNOWN))
        session.add_webhook(receiver.url, ["drift.detected"])
        private = [row | {"text": f"{row['text']} bob@example.org 07946095831"} for row in DRIFTED]
        addition = client.add_rows(pool.id, private)
        [(_, _, body)] = eventually(lambda: receiver.received)
        told = json.loads(body)["data"]
        assert (told["addition_id"], told["message"]) == (addition.id, addition.drift[0].message)
        assert "courier" in {word["value"] for word in told["words"]}
        assert not [part for part in (b"bob", b"0794") if part in body]

        database = connect(server.settings["database"])
        with Client(
            server.url, token=create_token(database, "lee", "labeler", [session.id])
        ) as labeler:
            assert labeler.pool(pool.id).addition.drift == []
            with pytest.raises(ApiError, match="admin"):
                list(labeler.session(session.id).drift())
        database.close()
