"""A model's figures count every row of the file, as an export does."""

import csv

import pytest

from tests.support.numbers import CLASSES, ROWS, TRUTH, oracle


def exported(session, path):
    with session.export(path).open(encoding="utf-8-sig") as file:
        return [row["sparseband_prediction"] for row in csv.DictReader(file)]


@pytest.mark.parametrize("strategy", ["random", "svm"])
def test_shares_count_duplicates(client, upload, tmp_path, strategy):
    high = max(ROWS, key=lambda row: row["x"])
    pool = upload(ROWS + [high] * 400)
    session = client.create_session(pool.id, CLASSES, strategy=strategy)
    session.label({str(n): TRUTH[n] for n in range(20)})
    before = exported(session, tmp_path / "before.csv")
    session.run(oracle, labels=10)
    model, after = session.model(), exported(session, tmp_path / "after.csv")
    assert model.class_shares["high"] == pytest.approx(after.count("high") / 1000)
    assert model.class_shares["high"] > 0.5
    assert model.movement == pytest.approx(sum(map(str.__ne__, before, after)) / 1000)
    assert sum(model.scores.counts) == 1000


def test_shares_are_close_where_too_many_rows_repeat_to_score_them_all(client, upload, tmp_path):
    rows = [{"x": n / 3000 - 1} for n in range(6000)]
    pool = upload(rows + rows + rows[5000:] * 3 + rows[-1:] * 2000)
    session = client.create_session(pool.id, CLASSES, strategy="svm")
    session.label({str(n): CLASSES[n > 4500] for n in range(0, 6000, 200)})
    called = exported(session, tmp_path / "all.csv")
    share = called.count("high") / len(called)
    assert session.model().class_shares["high"] == pytest.approx(share, abs=0.002)
