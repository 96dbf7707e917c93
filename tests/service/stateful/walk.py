"""A seeded walk through one session: a rule acts, the fits end, and every invariant is checked.

Rules are dealt from a shuffled deck, so that even a short walk meets nearly all of them.
"""

import random
from collections import Counter

from tests.service.stateful.api import WAIT, Api
from tests.service.stateful.reference import Reference
from tests.support.samples import CLASSES, csv_bytes, messages

RULES, INVARIANTS, FORERUNNERS = {}, {}, {}
FIRST_ROWS, DUPLICATES = 36, 3
GUESS_COLUMN = "predicted"  # a name that is read as earlier answers, and so is never a feature


def guess_cell(item):
    """Mostly right, and empty in some rows and in all that are added."""
    number = int(item[1:])
    if number % 5 == 4 or number >= FIRST_ROWS + DUPLICATES:
        return None
    return CLASSES[(number % 3 == 0) != (number % 7 == 2)]


class NotNowError(Exception):
    """The rule has nothing to act on, and so waits for a later step."""


def rule(cards=1, after=None):
    """A write, made both over HTTP and in the reference. It has this many cards in the deck.

    `after` is a rule that gives this one something to act on, should a walk have to wait for that.
    """

    def register(function):
        RULES[function], FORERUNNERS[function] = cards, after
        return function

    return register


def invariant(every=1):
    """A comparison of the API with the reference. Lasting state need not be read at every step."""

    def register(function):
        INVARIANTS[function] = every
        return function

    return register


def require(condition):
    if not condition:
        raise NotNowError
    return condition


class Team:
    """What the walks on one database share. Tokens that have ended stay on the list."""

    def __init__(self, database, receiver):
        self.database, self.receiver, self.walks, self.tokens = database, receiver, [], []


class Walk:
    def __init__(self, team, http, hasty_http, settings, seed):
        """Leases that are taken through `hasty_http` have run out by the next request."""
        self.team, self.settings, self.random = team, settings, random.Random(seed)
        team.walks.append(self)
        self.log, self.fired, self._deck = [f"seed {seed!r}"], Counter(), []
        self.api, self.hasty_api = Api(http, self.log), Api(hasty_http, self.log)
        texts = [row["text"] for row in messages(FIRST_ROWS)]
        rows = {f"r{number}": text for number, text in enumerate(texts + texts[:DUPLICATES])}
        content = csv_bytes(
            [
                {"id": item, "text": text, GUESS_COLUMN: guess_cell(item)}
                for item, text in rows.items()
            ]
        )
        self.start_session("rows.csv", content, rows, list(CLASSES))

    def start_session(self, name, content, rows, classes):
        pool = self.api.send("POST", "/v1/pools", files={"file": (name, content)}, wait=WAIT)
        request = {"pool_id": pool["id"], "classes": classes, **self.settings}
        self.info = info = self.api.send("POST", "/v1/sessions", request)
        self.api.session_id = self.hasty_api.session_id = info["id"]
        self.ref = Reference(
            rows=rows,
            order=list(rows),
            classes=classes,
            seats=self.settings["votes"],
            finds=self.settings.get("goal") == "find",
            quotas=info["plan"] and info["plan"]["quotas"],
        )
        self.steps_in_session, self.events_seen = 0, []

    def choose(self, options):
        return self.random.choice(require(list(options)))

    def some(self, options, most):
        options = require(list(options))
        return self.random.sample(options, self.random.randint(1, min(most, len(options))))

    def chance(self, probability):
        return self.random.random() < probability

    def new_key(self):
        return f"{self.api.session_id} {len(self.log)}"

    def step(self, wanted=()):
        """Play the first wanted rule that applies, or else perhaps a forerunner, or else a card."""
        wanted = list(wanted)
        for function in wanted:
            if FORERUNNERS[function] and self.chance(0.5):
                wanted.append(FORERUNNERS[function])
        self.steps_in_session += 1
        self.ref.just_answered.clear()
        while not any(map(self._play, [*wanted, *self._deck])):
            self._deck = [function for function, cards in RULES.items() for _ in range(cards)]
            self.random.shuffle(self._deck)

    def _play(self, function):
        self.log.append(function.__name__)
        try:
            function(self, self.ref)
        except NotNowError:
            assert self.log.pop() == function.__name__, "a rule may decline only before it writes"
            return False
        if function in self._deck:
            self._deck.remove(function)
        self.fired[function] += 1
        return True

    def wait_for_fits(self):
        """So that neither the walk nor its checks depend on when a fit ends."""
        if self.ref.audits:  # whose end may publish a model
            self.api.get(f"/audits/{self.ref.audits[-1].id}", wait=WAIT)
        while (info := self.api.get(""))["fit_due"]:
            assert info["fit_error"] is None
            self.api.get("/model", wait=WAIT)
        self.info = info

    def check(self, everything=False):
        self.wait_for_fits()
        for function, every in INVARIANTS.items():
            if everything or self.steps_in_session % every == 0:
                function(self, self.ref)
