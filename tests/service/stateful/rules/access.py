"""Tokens, invitations, members and names. Other rules act as the local user, who is an admin."""

from dataclasses import replace

from sparseband.service.access.tokens import create_token
from tests.service.stateful.reference import Lease
from tests.service.stateful.rules.answers import any_item, likely_label
from tests.service.stateful.rules.leases import ask
from tests.service.stateful.tokens import FIRST_ADMIN, Token, numbered, unused
from tests.service.stateful.votes import PEOPLE, PROGRAMS, Vote, is_program
from tests.service.stateful.walk import invariant, require, rule

ADMIN, READER = "root", "watcher"
WISHED_NAMES = ["ada", "Bob", "dee", "Dee", "eve", FIRST_ADMIN]


def reaching(walk):
    return [token for token in walk.team.tokens if token.reaches(walk.api.session_id)]


def able_to_label(walk):
    return [t for t in reaching(walk) if not t.refusal(walk.api.session_id, "/labels")]


def present(walk):
    signed = {event["annotator"] for event in walk.ref.history}
    noted = {person for _, person in walk.ref.notes}
    return {FIRST_ADMIN, *signed, *noted, *(token.holder for token in reaching(walk))}


def is_theirs(annotator, holder):
    return annotator == holder or annotator.endswith(f" (run by {holder})")


def issue(walk, name, role, walks=(), program=False):
    """As `sparseband token create` does. Someone who was invited shares their key with nobody."""
    sessions = [each.api.session_id for each in walks]
    walk.log.append(f"    token create {name} {role} {sessions} {program=}")
    secret = create_token(walk.team.database, name, role, sessions, program)
    holder = next(key for key in numbered(name) if all(key not in w.ref.invited for w in walks))
    walk.team.tokens.append(token := Token(secret, holder, role, sessions or None, program))
    return token


@rule(cards=2)
def make_a_labelers_token(walk, ref):
    name, other = walk.choose(PEOPLE + PROGRAMS), walk.choose(walk.team.walks)
    issue(walk, name, "labeler", dict.fromkeys([walk, other]), is_program(name))


@rule()
def make_an_admins_or_a_readers_token(walk, ref):
    issue(walk, *walk.choose([(ADMIN, "admin"), (READER, "reader"), (READER, "reader", [walk])]))


def newcomer(walk, wish):
    """The key of someone new. Whoever was invited and left no trace gives theirs up."""
    ref = walk.ref
    for key in ref.invited - present(walk):
        ref.invited.remove(key)
        del ref.names[key]
    key = unused(wish, {*present(walk), *ref.names, *ref.names.values()})
    ref.invited.add(key)
    ref.names[key] = key
    return key


def end_invitations(walk, holder=None):
    for token in reaching(walk):
        token.ended |= token.invited and holder in (None, token.holder)


def note_invitation(walk, invitation, key):
    assert invitation["name"] == key
    end_invitations(walk, key)
    sessions = [walk.api.session_id]
    walk.team.tokens.append(Token(invitation["code"], key, "labeler", sessions, invited=True))


@rule(cards=2)
def invite_someone_new(walk, ref):
    wish = walk.choose(WISHED_NAMES)
    invitation = walk.api.send("POST", "/invitations", {"name": wish})
    note_invitation(walk, invitation, newcomer(walk, wish))


@rule()
def invite_someone_back(walk, ref):
    """By the name that they are shown as. A labeler cannot become an admin or a program."""
    key = walk.choose(members(walk))
    body = {"name": key if ref.shown(key) in present(walk) else ref.shown(key), "returning": True}
    if is_program(key) or any(t.holder == key and t.role == "admin" for t in reaching(walk)):
        walk.api.send("POST", "/invitations", body, status=409)
        return
    note_invitation(walk, walk.api.send("POST", "/invitations", body), key)


@rule(cards=2, after=invite_someone_new)
def accept_an_invitation_twice(walk, ref):
    link = walk.choose(token for token in reaching(walk) if token.invited)
    admission = walk.api.send("POST", "/v1/invitations/accept", {"code": link.secret})
    walk.team.tokens.append(replace(link, secret=admission["token"], invited=False))
    link.ended = True
    walk.api.send("POST", "/v1/invitations/accept", {"code": link.secret}, status=404)


@rule()
def accept_what_is_no_open_invitation(walk, ref):
    for token in walk.some((t for t in walk.team.tokens if t.ended or not t.invited), 4):
        walk.api.send("POST", "/v1/invitations/accept", {"code": token.secret}, status=404)


@rule()
def admit_a_program(walk, ref):
    name = walk.choose(PROGRAMS)
    returning = name in members(walk) and walk.chance(0.5)
    admission = walk.api.send("POST", "/programs", {"name": name, "returning": returning})
    key = name if returning else newcomer(walk, name)
    assert admission["name"] == key
    sessions = [walk.api.session_id]
    walk.team.tokens.append(Token(admission["token"], key, "labeler", sessions, program=True))


