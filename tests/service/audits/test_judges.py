"""A row is never judged by a model that learned its label."""

import random

from tests.support.samples import CLASSES, message_oracle, messages


def test_coin_flips_are_audited_as_chance(client, upload):
    rng = random.Random(0)
    words = [f"w{rng.getrandbits(20):x}" for _ in range(300)]
    rows = [{"id": str(n), "text": " ".join(rng.sample(words, 12))} for n in range(150)]
    session = client.create_session(upload(rows).id, CLASSES)
    flips = {row["id"]: rng.choice(CLASSES) for row in rows}
    session.label(flips)
    model = session.model()
    learned = [
        p.label == flips[row["id"]] for p, row in zip(session.predict(rows), rows, strict=True)
    ]
    assert sum(learned) > 0.75 * len(rows)

    audit = session.audit(session.start_audit(150).id)
    assert (audit.status, audit.estimates.accuracy.high < 0.7) == ("complete", True)
    assert session.advice().outcome != "met"
    itself = session.compare(audit.id, model.id)
    assert (itself.mended, itself.broken, itself.accuracy.high < 0.7) == (0, 0, True)


def test_models_are_compared_as_served_whatever_threshold_was_audited(client, upload):
    session = client.create_session(upload(messages()).id, CLASSES)
    session.run(message_oracle, labels=30)
    model = session.model()
    audit = session.start_audit(40, threshold=1e-9)
    session.run(message_oracle, audit=True)
    assert session.audit(audit.id).estimates.accuracy.value < 0.7
    assert session.compare(audit.id, model.id).accuracy.value > 0.8
