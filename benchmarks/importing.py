"""What an import costs a real server on SQLite, from the start of the upload.

    uv run python -m benchmarks.importing [--cases long wide columns beside] [--scale 1]

Each file gets a fresh server. Memory is the peak sum of the resident sets of its processes.
Texts are 30 words drawn by Zipf's law from 30,000 made-up ones.
"""

import argparse
import json
import string
import tempfile
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np
import psutil
import pyarrow as pa
from numpy.lib.format import open_memmap
from openpyxl import Workbook
from pyarrow import csv, parquet
from sklearn.feature_extraction.text import TfidfVectorizer

from sparseband import Client, Session
from sparseband.local import local_server

CLASSES = ["no", "yes"]
ANSWERS = 200
VOCABULARY, WORDS_IN_A_TEXT, WIDTH = 30_000, 30, 384


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.gigabytes:.2f} GB"


Meter = Callable[[Callable[[], object]], Cost]


def make_texts(count: int) -> list[str]:
    random = np.random.default_rng(0)
    letters = list(string.ascii_lowercase)
    lengths = random.integers(2, 10, VOCABULARY)
    words = np.array(["".join(random.choice(letters, length)) for length in lengths], object)
    frequencies = 1 / np.arange(1, VOCABULARY + 1)
    drawn = random.choice(words, (count, WORDS_IN_A_TEXT), p=frequencies / frequencies.sum())
    return [" ".join(row) for row in drawn]


def write_texts(path: Path, texts: list[str]) -> Path:
    with path.open("w") as file:
        file.write("id,text\n")
        file.writelines(f"{number},{text}\n" for number, text in enumerate(texts))
    return path


def write_json(path: Path, texts: list[str]) -> Path:
    path.write_text(json.dumps([{"id": number, "text": text} for number, text in enumerate(texts)]))
    return path


def write_sheet(path: Path, texts: list[str]) -> Path:
    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in [("id", "text"), *enumerate(texts)]:
        sheet.append(row)
    book.save(path)
    return path


def write_vectors(path: Path, count: int) -> Path:
    matrix = open_memmap(path, "w+", np.float32, (count, WIDTH))
    np.random.default_rng(0).standard_normal(dtype=np.float32, out=matrix)
    matrix.flush()
    return path


def write_numbers(path: Path, rows: int, columns: int, *, untidy: bool = False) -> Path:
    """An untidy table also has ids, labels, 5% of gaps, and integers in a fifth of its columns."""
    random = np.random.default_rng(0)
    table = {}
    for column in range(columns):
        values = random.standard_normal(rows).round(4)
        if untidy and column % 5 == 0:
            values = (10_000 * values).astype(int)
        table[f"x{column}"] = pa.array(values, mask=random.random(rows) < 0.05 * untidy)
    if untidy:
        ids, labels = [f"sample-{row}" for row in range(rows)], random.choice(["no", "yes"], rows)
        table = {"id": ids, **table, "label": labels}
    (parquet.write_table if path.suffix == ".parquet" else csv.write_csv)(pa.table(table), path)
    return path


def write_columns(path: Path, texts: list[str], columns: int) -> Path:
    """Rows of 200 answers of 8 words, in so many columns."""
    answers = np.array([" ".join(text.split()[:8]) for text in texts], object)
    cells = answers.reshape(-1, columns, ANSWERS // columns)
    table = {f"q{n}": list(map(" ".join, cells[:, n])) for n in range(columns)}
    csv.write_csv(pa.table(table), path)
    return path


def usage(server: psutil.Process) -> tuple[float, int]:
    """CPU seconds so far and resident bytes now, of a process and its descendants."""
    cpu_seconds, resident = 0.0, 0
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            cpu_seconds += sum(process.cpu_times()[:4])
            resident += process.memory_info().rss
    return cpu_seconds, resident


@contextmanager
def fresh_server(**settings: str) -> Iterator[tuple[Client, Meter]]:
    with (
        local_server(**settings) as server,
        Client(server.url) as client,
        ThreadPoolExecutor(1) as thread,
    ):
        process = psutil.Process(server.process.pid)

        def meter(job: Callable[[], object]) -> Cost:
            start, (cpu_at_start, peak) = time.perf_counter(), usage(process)
            running = thread.submit(job)
            while not wait([running], timeout=0.1).done:
                peak = max(peak, usage(process)[1])
            running.result()
            return Cost(time.perf_counter() - start, usage(process)[0] - cpu_at_start, peak / 1e9)

        yield client, meter


def to_first_item(path: Path) -> Cost:
    with fresh_server() as (client, meter):
        return meter(lambda: client.create_session(client.upload(path).id, CLASSES).next().items[0])


def cpu_seconds(job: Callable[..., object], *arguments: object) -> float:
    start = time.process_time()
    job(*arguments)
    return time.process_time() - start


def vectorise(texts: list[str]) -> None:
    TfidfVectorizer(min_df=2).fit_transform(texts)
    TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), min_df=2).fit_transform(texts)


