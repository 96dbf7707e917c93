"""From the start of an upload to the first item on offer, through a real server on SQLite.

    uv run python -m benchmarks.importing [--largest 1000000]

Each file gets a fresh server. Memory is the peak sum of the resident sets of its processes.
Texts are 30 words drawn by Zipf's law from 30,000 made-up ones.
"""

import argparse
import string
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np
import psutil
from numpy.lib.format import open_memmap
from sklearn.feature_extraction.text import TfidfVectorizer

from sparseband import Client
from sparseband.local import local_server

BASE_ROWS = 50_000
VOCABULARY, WORDS_IN_A_TEXT, WIDTH = 30_000, 30, 384


class Cost(NamedTuple):
    seconds: float
    cpu_seconds: float
    gigabytes: float

    def __str__(self) -> str:
        return f"{self.seconds:.1f} s, {self.cpu_seconds:.1f} s of CPU, {self.gigabytes:.2f} GB"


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


def write_vectors(path: Path, count: int) -> Path:
    matrix = open_memmap(path, "w+", np.float32, (count, WIDTH))
    np.random.default_rng(0).standard_normal(dtype=np.float32, out=matrix)
    matrix.flush()
    return path


def seconds_to_first_item(url: str, path: Path) -> float:
    start = time.perf_counter()
    with Client(url) as client:
        session = client.create_session(client.upload(path).id, ["no", "yes"])
        assert session.next(annotator="benchmark").items
    return time.perf_counter() - start


def usage(server: psutil.Process) -> tuple[float, int]:
    """CPU seconds so far and resident bytes now, of a process and its descendants."""
    cpu_seconds, resident = 0.0, 0
    for process in [server, *server.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            cpu_seconds += sum(process.cpu_times()[:4])
            resident += process.memory_info().rss
    return cpu_seconds, resident


def measure(path: Path) -> Cost:
    with local_server() as server, ThreadPoolExecutor(1) as thread:
        process = psutil.Process(server.process.pid)
        cpu_at_start, peak = usage(process)
        importing = thread.submit(seconds_to_first_item, server.url, path)
        while not importing.done():
            peak = max(peak, usage(process)[1])
            time.sleep(0.1)
        return Cost(importing.result(), usage(process)[0] - cpu_at_start, peak / 1e9)


def vectoriser_seconds(texts: list[str]) -> float:
    start = time.perf_counter()
    TfidfVectorizer(min_df=2).fit_transform(texts)
    TfidfVectorizer(analyzer="char_wb", ngram_range=(3, 4), min_df=2).fit_transform(texts)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--largest", type=int, default=1_000_000, help="rows in the largest files")
    largest = parser.parse_args().largest
    texts = make_texts(max(largest, 10 * BASE_ROWS))
    with tempfile.TemporaryDirectory() as folder:
        table = Path(folder, "texts.csv")
        base = measure(write_texts(table, texts[:BASE_ROWS]))
        peer = vectoriser_seconds(texts[:BASE_ROWS])
        print(f"{BASE_ROWS:,} texts: {base}")
        print(f"scikit-learn's vectorisers: {peer:.1f} s; ratio {base.seconds / peer:.2f}")
        tenfold = measure(write_texts(table, texts[: 10 * BASE_ROWS]))
        print(f"{10 * BASE_ROWS:,} texts: {tenfold}; {tenfold.seconds / base.seconds:.1f} times")
        print(f"{largest:,} texts: {measure(write_texts(table, texts[:largest]))}")
        vectors = write_vectors(Path(folder, "vectors.npy"), largest)
        print(f"{largest:,} vectors of {WIDTH}: {measure(vectors)}")


if __name__ == "__main__":
    main()
