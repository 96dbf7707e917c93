"""What novelty adds to the processor time of scoring a batch.

    uv run python -m benchmarks.novelty DATA

Each model scores 20,000 rows with its novelty and without, by `sparseband predict`'s own steps from
one CSV file to another, and then in memory alone. Each figure is from the best of three runs.
"""

import argparse
import time
from collections.abc import Callable
from copy import copy
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd

from sparseband import Client, Model, load_model
from sparseband.model.predictions import Predictor
from sparseband.tables.batch import concatenate
from sparseband.tables.reading import open_table
from sparseband.tables.writing import write_table

SETS = ("sms_spam", "banking_teams", "ag_news", "review_kitchenham", "adult", "optdigits")
ROWS, POOL_ROWS, LABELS = 20_000, 4500, 300


def trained(client: Client, rows: pd.DataFrame, folder: Path) -> Model:
    pool = rows.sample(min(POOL_ROWS, len(rows)), random_state=0).reset_index(drop=True)
    labels = pool.pop("label").astype(str)
    session = client.create_session(client.upload(pool).id, sorted(set(labels)))
    session.label({str(number): labels[number] for number in range(LABELS)})
    return load_model(session.save_model(folder / "model.sparseband"))


def score_file(model: Model, file: Path) -> None:
    table, predictor = open_table(file, expected=model.featurizer.columns), Predictor(model)
    columns = [*table.columns, *predictor.columns]
    list(write_table("csv", columns, map(predictor.extend, table.batches())))


def added(task: Callable[[Model], object], model: Model) -> str:
    bare, seconds = copy(model), np.empty((3, 2))
    bare.detector = None
    for run, side in np.ndindex(seconds.shape):
        started = time.process_time()
        task((bare, model)[side])
        seconds[run, side] = time.process_time() - started
    without, with_it = seconds.min(axis=0)
    return f"{with_it / without - 1:+.0%} of {without:.2f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    data = parser.parse_args().data
    sets = {
        name: pd.read_csv(data / f"{name}.csv").drop(columns="id", errors="ignore") for name in SETS
    }
    vectors = np.random.default_rng(0).normal(size=(POOL_ROWS, 128)).round(4)
    sets["128-wide vectors"] = pd.DataFrame({"v": vectors.tolist(), "label": vectors[:, 0] > 0})
    with TemporaryDirectory() as name, Client.embedded(None) as client:
        file = Path(name, "rows.csv")
        for title, rows in sets.items():
            model = trained(client, rows, Path(name))
            rows.sample(ROWS, replace=True, random_state=1).to_csv(file, index=False)
            batch = concatenate([*open_table(file, expected=model.featurizer.columns).batches()])
            from_file = added(partial(score_file, file=file), model)
            in_memory = added(lambda each, batch=batch: Predictor(each).cells(batch), model)
            print(f"{title:20} file to file {from_file}; in memory {in_memory}", flush=True)


if __name__ == "__main__":
    main()
