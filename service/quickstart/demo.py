"""The session that `sparseband serve --demo` shows."""

import csv
import io

from sparseband.service.context import Context
from sparseband.service.pools.uploads import ImportOptions
from sparseband.service.quickstart.local_file import LocalFile, copy_of
from sparseband.service.quickstart.sessions import open_session

NAME = "Demo: Wisconsin breast cancer"
LABEL_EVERY = 15


def open_demo(context: Context) -> str:
    """Cell measurements and diagnoses by Wolberg, Street and Mangasarian, from scikit-learn.

    A few diagnoses are filled in, so that there is a model to look at straight away.
    """
    from sklearn.datasets import load_breast_cancer

    data = load_breast_cancer()
    text = io.StringIO()
    writer = csv.writer(text)
    writer.writerow([*data.feature_names, "label"])
    for row, (cells, target) in enumerate(zip(data.data.tolist(), data.target, strict=True)):
        writer.writerow([*cells, "" if row % LABEL_EVERY else data.target_names[target]])
    file = io.BytesIO(text.getvalue().encode())
    with copy_of([("breast_cancer.csv", file)]) as (name, path):
        source = LocalFile(context, name, path, ImportOptions())
        return open_session(
            source, ["benign", "malignant"], name=NAME, labels_column="label"
        ).session_id
