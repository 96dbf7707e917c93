"""Inviting, listing and revoking people, and withdrawing all that one has answered."""

import csv
import io
import itertools

import pytest

from sparseband import ApiError, Client, SparsebandError
from sparseband.local import local_server
from sparseband.service.access.invitations import accept_invitation, invite
from sparseband.service.access.tokens import create_token, revoke
from sparseband.service.storage.backends import connect
from tests.support.samples import CLASSES, message_label
from tests.support.servers import ADMIN_TOKEN


def labels_of(session):
    return {label.item_id: (label.label, label.annotator) for label in session.labels()}


def test_two_invitations_with_one_name_make_two_people(session, join):
    for item_id, name in [("000", "Ada"), ("001", "ada"), ("002", "admin")]:
        last = join(name)
        last.label({item_id: "ham"})
    assert [name for _, name in labels_of(session).values()] == ["Ada", "ada (2)", "admin (2)"]
    with pytest.raises(ApiError, match="no answer"):
        join("Ada").undo("000")


def test_a_returning_labeler_is_the_same_person_but_never_an_admin(session, join, http):
    join("Ada").label({"000": "ham"})
    join("Ada", returning=True).undo("000")
    assert labels_of(session) == {}
    assert http.post("invitations", json={"name": "admin", "returning": True}).status_code == 409


def test_a_new_link_ends_the_lost_one_and_needs_someone_to_be_for(server, http):
    lost = http.post("invitations", json={"name": "Cy"}).json()["code"]
    assert http.post("invitations", json={"name": "Cy", "returning": True}).json()["name"] == "Cy"
    assert http.post(f"{server.url}/v1/invitations/accept", json={"code": lost}).status_code == 404
    assert http.post("invitations", json={"name": "Cyy", "returning": True}).status_code == 404


def test_the_name_of_an_invitation_that_nobody_used_is_free_again(server, session, http):
    http.post("invitations", json={"name": "Di"})
    tokens = http.get(f"{server.url}/v1/tokens", params={"session": session.id}).json()["tokens"]
    http.delete(f"{server.url}/v1/tokens/{tokens[-1]['id']}")
    assert http.post("invitations", json={"name": "Di"}).json()["name"] == "Di"


@pytest.mark.parametrize("role", ["admin", "labeler"])
@pytest.mark.parametrize("invited_first", [True, False])
def test_a_labeler_invited_under_a_tokens_name_is_never_its_holder(
    server, session, join, role, invited_first
):
    name, database = f"{role} {invited_first}", connect(server.settings["database"])

    def holder():
        token = create_token(database, name, role, [session.id] * (role == "labeler"))
        return Client(server.url, token=token).session(session.id)

    labeler, first = (join(name), holder()) if invited_first else (holder(), join(name))[::-1]
    first.label({"000": "spam"})
    first.set_note("000", "private")
    assert list(labeler.history()) == list(labeler.notes()) == []
    with pytest.raises(ApiError, match="no answer"):
        labeler.undo("000")
    holder().undo("000")  # another token for that name is the same holder


def test_a_new_name_keeps_ones_answers_and_takes_over_nobodys(server, session, join, http):
    ada, bob = join("Ada"), join("Bob")
    ada.label({"000": "spam"})
    bob.label({"001": "ham", "002": "ham"})
    bob.set_note("001", "lunch")
    for wanted, given in [("ada", "ada (2)"), (" Robert ", "Robert"), ("Robert", "Robert")]:
        body, as_bob = {"name": wanted, "annotator": "Ada"}, bob._transport
        assert as_bob.send("PUT", f"{bob._path}/names", json=body).json()["names"] == {"Bob": given}
    assert (bob.names(), session.names()) == ({"Bob": "Robert"}, {"Ada": "Ada", "Bob": "Robert"})
    with pytest.raises(ApiError, match="no answer"):
        bob.undo("000")
    join("Robert", returning=True).undo("002")
    assert list(join("Robert").history()) == list(join("Bob").history()) == []

    with Client(server.url, token=ADMIN_TOKEN) as client:
        later = client.create_session(session.info().pool_id, CLASSES, labels_session=session.id)
        for each in (session, later):
            export = http.get(f"{server.url}/v1/sessions/{each.id}/export").content
            rows = list(csv.DictReader(io.StringIO(export.decode("utf-8-sig"))))
            assert [row["sparseband_annotator"] for row in rows[:3]] == ["Ada", "Robert", ""]
            assert rows[1]["sparseband_notes"] == "Robert: lunch"


