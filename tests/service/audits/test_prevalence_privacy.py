"""What a breakdown of the shares may tell those who are not admins."""

import pytest

from sparseband import Client
from sparseband.service.access import tokens
from sparseband.service.storage.backends import connect
from tests.support.numbers import CLASSES, ROWS, answer_audit, label_as_a_person, refusal
from tests.support.servers import ADMIN_TOKEN

ODD_SHOPS = ["pair"] * 2 + ["ada@example.org"] * 5 + ["leaving"] * 3
SHOPS = ODD_SHOPS + ["north", "south"] * 45
TABLE = [
    row | {"shop": shop, "ward": "ab"[n % 2], "label": "cd"[n % 2]}
    for n, (row, shop) in enumerate(zip(ROWS, SHOPS, strict=False))
]
TABLE += [TABLE[50] | {"shop": "copied", "ward": ward} for ward in "aabbc"]


@pytest.fixture(scope="module")
def server(guarded_servers):
    return guarded_servers.on("sqlite")


@pytest.fixture(scope="module")
def audited(server):
    with Client(server.url, token=ADMIN_TOKEN) as admin:
        pool = admin.upload(TABLE, columns={"shop": "category"})
        session = admin.create_session(pool.id, CLASSES, dropped_columns=["ward"])
        label_as_a_person(session, 30)
        audit = session.start_audit(30, model_id=session.model().id)
        answer_audit(session)
        admin.remove_rows(pool.id, ["9"])
        yield admin, session, audit.id


def seen_by(server, role, session):
    token = tokens.create_token(connect(server.settings["database"]), role, role, [session.id])
    return Client(server.url, token=token).session(session.id)


@pytest.mark.parametrize("role", ["labeler", "reader"])
def test_hidden_columns_and_rare_values_stay_hidden(server, audited, role, tmp_path):
    _, session, audit = audited
    theirs = seen_by(server, role, session)
    unknown = refusal(lambda: theirs.shares(audit, by="nothing"))
    assert refusal(lambda: theirs.shares(audit, by="ward")) == unknown
    assert refusal(lambda: theirs.shares(audit, by="label")) == unknown
    assert refusal(lambda: theirs.export_shares(audit, tmp_path / "s.csv", by="ward")) == unknown
    assert "ward" not in unknown[1]
    found = theirs.shares(audit, by="shop")
    assert found.columns == ["shop"]
    groups = [(group.value, group.other, group.rows) for group in found.groups]
    assert groups == [("north", False, 45), ("south", False, 45), (None, True, 15)]


def test_an_admin_gets_dropped_columns_and_every_value(audited):
    _, session, audit = audited
    assert [group.value for group in session.shares(audit, by="ward").groups] == ["a", "b", "c"]
    assert {group.value for group in session.shares(audit, by="shop").groups} == {*SHOPS, "copied"}


def test_a_small_group_would_give_a_blind_labeler_the_others_votes(server, audited, tmp_path):
    admin, session, audit = audited
    blind = seen_by(
        server, "labeler", admin.create_session(session.info().pool_id, CLASSES, votes=2)
    )
    assert refusal(lambda: blind.shares(audit))[0] == 403
    assert refusal(lambda: blind.threshold(precision=0.9))[0] == 403
    assert refusal(lambda: blind.export_shares(audit, tmp_path / "s.csv"))[0] == 403


def test_a_column_of_guesses_is_hidden_too(server, audited):
    admin = audited[0]
    pool = admin.upload([row | {"guess": CLASSES[row["x"] > 0]} for row in ROWS[:100]])
    session = admin.create_session(pool.id, CLASSES, guess_columns=["guess"])
    audit = session.start_audit(20, model_id=session.model().id).id
    answer_audit(session)
    assert len(session.shares(audit, by="guess").groups) == 2
    assert refusal(lambda: seen_by(server, "labeler", session).shares(audit, by="guess"))[0] == 422


def test_neither_an_audit_nor_a_fit_tells_a_blind_labeler_of_a_disagreement(server, audited):
    admin = audited[0]
    session = admin.create_session(audited[1].info().pool_id, CLASSES, votes=2)
    blind, first = (
        seen_by(server, "labeler", session),
        {str(n): CLASSES[ROWS[n]["x"] > 0] for n in range(10, 42)},
    )
    session.label(first)
    epoch = session.model().epoch
    blind.label({"10": CLASSES[ROWS[10]["x"] <= 0]})
    assert (session.info().tied, session.info().fit_due, session.model().epoch) == (1, False, epoch)

    audit = session.start_audit(20, model_id=session.model().id).id
    answer_audit(session)
    answer_audit(blind)
    assert session.audit(audit).estimates is not None
    assert blind.audit(audit).estimates is None
