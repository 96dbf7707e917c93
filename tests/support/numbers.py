"""A pool of two number columns whose truth is known, and ways to label it."""

import random

import pytest

from sparseband import ApiError

CLASSES = ["low", "high"]


def make_rows():
    """600 rows, the last 100 of which repeat earlier ones. No model can get all of them right."""
    draw = random.Random(0)
    rows = [{"x": round(draw.gauss(0, 1), 6), "z": round(draw.gauss(0, 1), 6)} for _ in range(500)]
    labels = [CLASSES[row["x"] + draw.gauss(0, 0.3) > 0.6] for row in rows]
    return rows + rows[:100], labels + labels[:100]


ROWS, TRUTH = make_rows()


def oracle(items):
    return [TRUTH[int(item.id)] for item in items]


def label_as_a_person(session, count, answering=oracle, annotator="ada", audit=False):
    """As a person, where `Session.run` answers as a program."""
    items = session.next(count, annotator=annotator, wait=30, audit=audit).items
    if items:
        labels = zip(items, answering(items), strict=True)
        session.label({item.id: label for item, label in labels}, annotator=annotator)
    return len(items)


def answer_audit(session, answering=oracle, **options):
    return session.run(answering, audit=True, batch=200, **options)


def true_accuracy(session, model_id):
    predictions = session.predict(ROWS, model_id=model_id)
    return sum(p.label == label for p, label in zip(predictions, TRUTH, strict=True)) / len(TRUTH)


def refusal(action):
    with pytest.raises(ApiError) as caught:
        action()
    return caught.value.status, caught.value.detail


def census(session, audit_id, served):
    """An audit's prediction for each row: the `served` one, unless the model learned that row."""
    judged = {int(draw.item_id): draw.prediction for draw in session.audit_draws(audit_id)}
    predictions = [judged[number] for number in range(len(ROWS))]
    learned = [ROWS[int(event.item_id)] for event in session.history() if not event.audit]
    for row, prediction, each in zip(ROWS, predictions, served, strict=True):
        assert prediction == each.label or row in learned
    return predictions