def long_files(folder: Path, scale: float) -> None:
    base_rows, largest = round(50_000 * scale), round(1_000_000 * scale)
    texts, table = make_texts(largest), folder / "texts.csv"
    base = to_first_item(write_texts(table, texts[:base_rows]))
    peer = cpu_seconds(vectorise, texts[:base_rows])
    print(f"{base_rows:,} texts: {base}")
    print(f"scikit-learn's vectorisers: {peer:.1f} s of CPU; ratio {base.cpu_seconds / peer:.2f}")
    print(f"{largest:,} texts: {to_first_item(write_texts(table, texts))}")
    vectors = write_vectors(folder / "vectors.npy", largest)
    print(f"{largest:,} vectors of {WIDTH}: {to_first_item(vectors)}")


def wide_files(folder: Path, scale: float) -> None:
    for name, rows, columns, untidy in (
        ("wide.csv", 5200, 5000, False),
        ("untidy.csv", 5200, 5000, True),
        ("untidy.parquet", 5200, 5000, True),
        ("longer.csv", 52_000, 500, False),
    ):
        path = write_numbers(folder / name, round(rows * scale), columns, untidy=untidy)
        with fresh_server() as (client, meter):
            cost = meter(partial(client.upload, path))
        peer = cpu_seconds(parquet.read_table if path.suffix == ".parquet" else csv.read_csv, path)
        print(
            f"{name}, {columns:,} columns, {path.stat().st_size / 1e6:.0f} MB: {cost}; "
            f"pyarrow: {peer:.1f} s of CPU; ratio {cost.cpu_seconds / peer:.1f}"
        )


def label_and_fit(session: Session, count: int) -> None:
    items = session.next(count).items
    session.label({item.id: CLASSES[number % 2] for number, item in enumerate(items)})
    session.model()


def text_columns(folder: Path, scale: float) -> None:
    texts, costs = make_texts(ANSWERS * round(2000 * scale)), {}
    for columns in (1, ANSWERS):
        path = write_columns(folder / "answers.csv", texts, columns)
        with fresh_server() as (client, meter):
            importing = meter(partial(client.upload, path))
            session = client.create_session(next(client.pools()).id, CLASSES)
            first, *later = (meter(partial(label_and_fit, session, 20)) for _ in range(6))
        costs[columns] = np.array([importing.cpu_seconds, first.cpu_seconds, 0])
        costs[columns][2] = median(cost.cpu_seconds for cost in later)
        print(
            f"{columns} text columns: import, first fit, refit {costs[columns].round(2)} s of CPU"
        )
    print(f"ratios: {(costs[ANSWERS] / costs[1]).round(1)}")


def small_beside_long(folder: Path, scale: float) -> None:
    texts = make_texts(round(500_000 * scale))
    small, long = (
        write_texts(folder / "small.csv", texts[:100]),
        write_texts(folder / "long.csv", texts),
    )
    wide, wide_parquet = (
        write_numbers(folder / name, round(2000 * scale), 5000)
        for name in ("wide.csv", "wide.parquet")
    )
    whole = write_json(folder / "long.json", texts)
    sheet = write_sheet(folder / "long.xlsx", texts[: len(texts) // 5])
    with fresh_server() as (client, _), ThreadPoolExecutor(1) as thread:

        def small_import() -> float:
            time.sleep(0.5)
            start = time.perf_counter()
            client.upload(small)
            return time.perf_counter() - start

        def delete_the_others() -> None:
            for pool in list(client.pools()):
                if pool.rows > 100:
                    client.delete_pool(pool.id)
            time.sleep(10 * scale)  # their rows go in the background

        growing = client.upload(small)
        alone = median(small_import() for _ in range(9))
        print(f"100 rows alone: {alone:.2f} s")
        for name, job in {
            "an import of texts": partial(client.upload, long),
            "an import of 5,000 columns": partial(client.upload, wide),
            "the same as Parquet": partial(client.upload, wide_parquet),
            "an import of JSON": partial(client.upload, whole),
            "an import of Excel": partial(client.upload, sheet),
            "adding the texts": partial(client.add_rows, growing.id, long),
            "deleting them all": delete_the_others,
        }.items():
            running, ratios = thread.submit(job), []
            while not ratios or not running.done():
                ratios.append(small_import() / alone)
            running.result()
            print(
                f"beside {name}: {median(ratios):.1f} times as long at the median of "
                f"{len(ratios)}, and {max(ratios):.1f} at worst"
            )


CASES = {
    "long": long_files,
    "wide": wide_files,
    "columns": text_columns,
    "beside": small_beside_long,
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--cases", nargs="+", choices=CASES, default=list(CASES))
    parser.add_argument("--scale", type=float, default=1, help="multiplies every number of rows")
    options = parser.parse_args()
    for case in options.cases:
        with tempfile.TemporaryDirectory() as folder:
            CASES[case](Path(folder), options.scale)


if __name__ == "__main__":
    main()
