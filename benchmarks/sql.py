"""Whether a model's query gives the server's classes, and how fast, in SQLite and PostgreSQL.

    uv run python -m benchmarks.sql DATA

Each session learns from 200 rows drawn at random. Its query then scores the file's first rows, in
a database with default settings.
"""

import argparse
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory

import pandas as pd
import psycopg

from sparseband import Client
from sparseband.local import local_server
from tests.support.postgres import Cluster
from tests.support.sql import Database

CASES = {
    "adult": ("adult", {}),
    "adult, scorecard": ("adult", {"plain": True}),
    "banana, rbf": ("banana", {"strategy": "svm", "kernel": "rbf"}),
    "satimage": ("satimage", {}),
    "sms_spam, scorecard": ("sms_spam", {"plain": True}),
    "youtube_spam, scorecard": ("youtube_spam", {"plain": True}),
    "trec, scorecard": ("trec", {"plain": True}),
}


def measure(client: Client, databases: list[Database], frame: pd.DataFrame, settings: dict) -> str:
    rows = frame.drop(columns="label")
    session = client.create_session(client.upload(rows).id, sorted(set(frame.label)), **settings)
    session.label({str(n): label for n, label in frame.label.sample(200, random_state=0).items()})
    session.model()
    records = rows.astype(object).where(rows.notna(), None).to_dict("records")
    served = [each.label for each in session.predict(records)]
    types = {n: "float8" if kind.kind in "if" else "text" for n, kind in rows.dtypes.items()}
    figures = []
    for database in databases:
        with TemporaryDirectory() as folder:
            query = session.save_sql(Path(folder, "q.sql"), "rows", database.dialect).read_text()
        database.fill("rows", records, types)
        database.connection.execute("ANALYZE")
        start = time.perf_counter()
        found = [row["sparseband_prediction"] for row in database.run(query)]
        rate = len(found) / (time.perf_counter() - start)
        differ = sum(ours != theirs for ours, theirs in zip(found, served, strict=True))
        figures.append(
            f"{database.dialect} {differ} of {len(found):,} differ, {rate:,.0f} rows/s, "
            f"{len(query) / 1000:,.0f} KB"
        )
    return "; ".join(figures)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--rows", type=int, default=5000)
    parser.add_argument("--cases", nargs="+", default=CASES)
    options = parser.parse_args()
    with (
        local_server() as server,
        Client(server.url) as client,
        Cluster() as cluster,
        psycopg.connect(cluster.new_database(), autocommit=True) as postgres,
        closing(sqlite3.connect(":memory:")) as sqlite,
    ):
        databases = [Database("sqlite", sqlite), Database("postgresql", postgres)]
        for case in options.cases:
            name, settings = CASES[case]
            frame = pd.read_csv(options.data / f"{name}.csv", dtype={"label": str})
            frame = frame.drop(columns="id", errors="ignore").head(options.rows)
            print(f"{case}: {measure(client, databases, frame, settings)}", flush=True)


if __name__ == "__main__":
    main()