@rule(cards=3)
def answer_with_a_token(walk, ref):
    """Whatever name they claim, they sign as themselves or as a program of their own."""
    token, item = walk.choose(able_to_label(walk)), any_item(walk)
    claim = {"annotator": walk.choose(PEOPLE), "source": "human"}
    signer = token.holder
    if not token.program and walk.chance(0.3):
        claim, signer = {"annotator": "llm", "source": "automated"}, f"llm (run by {signer})"
    label = likely_label(walk, item)
    require(not ref.contradicts(item, signer, label))
    body = {**claim, "labels": [{"item_id": item, "label": label}]}
    receipt = walk.api.holding(token).send("POST", "/labels", body)
    owed = ref.fit_owed
    ref.answer(item, Vote(signer, label))
    is_blind = token.role == "labeler" and ref.seats > 1
    assert (receipt["tied"] is None, receipt["in_force"] is None) == (is_blind, is_blind)
    if is_blind:  # a fit that came of a disagreement would give another's vote away
        ref.fit_owed = owed


@rule()
def read_the_history_with_a_token(walk, ref):
    token = walk.choose(token for token in able_to_label(walk) if token.role == "labeler")
    events = walk.api.holding(token).list("/history", "events", annotator=walk.choose(PEOPLE))
    theirs = [event for event in ref.history if event["annotator"] == token.holder]
    assert [event["annotator"] for event in events] == [token.holder] * len(theirs)


@rule(cards=2)
def choose_a_name(walk, ref):
    """With a token it is one's own, whoever is claimed."""
    token = walk.choose([None, *(t for t in able_to_label(walk) if not t.program)])
    claimed = walk.choose(PEOPLE)
    key = token.holder if token else claimed
    others = (present(walk) | ref.names.keys()) - {key}
    anothers = ref.shown(walk.choose(sorted(o for o in others if o and not is_program(o))))
    for wish in walk.random.sample([anothers.upper(), walk.choose(WISHED_NAMES)], 2):
        reply = walk.api.holding(token).send("PUT", "/names", {"annotator": claimed, "name": wish})
        ref.names[key] = unused(wish, {*others, *map(ref.shown, others)})
        assert reply["names"] == {key: ref.names[key]}


def end(walk, tokens):
    """Their holders' items are free at once, in every session that they reached."""
    for token in tokens:
        for each in walk.team.walks:
            if token.works and token.reaches(each.api.session_id):
                each.ref.end_leases(lambda lease, t=token: is_theirs(lease.annotator, t.holder))
        token.ended = True


def at_work(walk):
    """A token whose holder has taken items, in a session that would offer those to others."""
    require(not (walk.ref.finished or walk.ref.quotas or walk.ref.budget))
    token = walk.choose(able_to_label(walk))
    _, new = ask(walk, token.holder, 2, walk.api.holding(token))
    walk.ref.leases += [Lease(item, token.holder, False) for item in new]
    return token


def an_admin(walk):
    admins = (token for token in able_to_label(walk) if token.role == "admin")
    return walk.choose([None, *admins])


@rule()
def revoke_any_token(walk, ref):
    revoke(walk, walk.choose(reaching(walk)))


@rule(after=make_a_labelers_token)
def revoke_a_token_in_use(walk, ref):
    revoke(walk, at_work(walk))


def revoke(walk, token):
    admin = an_admin(walk)
    listed = walk.api.get("/v1/tokens")["tokens"]
    theirs = [each for each in listed if describe(each) == describe_token(token)]
    alike = [t for t in reaching(walk) if describe_token(t) == describe_token(token)]
    path = f"/v1/tokens/{theirs[alike.index(token)]['id']}"
    if admin and admin.holder == token.holder:
        walk.api.holding(admin).send("DELETE", path, status=409)
        return
    walk.api.holding(admin).send("DELETE", path)
    end(walk, [token])
    walk.api.send("DELETE", path, status=404)
    see_what_is_free(walk)


@rule(after=make_a_labelers_token)
def revoke_a_member(walk, ref):
    holder, admin = at_work(walk).holder, an_admin(walk)
    if admin and admin.holder == holder:
        walk.api.holding(admin).send("DELETE", "/members", annotator=holder, status=409)
        return
    walk.api.holding(admin).send("DELETE", "/members", annotator=holder)
    end(walk, [token for token in reaching(walk) if token.holder == holder])
    walk.api.send("DELETE", "/members", annotator=holder, status=404)
    see_what_is_free(walk)


def see_what_is_free(walk):
    ask(walk, "newcomer", len(walk.ref.rows), walk.hasty_api)


def members(walk):
    """Whoever has access or has answered. A holder's programs go with them."""
    answered = {event["annotator"] for event in walk.ref.history if not event["imported"]}
    keys = {*answered, *(token.holder for token in reaching(walk))} - {""}
    return sorted(key for key in keys if " (run by " not in key)


def describe(shown):
    fields = (shown[name] for name in ("name", "role", "sessions", "program"))
    return (*fields, bool(shown.get("invited_until")))


def describe_token(token):
    return token.holder, token.role, token.sessions, token.program, token.invited


@invariant(every=2)
def members_agree(walk, ref):
    shown = walk.api.get("/members")["members"]
    assert sorted(member["annotator"] for member in shown) == members(walk)
    for member in shown:
        key = member["annotator"]
        held = [describe_token(token) for token in reaching(walk) if token.holder == key]
        assert (member["name"], member["program"]) == (ref.shown(key), is_program(key))
        assert list(map(describe, member["tokens"])) == held


@invariant(every=12)
def each_secret_opens_what_it_should(walk, ref):
    for token in walk.team.tokens:
        if (token.sessions or [walk.api.session_id])[0] == walk.api.session_id:
            identity = walk.api.holding(token).get("/v1/me", status=200 if token.works else 401)
            assert not token.works or describe(identity) == describe_token(token)
