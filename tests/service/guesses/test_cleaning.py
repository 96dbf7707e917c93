"""Reviewing guesses, the figures about them, and the best label."""

import json

import pytest

from sparseband import ApiError
from tests.support.databases import one_database
from tests.support.guesses import GUESSED, WRONG, guessed_messages, is_wrong
from tests.support.samples import CLASSES, message_label, messages


def check(session, item_ids, **signed):
    session.label({item_id: message_label(item_id) for item_id in item_ids}, **signed)


def listed(session):
    return [item.id for item in session.suspects() if item.kind == "guess"]


def best_labels(session, folder):
    lines = session.export(folder / "all.jsonl").read_text().splitlines()
    return {
        row["id"]: tuple(row[f"sparseband_best_{part}"] for part in ("label", "from", "confidence"))
        for row in map(json.loads, lines)
    }


def test_review_puts_wrong_guesses_first_and_ends_only_with_the_rows(guessing):
    suspects = list(guessing.suspects())
    assert sorted(item.id for item in suspects) == GUESSED
    assert [-item.chance_wrong for item in suspects] == sorted(-i.chance_wrong for i in suspects)
    assert sum(is_wrong(item.id) for item in suspects[:20]) >= 16  # of chance's 3
    assert all({item.current, item.suggestion} == set(CLASSES) for item in suspects)

    ada, bob = (
        [item.id for item in guessing.next(5, annotator=name, review=True).items]
        for name in ("ada", "bob")
    )
    assert ada + bob == [item.id for item in suspects[:10]]
    check(guessing, bob, annotator="bob")
    while items := guessing.next(100, annotator="ada", review=True, wait=60).items:
        check(guessing, [item.id for item in items], annotator="ada")
    errors = guessing.guesses().errors
    assert (errors.unchecked, errors.found, errors.estimate) == (0, len(WRONG), 0)
    guessing.undo(bob[0], annotator="bob")
    assert listed(guessing) == bob[:1]


@one_database
def test_only_an_audit_gives_ranges_and_one_of_every_row_is_exact(guessing):
    check(guessing, checked := listed(guessing)[:10])
    report = guessing.guesses()
    [source] = report.sources
    assert (source.guesses, source.odd, source.odd_values) == (len(GUESSED), 8, {"unsure": 8})
    assert (source.checked, source.wrong) == (10, sum(map(is_wrong, checked)))
    assert [source.measured, report.errors.measured, source.confusions[0].measured] == [None] * 3
    assert 0 < report.errors.next_hundred <= report.errors.estimate < report.errors.unchecked

    audit = guessing.audit(guessing.start_audit(size=60).id)
    check(guessing, [item.id for item in guessing.next(60, audit=True).items])
    check(guessing, listed(guessing)[:5])
    report = guessing.guesses()
    [source], left = report.sources, report.errors.measured
    assert (report.audit_id, report.audit_answers) == (audit.id, 60)
    assert 0.6 < source.measured.low < source.measured.value <= source.measured.high < 1
    assert 0 <= left.low <= left.value < left.high < 40
    assert guessing.measure_without_guesses().accuracy.low > 0.75

    guessing.enlarge_audit(audit.id, 200)
    check(guessing, [item.id for item in guessing.next(200, audit=True).items])
    report = guessing.guesses()
    [source], accuracy = report.sources, 1 - len(WRONG) / len(GUESSED)
    assert dict(report.errors.measured) == {"value": 0, "low": 0, "high": 0}
    assert [source.measured.low, source.measured.high] == pytest.approx([accuracy] * 2)
    assert len(source.confusions) == 2
    for confusion in source.confusions:
        guessed = [i for i in GUESSED if (message_label(i) == confusion.guess) != is_wrong(i)]
        assert confusion.found == sum(map(is_wrong, guessed))
        assert confusion.measured.value == pytest.approx(confusion.found / len(guessed))


@one_database
def test_an_audit_judges_a_row_with_its_guess_as_an_export_does(guessing):
    rows = guessed_messages()
    guessing.model()
    audit = guessing.audit(guessing.start_audit(size=200).id)
    drawn = {draw.item_id: draw.prediction for draw in guessing.audit_draws(audit.id)}
    assert [drawn[row["id"]] for row in rows] == [each.label for each in guessing.predict(rows)]

    with pytest.raises(ApiError, match="needs an audit"):
        guessing.measure_without_guesses()
    check(guessing, drawn)  # with every row drawn, a stand-in has no guess left to learn from
    assert guessing.measure_without_guesses().accuracy.high == pytest.approx(133 / 200)