def test_revoking_on_one_server_ends_access_and_frees_items_on_another(server, session, join, http):
    with local_server(
        database=server.settings["database"], admin_token=ADMIN_TOKEN, worker=False
    ) as other:
        leaver = join("leaver", other.url)
        assert len(leaver.next(30).items) == 30
        http.post("invitations", json={"name": "not yet here"})
        tokens = http.get(f"{server.url}/v1/tokens", params={"session": session.id}).json()[
            "tokens"
        ]
        tokens = [token for token in tokens if token["role"] == "labeler"]
        assert [(t["name"], bool(t["invited_until"])) for t in tokens] == [
            ("leaver", False),
            ("not yet here", True),
        ]
        assert http.delete(f"{server.url}/v1/tokens/{tokens[0]['id']}").status_code == 204
        with pytest.raises(ApiError, match="revoked"):
            leaver.next()
    assert len(session.next(30).items) == 30


def test_an_annotators_answers_are_withdrawn_in_one_step_and_restored(session, join, http):
    session.label({f"{n:03}": message_label(n) for n in range(10)})
    careless = join("careless")
    careless.label({f"{n:03}": "spam" for n in range(10, 20)})
    careless.skip(["020"])
    assert session.model().labels_used == 20

    assert http.post("withdrawals", json={"annotator": "careless"}).json()["recorded"] == 11
    assert (session.model().labels_used, session.info().skipped) == (10, 0)
    assert session.agreement().withdrawn == {"careless": 11}

    careless.label({"010": "ham"})
    http.post("classes/rename", json={"name": "spam", "to": "junk"})
    assert http.delete("withdrawals", params={"annotator": "careless"}).json()["recorded"] == 10
    labels = labels_of(session)
    assert (labels["010"], labels["011"]) == (("ham", "careless"), ("junk", "careless"))
    assert (session.model().labels_used, session.info().skipped) == (20, 1)
    assert session.agreement().withdrawn == {}


def test_pace_is_the_median_time_between_answers(session):
    for number in range(4):
        session.label({f"{number:03}": "ham"})
    times = [event.at.timestamp() for event in session.history()]
    gaps = sorted(later - earlier for earlier, later in itertools.pairwise(times))
    [tally] = session.agreement().annotators
    assert tally.seconds_per_answer == pytest.approx(gaps[1], abs=1e-4)


def is_let_in(session):
    try:
        session.info()
    except ApiError:
        return False
    return True


def members(http):
    return {each["annotator"]: each for each in http.get("members").json()["members"]}


def test_revoking_by_name_never_locks_out_a_namesake(server, admin, database, session, join, http):
    other = admin.create_session(session.info().pool_id, CLASSES)
    code = invite(database, "Sam", other.id).code
    there = Client(server.url, token=accept_invitation(database, code).token).session(other.id)
    here, second_device = join("Sam"), join("Sam", returning=True)
    with pytest.raises(SparsebandError, match=f"2 different holders.*{other.id}"):
        revoke(database, "Sam")
    assert list(map(is_let_in, [here, second_device, there])) == [True, True, True]
    assert revoke(database, "Sam", session.id) == 2
    assert list(map(is_let_in, [here, second_device, there])) == [False, False, True]
    assert revoke(database, "Sam") == 1

    for each in (session, other):  # these are one holder's
        create_token(database, "Tam", "labeler", [each.id])
    assert revoke(database, "Tam") == 2


def test_revoking_a_person_ends_all_their_tokens_and_links(server, session, join, http):
    devices = [join("Eve"), join("Eve", returning=True)]
    devices[0].next(15)
    devices[0].next(15, annotator="rules", source="automated")
    code = http.post("invitations", json={"name": "Eve", "returning": True}).json()["code"]
    assert len(members(http)["Eve"]["tokens"]) == 3
    for annotator, status in [("Eve", 204), ("Eve", 404), ("admin", 409)]:
        assert http.delete("members", params={"annotator": annotator}).status_code == status
    assert not any(map(is_let_in, devices))
    assert http.post(f"{server.url}/v1/invitations/accept", json={"code": code}).status_code == 404
    assert len(session.next(30).items) == 30


def test_someone_revoked_and_withdrawn_stays_listed_and_can_come_back(session, join, http):
    join("Fay").label({"000": "spam"})
    http.post("withdrawals", json={"annotator": "Fay"})
    http.delete("members", params={"annotator": "Fay"})
    assert members(http)["Fay"]["tokens"] == []
    back = join("Fay", returning=True)
    http.delete("withdrawals", params={"annotator": "Fay"})
    assert labels_of(back) == {"000": ("spam", "Fay")}


def test_a_restored_answer_is_not_given_anew(session, join, http):
    gil = join("Gil")
    gil.label({"000": "spam"})
    gil.skip("001")
    before = session.agreement()
    for _ in range(2):
        http.post("withdrawals", json={"annotator": "Gil"})
        http.delete("withdrawals", params={"annotator": "Gil"})
    assert session.agreement() == before  # with their pace and their last answer
    given = [event.restored_by for event in session.history() if event.kind != "undo"]
    assert given == [None] * 2 + ["admin"] * 4
