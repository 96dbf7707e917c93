"""A table is the same whether a CSV file spells its cells, as `True` and `1.0`, or a frame."""

import pandas as pd
import pytest

from sparseband.tables.cells.categories import Spelling, plain_spelling

CLASSES = ["lost", "won"]
MEMBERS = [row % 2 == 0 for row in range(60)]
COLUMNS = {
    "member": MEMBERS,
    "shop_id": [1 if member else None if row == 1 else 2 for row, member in enumerate(MEMBERS)],
}


@pytest.fixture(params=COLUMNS)
def frame(request):
    labels = [CLASSES[member] for member in MEMBERS]
    return pd.DataFrame(
        {request.param: COLUMNS[request.param], "age": range(20, 200, 3), "label": labels}
    )


@pytest.mark.parametrize("csv_first", [True, False])
def test_a_frame_and_its_csv_file_are_the_same_rows(client, frame, tmp_path, csv_first):
    frame.to_csv(path := tmp_path / "rows.csv", index=False)
    first, second = (path, frame) if csv_first else (frame, path)
    pool = client.upload(first)
    assert pool.columns[0].kind == "category"
    session = client.create_session(pool.id, CLASSES, labels_column="label")
    session.model()

    for rows in (frame, pd.read_csv(path, dtype=str)):
        assert list(session.predict(rows).sparseband_prediction) == list(frame.label)
    assert list(session.results(frame).sparseband_label) == list(frame.label)
    assert client.add_rows(pool.id, second).added == 0
    again = client.create_session(client.upload(second).id, CLASSES, labels_session=session.id)
    assert again.info().labeled == len(frame)


def test_codes_that_differ_stay_apart():
    codes = ["007", "7", "7.5", "1.10", "1.1", "truE", "yes", None]
    assert list(map(plain_spelling, codes)) == codes
    assert list(map(Spelling(["1", "1.0", "True", "true"]).of, ["2.0", "TRUE"])) == ["2.0", "TRUE"]
    assert list(map(Spelling(["1.0", "FALSE"]).of, ["2", "true", "02"])) == ["2.0", "TRUE", "02"]
