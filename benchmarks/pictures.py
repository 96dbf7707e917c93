"""What importing pictures costs a real server, beside a bare loop over the same network.

    python -m benchmarks.pictures speed [--pictures 192]
    python -m benchmarks.pictures memory [--small-input]

It needs the `torch` extra. The pictures are made-up JPEGs, since their content changes no cost.
`--small-input` feeds the network 28 × 28 pixels in place of 224 × 224, which leaves all else as it
is and takes minutes instead of most of an hour.
"""

import argparse
import io
import json
import os
import shutil
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from PIL import Image
from transformers import AutoImageProcessor, AutoModel

from benchmarks.importing import fresh_server
from sparseband.features.picture_model import DEFAULT_NETWORK
from sparseband.features.pictures import PICTURES_PER_RUN
from sparseband.features.torch_networks import download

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
    """Both sides have loaded the network. Ours is the whole import, from the upload on."""
    encode = bare_loop()
    with fresh_server() as (client, meter):
        for turn in range(ROUNDS):
            folder = write_pictures(scratch / f"photos {turn}", count, (640, 480))
            encode(warm_up := write_pictures(scratch / f"few {turn}", 4, (640, 480)))
            bare = encode(folder)
            client.upload(warm_up)
            ours = meter(partial(client.upload, folder)).cpu_seconds
            print(
                f"{count} pictures: {ours:.1f} s of CPU, and {bare:.1f} s in the bare loop;"
                f" {bare / ours:.2f} of its speed",
                flush=True,
            )


def memory(scratch: Path, small_input: bool) -> None:
    if small_input:
        snapshot, _ = download(DEFAULT_NETWORK, "preprocessor_config.json")
        settings = shutil.copytree(snapshot, scratch / "network") / "preprocessor_config.json"
        small = {"size": {"shortest_edge": 32}, "crop_size": {"height": 28, "width": 28}}
        settings.write_text(json.dumps(json.loads(settings.read_text()) | small))
        os.environ["SPARSEBAND_PICTURE_MODEL"] = str(settings.parent)
    for count in (1_500, 15_000):
        folder = write_pictures(scratch / str(count), count, (320, 240))
        megabytes = sum(file.stat().st_size for file in folder.iterdir()) / 1e6
        with fresh_server() as (client, meter):
            cost = meter(partial(client.upload, folder))
        print(f"{count:,} pictures in {megabytes:.0f} MB: {cost}", flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("case", choices=["speed", "memory"])
    parser.add_argument("--pictures", type=int, default=192)
    parser.add_argument("--small-input", action="store_true")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        if options.case == "speed":
            speed(Path(scratch), options.pictures)
        else:
            memory(Path(scratch), options.small_input)


if __name__ == "__main__":
    main()
