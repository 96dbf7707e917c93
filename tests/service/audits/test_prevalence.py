"""Each class's share of the pool, overall and by a column."""

import csv
from collections import Counter

import pytest

from tests.support.numbers import (
    CLASSES,
    ROWS,
    TRUTH,
    answer_audit,
    label_as_a_person,
    oracle,
    refusal,
)

FORMULA = "=1+1"


def shop_of(number):
    return {0: "tiny", 1: None, 2: FORMULA, 3: FORMULA}.get(number, "ab"[number % 3 > 0])


TABLE = [
    row | {"shop": shop_of(n % 500), "day": f"2026-0{3 - n % 500 % 3}-1{n % 10}"}
    for n, row in enumerate(ROWS)
]


@pytest.fixture(scope="module")
def pool(upload):
    return upload(TABLE)


def audited(client, pool, size, answering=oracle):
    session = client.create_session(pool.id, CLASSES, strategy="random")
    label_as_a_person(session, 40)
    audit = session.start_audit(size, model_id=session.model().id)
    if answering:
        answer_audit(session, answering)
    return session, audit.id


def true_share(numbers):
    return sum(TRUTH[number] == "high" for number in numbers) / len(numbers)


def test_a_census_gives_the_exact_shares_with_duplicates_as_rows(client, pool):
    session, audit = audited(client, pool, 600)
    found = session.shares(audit, by="day")
    assert (found.rows, found.answered, found.answers_to_halve) == (600, 600, 0)
    assert [group.value for group in found.groups] == ["2026-01", "2026-02", "2026-03"]
    members = [[n for n in range(600) if g.value in TABLE[n]["day"]] for g in found.groups]
    for part, numbers in zip([found, *found.groups], [range(600), *members], strict=True):
        assert part.rows == len(numbers)
        assert dict(part.shares["high"]) == pytest.approx(
            dict.fromkeys(dict(part.shares["high"]), true_share(numbers))
        )


def test_groups_their_file_and_the_paragraph(client, pool, tmp_path):
    session, audit = audited(client, pool, 150)
    whole, found = session.shares(audit), session.shares(audit, by="shop")
    assert (whole.groups, whole.shares, whole.columns) == ([], found.shares, ["shop", "day"])
    high = found.shares["high"]
    assert high.value == pytest.approx(true_share(range(600)), abs=0.1)
    assert high.value + found.shares["low"].value == pytest.approx(1)
    assert high.low < high.value < high.high < high.low + 0.16
    assert {g.value: g.rows for g in found.groups} == Counter(row["shop"] for row in TABLE)
    for group in found.groups:
        if not group.answered:
            assert [each for _, each in group.shares["high"]] == [None, 0, 1, 0, 1]
    assert "150 of the 600 rows" in found.methods
    assert f"“high” {high.value:.1%} ({high.low:.1%} to {high.high:.1%})" in found.methods
    assert "a program" in found.methods

    with session.export_shares(audit, tmp_path / "s.csv", by="shop").open(
        encoding="utf-8-sig"
    ) as f:
        lines = list(csv.DictReader(f))
    assert [line["group"] for line in lines[::2]] == ["", "b", "a", f"'{FORMULA}", "tiny", ""]
    assert (lines[1]["scope"], lines[1]["class"]) == ("pool", "high")
    assert float(lines[1]["low"]) == pytest.approx(high.low, abs=1e-6)


def test_an_unfinished_audit_and_its_skips_are_said_so(client, pool):
    session, audit = audited(client, pool, 200, None)
    assert refusal(lambda: session.shares(audit))[0] == 409
    for name in ("x", "nothing"):
        assert refusal(lambda: session.shares(audit, by=name))[0] == 422  # noqa: B023
    items = session.next(100, audit=True).items
    session.skip([item.id for item in items[:15]])
    session.label(dict(zip([item.id for item in items[15:]], oracle(items[15:]), strict=True)))
    found, estimates = session.shares(audit), session.audit(audit).estimates
    assert (found.answered, found.skipped) == (estimates.answered, estimates.skipped)
    high = found.shares["high"]
    assert high.high_with_skips - high.low_with_skips > high.high - high.low + 0.02
    assert not found.complete
    assert "first of 200 planned" in found.methods
    assert f"other {found.skipped} got no label" in found.methods


def test_shares_speak_of_the_pool_and_classes_as_they_were(client, upload):
    pool = upload(TABLE)
    session, audit = audited(client, pool, 60)
    before = session.shares(audit, by="shop")
    drawn = [draw.item_id for draw in session.audit_draws(audit)]
    taught = {event.item_id for event in session.history() if not event.audit}
    free = [str(n) for n in range(100, 500) if str(n) not in taught]
    client.remove_rows(pool.id, [*free[:30], *[each for each in drawn if each in free][:3]])
    client.add_rows(pool.id, [{"x": 9, "z": n, "shop": "new", "day": None} for n in range(50)])
    assert session.shares(audit, by="shop") == before

    session.add_class("odd")
    session.merge_class("odd", "high")
    frozen = session.shares(audit)
    assert (frozen.rows, frozen.answered, list(frozen.shares)) == (600, 60, CLASSES)
    assert "classifier's mean" not in frozen.methods
