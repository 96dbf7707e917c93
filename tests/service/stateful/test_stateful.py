"""Every kind of write, in seeded random orders, against a plain reference.

STATEFUL_SEEDS=1-20 asks for a long run, with a test for each seed, and STATEFUL_STEPS for longer
walks. A failure prints the requests that led to it.
"""

import os
import random
import re
from contextlib import closing, contextmanager

import httpx
import pytest

from sparseband.local import local_server
from sparseband.service.storage.backends import connect
from tests.service.stateful import tags
from tests.service.stateful.api import Api
from tests.service.stateful.rules import access, webhooks
from tests.service.stateful.rules.answers import label_all
from tests.service.stateful.walk import RULES, Team, Walk
from tests.support.servers import revoke_all_tokens

SESSIONS = [
    {},
    {"strategy": "svm"},
    {"goal": "find"},
    {"strategy": "zhang2018", "sparsity": 2, "c1": 0.001},
]
OPENING = [access.make_a_labelers_token, access.invite_someone_new]
STEPS = int(os.environ.get("STATEFUL_STEPS", "36"))
MOST_EXTRA_STEPS = 150


def seeds():
    first, _, last = os.environ.get("STATEFUL_SEEDS", "0").partition("-")
    return range(int(first), int(last or first) + 1)


@pytest.fixture(scope="module")
def hasty_http(server):
    """A second server on the same database, whose leases run out at once."""
    with (
        local_server(
            database=server.settings["database"], worker=False, lease_seconds=1e-6
        ) as hasty,
        httpx.Client(base_url=hasty.url, timeout=120, trust_env=False) as connection,
    ):
        yield connection


@pytest.fixture
def team(server, receiver):
    revoke_all_tokens(server)
    with closing(connect(server.settings["database"])) as database:
        yield Team(database, receiver)
    revoke_all_tokens(server)


@contextmanager
def telling_the_steps(walk):
    try:
        yield
    except Exception:
        print("\n".join(walk.log))
        raise


def take_turns(walks, catching_up=False):
    """Each is checked just before its next step, so that its fit runs while the others move."""
    for walk in walks:
        with telling_the_steps(walk):
            walk.check()
            walk.step(unfired(walks) if catching_up else ())


def check_everything(walks):
    for walk in walks:
        with telling_the_steps(walk):
            walk.check(everything=True)


def unfired(walks):
    return [rule for rule in RULES if not any(walk.fired[rule] for walk in walks)]


def unsent(http, walks):
    """The server's writes that no rule knows. Those of tags have their own walk."""
    log = "\n".join(line for walk in walks for line in walk.log)
    writes = [
        f"{method.upper()} {path.removeprefix('/v1/sessions/{session_id}')}"
        for path, methods in http.get("/openapi.json").json()["paths"].items()
        for method in methods
        if method != "get" and "/tags" not in path
    ]
    return [each for each in writes if not re.search(re.sub("{.*?}", "[^/ ]+", f" {each} "), log)]


@pytest.mark.parametrize("seed", seeds())
def test_any_order_of_writes_keeps_the_rules(server, team, http, hasty_http, seed):
    # The databases take different walks, so that each kind of session has one vote and two.
    turn = 2 * seed + server.settings["database"].startswith("sqlite")
    for n, settings in enumerate(SESSIONS):
        Walk(team, http, hasty_http, settings | {"votes": 1 + (seed + turn + n) % 2}, f"{turn} {n}")
    walks = team.walks
    for walk in walks:
        for events in (None, ["audit.completed"]):
            webhooks.add(walk, events, webhooks.ACCEPTS)
        label_all(walk, "ada", walk.ref.items[:10])  # enough for a first model
        for rule in OPENING:
            with telling_the_steps(walk):
                rule(walk, walk.ref)
    for _ in range(STEPS // 2):
        take_turns(walks)
    server.stop()  # with leases out, and perhaps a fit due or running
    server.start()
    check_everything(walks)
    for _ in range(STEPS // 2):
        take_turns(walks, catching_up=True)
    for _ in range(MOST_EXTRA_STEPS):  # the learner steers too, and may differ between machines
        if unfired(walks):
            take_turns(walks, catching_up=True)
    check_everything(walks)
    assert [rule.__name__ for rule in unfired(walks)] == []
    assert unsent(http, walks) == []


@pytest.mark.parametrize("seed", seeds())
def test_any_order_of_writes_keeps_the_rules_of_tags(server, http, seed):
    turn = 2 * seed + server.settings["database"].startswith("sqlite")
    walk = tags.TagWalk(
        Api(http, [f"seed {turn}"]), random.Random(turn), seats=1 + (seed + turn) % 2
    )
    with telling_the_steps(walk.api):
        walk.start()
        for ending in (tags.go_on_from_the_export, tags.audit):
            deck = [tags.answer_an_offer, *tags.RULES * (1 + STEPS // 50)]
            for rule in [*[tags.answer_an_offer] * 2, *walk.random.sample(deck, len(deck))]:
                walk.play(rule)
            for rule in (rule for rule in tags.RULES if not walk.fired[rule]):
                walk.play(tags.add_a_tag)
                walk.play(rule)
            ending(walk)
    assert walk.fired.keys() == set(tags.RULES)
