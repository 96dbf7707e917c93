"""Made-up messages to a help desk, on topics that a model knows and on others."""

import random

import numpy as np

WORDS = {
    "card": "card pin blocked lost stolen chip swallowed replacement",
    "loan": "loan interest rate mortgage repay instalment borrow credit",
    "login": "login password reset locked code app username verify",
    "parcel": "parcel courier customs tracking delivery depot missed postage",
    "garden": "roses compost weeds hedge mower seeds pruning lawn",
}
KNOWN, STRANGE = list(WORDS)[:3], list(WORDS)[3:]
_FILLER = "hello please help my the today again why cannot thanks need still now urgent".split()  # noqa: SIM905


def tickets(count, topics=KNOWN, batch="a"):
    """Each id names its row's topic."""
    draw, rows = random.Random(batch), []
    for number in range(count):
        topic = draw.choice(topics)
        words = draw.sample(WORDS[topic].split(), 3) + draw.sample(_FILLER, 4)
        rows.append({"id": f"{topic}-{batch}-{number}", "text": " ".join(words)})
    return rows


def ticket_label(item_id):
    topic = item_id.split("-")[0]
    return topic if topic in KNOWN else "none of these"


def ticket_oracle(items):
    return [ticket_label(item.id) for item in items]


def taught(session, labels=30):
    session.run(ticket_oracle, labels=labels, batch=15)
    assert session.model().id
    return session


def novelty_of(session, rows, **rule):
    return np.array([each.novelty for each in session.predict(rows, **rule)])
