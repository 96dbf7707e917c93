"""A program is an annotator of its own, whoever's token it runs under."""

from collections import Counter

import pytest
from typer.testing import CliRunner

from sparseband import ApiError, Client, InputError
from sparseband.cli import app
from sparseband.service.access.tokens import create_token, holder_of
from tests.support.databases import one_database
from tests.support.samples import message_label, message_oracle

TWO_VOTES = pytest.mark.parametrize("settings", [{"votes": 2}])


def ids(offer):
    return [item.id for item in offer.items]


def signatures(session, **whose):
    return Counter((event.annotator, event.source) for event in session.history(**whose))


def abstaining(items):
    return [None] * len(items)


def test_withdrawing_a_program_leaves_its_owners_labels(session, http):
    session.label({"000": "spam"})
    session.run(message_oracle, labels=3, annotator="rules")
    session.label({"000": "ham"}, annotator="rules", source="automated")
    key = "rules (run by admin)"
    assert signatures(session) == {("admin", "human"): 1, (key, "automated"): 4}
    assert http.post("withdrawals", json={"annotator": key}).json()["recorded"] == 4
    assert [(each.label, each.annotator) for each in session.labels()] == [("spam", "admin")]


def test_the_owner_is_offered_what_their_program_abstained_on(join):
    ada = join("Ada")
    assert ada.run(abstaining) == 0
    assert len(ada.next(5, review=True).items) == 5
    assert len(ada.next(30).items) == 30


@one_database
@pytest.mark.parametrize("role", ["admin", "labeler"])
def test_autolabel_has_its_own_name_and_budget(
    server, database, session, role, tmp_path, monkeypatch
):
    monkeypatch.setattr("signal.signal", lambda *_: None)
    monkeypatch.syspath_prepend(tmp_path)  # so that what the command adds is taken away again
    holder = f"{role} with a program"
    token = create_token(database, holder, role, [session.id] * (role == "labeler"))
    Client(server.url, token=token).session(session.id).label({"000": "spam", "001": "ham"})
    (rules := tmp_path / "rules.py").write_text("def oracle(items): return ['ham'] * len(items)")
    command = ["autolabel", session.url, f"{rules}:oracle", "--token", token, "--budget"]
    for more in (["3"], ["4"], ["2", "--annotator", "second"]):
        assert CliRunner().invoke(app, command + more, catch_exceptions=False).exit_code == 0
    assert signatures(session) == {
        (holder, "human"): 2,
        (f"rules:oracle (run by {holder})", "automated"): 4,
        (f"second (run by {holder})", "automated"): 2,
    }


@TWO_VOTES
@pytest.mark.parametrize("name", ["bot", None])
def test_a_program_that_gives_no_source_when_it_asks_meets_each_row_once(join, name):
    ada, asked = join("Ada"), []
    while (offer := ada.next(4, annotator=name)).items:
        asked += ids(offer)
        assert len(asked) <= 30
        ada.skip(ids(offer)[0], annotator=name, source="automated")
        ada.label(dict.fromkeys(ids(offer)[1:], "ham"), annotator=name, source="automated")
    assert len(set(asked)) == 30
    assert len(ada.next(30, source="human").items) == 30


@one_database
def test_a_program_that_asks_as_its_owner_is_stopped_before_it_loops(join):
    ada = join("Ada")
    ada.skip(ids(ada.next(annotator="Ada")), annotator="bot", source="automated")
    with pytest.raises(ApiError, match='"source": "automated"'):
        ada.skip(ids(ada.next(annotator="Ada")), annotator="bot", source="automated")


@one_database
def test_a_programs_first_answers_count_for_the_audit_that_it_asked_for(session):
    session.label({f"{n:03}": message_label(n) for n in range(10)})
    session.model()
    session.start_audit(20)
    asked = ids(session.next(30, annotator="judge", audit=True, wait=60))
    session.label({i: message_label(i) for i in asked}, annotator="judge", source="automated")
    assert next(session.audits()).status == "complete"


def test_a_holder_reaches_their_own_programs_and_nobody_elses(join):
    ada, bob = join("Ada"), join("Bob")
    ada.label({"000": "spam"})
    ada.label({"000": "ham", "001": "ham"}, annotator="bot", source="automated")
    ada.correct("001", "spam", annotator="bot (run by Ada)")
    ada.set_note("001", "unsure", annotator="bot")
    ada.undo("000", annotator="bot")
    assert signatures(ada) == {("Ada", "human"): 1}
    assert signatures(ada, annotator="bot") == {("bot (run by Ada)", "automated"): 4}
    assert list(ada.notes()) == []

    assert signatures(bob, annotator="bot (run by Ada)") == {}
    with pytest.raises(ApiError, match="no answer"):
        bob.undo("001", annotator="bot (run by Ada)")
    bob.label({"002": "ham"}, annotator="bot (run by Ada)", source="automated")
    assert signatures(ada, annotator="bot").total() == 4


@one_database
def test_the_longest_names_still_make_a_key_that_can_be_withdrawn(join, http):
    join("a" * 200).run(message_oracle, labels=1, annotator="b" * 200)
    [event] = http.get("history").json()["events"]
    assert http.post("withdrawals", json={"annotator": event["annotator"]}).json()["recorded"] == 1


def test_a_token_made_for_a_program_never_passes_for_a_person(server, session, join, http):
    def admit(name, **options):
        return http.post("programs", json={"name": name, **options})

    join("Ada")
    assert admit("ada").json()["name"] == "ada (2)"
    program = Client(server.url, token=admit("LLM").json()["token"]).session(session.id)
    program.label({"000": "spam"}, annotator="Ada", source="human")
    program.run(message_oracle, labels=2)
    assert signatures(session) == signatures(program) == {("LLM", "automated"): 3}

    http.delete("members", params={"annotator": "LLM"})
    assert http.post("invitations", json={"name": "LLM", "returning": True}).status_code == 409
    assert admit("Ada", returning=True).status_code == 409
    again = Client(server.url, token=admit("LLM", returning=True).json()["token"])
    assert again.session(session.id).undo("000").recorded == 1


@one_database
def test_a_person_and_a_program_never_share_a_holders_key(database, session):
    secrets = [
        create_token(database, "kim", "labeler", [session.id], p) for p in (False, True, True)
    ]
    assert [holder_of(database, each).name for each in secrets] == ["kim", "kim (2)", "kim (2)"]
    with pytest.raises(InputError, match="marks a program"):
        create_token(database, "bot (run by kim)", "admin")
