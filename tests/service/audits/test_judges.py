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


def test_a_fixed_schedule_is_cross_validated_too(client, upload):
    rng = random.Random(0)
    rows = [{f"x{column}": rng.gauss(0, 1) for column in range(100)} for _ in range(60)]
    flips = [rng.choice(CLASSES) for _ in rows]
    session = client.create_session(
        upload(rows).id, CLASSES, strategy="zhang2018", sparsity=100, epsilon=0.2
    )
    session.label({str(number): flip for number, flip in enumerate(flips)})
    assert session.model().epoch > 0
    assert sum(p.label == flip for p, flip in zip(session.predict(rows), flips, strict=True)) > 50
    assert session.start_audit(60).estimates.accuracy.value < 0.7


def test_the_only_label_of_a_class_is_not_judged_by_a_model_that_has_it(client, upload):
    session = client.create_session(upload(messages(30)).id, CLASSES, strategy="svm")
    session.label({"000": "spam"} | {f"{n:03}": "ham" for n in range(30) if n % 3})
    session.model()
    assert session.predict(messages(1))[0].label == "spam"
    drawn = {each.item_id: each for each in session.audit_draws(session.start_audit(30).id)}
    assert (drawn["000"].label, drawn["000"].prediction) == ("spam", "ham")
