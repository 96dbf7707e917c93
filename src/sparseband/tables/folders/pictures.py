"""From a picture's bytes to what a person sees in it: upright, opaque, and in 8-bit RGB."""

import io
import warnings

import numpy as np
from PIL import Image, ImageOps

from sparseband.tables.folders.faults import UnreadableError, unreadable
from sparseband.tables.limits import PIXELS

# Networks and people are shown the same picture, so this is part of the stored format.
LONGEST_SIDE = 800
_FORMATS = ("JPEG", "PNG", "WEBP", "GIF", "TIFF", "BMP")
_DAMAGED = "damaged, or not JPEG, PNG, WebP, GIF, TIFF or BMP"
_TOO_LARGE = f"past the limit of {PIXELS:,} pixels"


def open_picture(content: bytes) -> Image.Image:
    """It reads only the header, and so is quick whatever size that claims."""
    if content[4:12] in (b"ftypheic", b"ftypheix", b"ftypmif1"):
        raise UnreadableError("HEIC is not read; convert it to JPEG")
    with unreadable(_DAMAGED), warnings.catch_warnings(action="ignore"):
        try:
            picture = Image.open(io.BytesIO(content), formats=_FORMATS)
        except Image.DecompressionBombError:
            raise UnreadableError(_TOO_LARGE) from None
    if picture.width * picture.height > PIXELS:
        raise UnreadableError(_TOO_LARGE)
    return picture


def decode_picture(content: bytes) -> Image.Image:
    """The first frame, no larger than `LONGEST_SIDE`, with none of the file's metadata."""
    picture = open_picture(content)
    with unreadable(_DAMAGED), warnings.catch_warnings(action="ignore"):
        shrink = min(1, LONGEST_SIDE / max(picture.size))
        width, height = (max(1, round(shrink * side)) for side in picture.size)
        picture.draft(None, (width, height))  # a JPEG is then decoded at a fraction of its size
        ImageOps.exif_transpose(picture, in_place=True)
        picture = _in_eight_bits(picture)
        picture = picture.convert("RGBA" if picture.has_transparency_data else "RGB")
        picture.thumbnail((LONGEST_SIDE, LONGEST_SIDE))
        opaque = Image.new("RGB", picture.size, "white")
        opaque.paste(picture, mask=picture if picture.mode == "RGBA" else None)
    return opaque


def as_jpeg(picture: Image.Image) -> bytes:
    content = io.BytesIO()
    picture.save(content, "JPEG", quality=85)
    return content.getvalue()


def _in_eight_bits(picture: Image.Image) -> Image.Image:
    """Pillow would clip deep greys to white. Instruments often fill only 12 of their 16 bits."""
    if picture.mode[0] not in "IF":
        return picture
    values = np.nan_to_num(np.asarray(picture, np.float32), posinf=0, neginf=0)
    values -= min(0, values.min())
    white = next((top for top in (1, 255, 4095, 65535) if values.max() <= top), values.max())
    return Image.fromarray(np.rint(values * (255 / white)).astype(np.uint8))
