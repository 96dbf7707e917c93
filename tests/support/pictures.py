"""Folders of pictures that coarse pixels can tell apart: even ones are cold, odd ones warm."""

import base64
import io
import zipfile

import numpy as np
from PIL import Image

TONES = ["cold", "warm"]


def picture(number):
    tint = (160, 60, 20) if number % 2 else (20, 60, 160)
    noise = np.random.default_rng(number).integers(0, 90, (24, 32, 3))
    return Image.fromarray((noise + tint).astype(np.uint8))


def saved(image, format="PNG", **options):
    content = io.BytesIO()
    image.save(content, format, **options)
    return content.getvalue()


def photos(count, first=0):
    """The files' contents by their paths, such as warm/7.png."""
    return {f"{TONES[n % 2]}/{n}.png": saved(picture(n)) for n in range(first, first + count)}


def tone_of(path):
    return TONES[int(path.rpartition("/")[2].partition(".")[0]) % 2]


def data_uri(content):
    return f"data:image/png;base64,{base64.b64encode(content).decode()}"


def write_folder(folder, files):
    for path, content in files.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_bytes(content.encode() if isinstance(content, str) else content)
    return folder


def zipped(files):
    content = io.BytesIO()
    with zipfile.ZipFile(content, "w", zipfile.ZIP_DEFLATED) as archive:
        for path, member in files.items():
            archive.writestr(path, member)
    return content.getvalue()
