"""However a picture was saved, it is seen the same."""

import struct
import zlib

import numpy as np
import pytest
from PIL import Image

from sparseband.tables.folders.faults import UnreadableError
from sparseband.tables.folders.pictures import LONGEST_SIDE, as_jpeg, decode_picture, open_picture
from tests.support.pictures import saved

RAMP = np.add.outer(np.arange(0, 96, 4), np.arange(0, 160, 5)).astype(np.uint8)
COLOURS = Image.fromarray(np.dstack([RAMP, RAMP[::-1], 255 - RAMP]))
GREYS = Image.fromarray(RAMP)
ORIENTATION, CAMERA = 0x0112, 0x0110


def distance(content, wanted):
    return np.abs(np.asarray(decode_picture(content), float) - wanted.convert("RGB")).mean()


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP"])
def test_formats(format):
    assert distance(saved(COLOURS, format), COLOURS) < 5


@pytest.mark.parametrize("format", ["JPEG", "PNG", "WEBP", "TIFF"])
def test_a_picture_is_turned_upright_and_loses_its_metadata(format):
    exif = Image.Exif()
    exif[ORIENTATION], exif[CAMERA] = 6, "Secret camera"
    content = saved(COLOURS.rotate(90, expand=True), format, exif=exif, comment="Secret place")
    assert distance(content, COLOURS) < 5
    assert b"Secret" in content
    assert b"Secret" not in as_jpeg(decode_picture(content))


@pytest.mark.parametrize(
    ("image", "format", "wanted"),
    [
        (COLOURS.convert("CMYK"), "JPEG", COLOURS),
        (COLOURS.convert("CMYK"), "TIFF", COLOURS),
        (GREYS, "JPEG", GREYS),
        (Image.fromarray(RAMP.astype(np.uint16) * 257), "PNG", GREYS),
        (Image.fromarray(RAMP.astype(np.uint16) * 16), "TIFF", GREYS),
        (Image.fromarray(RAMP / np.float32(255)), "TIFF", GREYS),
    ],
)
def test_colour_modes(image, format, wanted):
    assert distance(saved(image, format), wanted) < 5


def test_what_is_transparent_is_white():
    white, black = Image.new("RGB", (4, 4), "white"), Image.new("P", (4, 4))
    assert distance(saved(Image.new("RGBA", (4, 4))), white) == 0
    assert distance(saved(Image.new("LA", (4, 4))), white) == 0
    assert distance(saved(black, "GIF", transparency=0), white) == 0


def test_a_large_picture_shrinks():
    content = saved(COLOURS.resize((2000, 1500)), "JPEG")
    assert decode_picture(content).size == (LONGEST_SIDE, 600)


@pytest.mark.parametrize("side", [9_000, 100_000])
def test_too_many_pixels_are_refused_by_the_header(side):
    content = bytearray(saved(GREYS))
    content[16:24] = struct.pack(">II", side, side)
    content[29:33] = struct.pack(">I", zlib.crc32(content[12:29]))
    with pytest.raises(UnreadableError, match="limit of 80,000,000 pixels"):
        open_picture(bytes(content))


def test_other_formats_are_never_opened():
    with pytest.raises(UnreadableError, match="not JPEG"):
        open_picture(saved(COLOURS, "EPS"))
    with pytest.raises(UnreadableError, match="HEIC"):
        open_picture(b"\0\0\0\x18ftypheic" + bytes(20))
