"""What the page says of a model is true of that model."""

import numpy as np
from playwright.sync_api import expect

from tests.support.samples import message_label, messages


def test_a_boundary_that_bends_is_not_called_straight(visit, new_session):
    points = np.random.default_rng(0).normal(size=(400, 2)).round(3).tolist()
    rows = [{"id": str(n), "x": x, "y": y} for n, (x, y) in enumerate(points)]
    session = new_session(rows, ["out", "in"])
    session.label({r["id"]: "in" if r["x"] ** 2 + r["y"] ** 2 < 1.3 else "out" for r in rows[:150]})
    assert any(weight.kind == "landmark" for weight in session.model().weights)
    person = visit(session, "model")
    person.sees("Where it draws the boundary")
    expect(person.page.get_by_text("nearly straight")).to_have_count(0)
    person.sees("columns act together")


def test_words_beside_other_columns_get_their_own_meaning(visit, new_session):
    rows = [
        row | {"shop": "ab"[row.pop("label") == "spam" or n % 5 == 0]}
        for n, row in enumerate(messages())
    ]
    session = new_session(rows)
    session.label({row["id"]: message_label(row["id"]) for row in rows[:40]})
    assert {effect.kind for effect in session.model().effects} == {"words", "category"}
    visit(session, "model").sees("A word’s figure is how far a text of that one word")


def test_a_model_at_chance_is_said_so_once_and_without_keep_going(visit, new_session):
    random = np.random.default_rng(1)
    rows = [{"id": str(n), "x": x} for n, x in enumerate(random.normal(size=300).round(4).tolist())]
    session = new_session(rows, ["a", "b"])
    session.label({row["id"]: "ab"[random.integers(2)] for row in rows[:200]})
    session.model()
    assert "no better than chance" in session.advice().reason
    person = visit(session)
    with person.page.expect_response(lambda reply: "/advice" in reply.url) as advice:
        person.page.reload()
    advice.value.finished()
    person.item()
    person.notices_a_change()
    expect(person.page.get_by_text("no better than chance")).to_have_count(1)
    expect(person.page.get_by_text("Keep going")).to_have_count(0)