def test_the_export_has_a_best_label_for_every_row(guessing, tmp_path):
    check(guessing, checked := listed(guessing)[:10] + GUESSED[:10])
    best = best_labels(guessing, tmp_path)
    assert {best[item_id][:2] for item_id in checked} == {("ham", "person"), ("spam", "person")}
    assert sum(label != message_label(i) for i, (label, _, _) in best.items()) < len(WRONG) / 2
    for item_id in best.keys() - checked:
        label, origin, confidence = best[item_id]
        is_the_guess = item_id in GUESSED and (label == message_label(item_id)) != is_wrong(item_id)
        assert (origin, 0.5 <= confidence <= 1) == ("guess" if is_the_guess else "model", True)


def test_review_follows_rows_that_are_added_edited_and_removed(client, upload):
    rows = guessed_messages(60)
    pool = upload(rows[:50], columns={"guess": "answer"})
    session = client.create_session(pool.id, CLASSES, guess_columns=["guess"])
    before = set(listed(session))
    client.remove_rows(pool.id, ["002"])
    assert "002" not in {item.id for item in session.suspects(wait=0)}

    copy = rows[3] | {"id": "903", "guess": "ham"}  # of a row that has no guess
    client.add_rows(pool.id, [rows[1] | {"guess": "spam"}, rows[50], copy])
    suspects = {item.id: item for item in session.suspects()}
    assert suspects.keys() == before - {"002"} | {"050", "903"}
    assert suspects["001"].current == "spam"
    check(session, ["003"])
    assert "903" not in listed(session)


@one_database
def test_a_slip_is_listed_among_the_guesses(guessing):
    check(guessing, [item_id for item_id in GUESSED[:90] if item_id != "006"])
    guessing.label({"006": "ham"})
    guessing.correct("000", "ham")  # which brings a fit at once
    guessing.correct("000", "spam")
    suspects = list(guessing.suspects())
    slip = next(item for item in suspects if item.kind == "label")
    assert (slip.id, slip.current, slip.suggestion) == ("006", "ham", "spam")
    assert suspects.index(slip) < 30
    guessing.correct("006", "ham", final=True)
    assert "006" not in {item.id for item in guessing.suspects()}


def test_a_program_is_weighed_once_people_label_beside_it(session, tmp_path):
    ids = [row["id"] for row in messages(200)]
    answers = {i: CLASSES[CLASSES.index(message_label(i)) ^ is_wrong(i)] for i in ids}
    session.label(answers, annotator="rules", source="automated")
    assert sorted(listed(session)) == ids
    assert "sparseband_best_label" not in session.export(tmp_path / "first.csv").read_text()

    check(session, ["000"])  # which only agrees with it
    assert best_labels(session, tmp_path)["001"][:2] == ("ham", "program")
    check(session, [*listed(session)[:14], "250", "252"])
    best, model = best_labels(session, tmp_path), session.model()
    assert model.labels_used == 202
    assert {origin for _, origin, _ in best.values()} == {"person", "program", "model"}
    assert sum(best[i][0] != message_label(i) for i in ids) < sum(map(is_wrong, ids)) - 15
    [source] = session.guesses().sources
    assert (source.name, source.kind, source.guesses, source.checked) == (
        "rules",
        "program",
        200,
        15,
    )
    assert source.estimate == pytest.approx(6 / 7, abs=0.1)

    audit = session.audit(session.start_audit(size=40).id)
    check(session, [item.id for item in session.next(40, audit=True).items])
    assert session.audit(audit.id).estimates.accuracy.value > 0.8
    measured = session.guesses().sources[0].measured
    assert measured.low < 6 / 7 < measured.high


def test_a_few_seeds_do_not_turn_a_later_program_s_labels_into_guesses(session, tmp_path):
    check(session, ["000", "001"])
    answers = {row["id"]: message_label(row["id"]) for row in messages(40)[2:]}
    session.label(answers, annotator="rules", source="automated")
    session.model()
    assert "sparseband_best_label" not in session.export(tmp_path / "all.csv").read_text()
