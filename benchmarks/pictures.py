"""What importing pictures costs a real server, beside a bare loop over the same network.

    python -m benchmarks.pictures speed [--pictures 192]
    python -m benchmarks.pictures memory [--cheap]

It needs the `torch` extra. The pictures are made-up JPEGs, since their content changes no cost.
`--cheap` runs only the network's first layer, on 28 × 28 pixels, which leaves all else as it
is and takes minutes instead of most of an hour.
"""

import argparse
import io
import json
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import psutil
import torch
from numpy.typing import NDArray
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from benchmarks.importing import fresh_server, usage
from sparseband import Client
from sparseband.features.picture_model import DEFAULT_NETWORK
from sparseband.features.pictures import PICTURES_PER_RUN
from sparseband.features.torch_networks import download
from sparseband.local import local_server

ROUNDS = 3


def write_pictures(folder: Path, count: int, size: tuple[int, int]) -> Path:
    folder.mkdir()
    random = np.random.default_rng(list(folder.name.encode()))
    for number in range(count):
        blots = Image.fromarray(random.integers(0, 256, (24, 32, 3), np.uint8))
        blots.resize(size).save(folder / f"{number}.jpg", quality=90)
    return folder


def bare_loop() -> Callable[[Path], float]:
    """A function that encodes a folder, and gives the seconds of CPU that it took."""
    prepare = AutoImageProcessor.from_pretrained(DEFAULT_NETWORK)
    network = AutoModel.from_pretrained(DEFAULT_NETWORK).eval()

    def encode(folder: Path) -> float:
        start, files = time.process_time(), sorted(folder.iterdir())
        for first in range(0, len(files), PICTURES_PER_RUN):
            some = files[first : first + PICTURES_PER_RUN]
            pictures = [Image.open(io.BytesIO(file.read_bytes())).convert("RGB") for file in some]
            with torch.inference_mode():
                network(**prepare(pictures, return_tensors="pt")).pooler_output.numpy()
        return time.process_time() - start

    return encode


def speed(scratch: Path, count: int) -> None:
    """Both sides have loaded the network. Ours is the whole import, from the upload on.

    The server's main process polls for jobs, so its share grows with the time that passes.
    """
    encode = bare_loop()
    with local_server() as server, Client(server.url) as client:
        main = psutil.Process(server.process.pid)

        def spent() -> NDArray[np.float64]:
            """By the whole server, and by the processes that run its jobs."""
            return usage(main)[0] - np.array([0, sum(main.cpu_times()[:2])])

        for turn in range(ROUNDS):
            folder = write_pictures(scratch / f"photos {turn}", count, (640, 480))
            encode(warm_up := write_pictures(scratch / f"few {turn}", 4, (640, 480)))
            bare = encode(folder)
            client.upload(warm_up)
            before, start = spent(), time.perf_counter()
            client.upload(folder)
            (whole, jobs), seconds = spent() - before, time.perf_counter() - start
            print(
                f"{count} pictures in {seconds:.0f} s. CPU of the bare loop {bare:.1f} s; of the"
                f" import {jobs:.1f} s ({bare / jobs:.2f} of its speed); of the whole server"
                f" {whole:.1f} s ({bare / whole:.2f})",
                flush=True,
            )


def cheap_network(folder: Path) -> str:
    shutil.copytree(download(DEFAULT_NETWORK, "preprocessor_config.json")[0], folder)
    small = {"size": {"shortest_edge": 32}, "crop_size": {"height": 28, "width": 28}}
    for name, changes in (("preprocessor_config", small), ("config", {"num_hidden_layers": 1})):
        file = folder / f"{name}.json"
        kept = {k: v for k, v in json.loads(file.read_text()).items() if not k.startswith("out_")}
        file.write_text(json.dumps(kept | changes))
    return str(folder)


def memory(scratch: Path, cheap: bool) -> None:
    network = cheap_network(scratch / "network") if cheap else DEFAULT_NETWORK
    for count in (1_500, 15_000):
        folder = write_pictures(scratch / str(count), count, (160, 120))
        megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        with fresh_server(picture_model=network) as (client, meter):
            cost = meter(partial(client.upload, folder))
        print(f"{count:,} pictures in {megabytes:.0f} MB: {cost}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["speed", "memory"])
    parser.add_argument("--pictures", type=int, default=192)
    parser.add_argument("--cheap", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.case == "speed":
            speed(Path(scratch), options.pictures)
        else:
            memory(Path(scratch), options.cheap)


if __name__ == "__main__":
    main()
