"""Dense vectors as base64. As decimals, they take longer to read than the rest of an offer."""

import re
from binascii import a2b_base64, b2a_base64
from typing import Any

import numpy as np
from numpy.typing import NDArray

PACKED_VECTORS = "vectors=base64"  # in the `Prefer` header
_PREFERENCE = re.compile(r'(^|,)\s*vectors\s*=\s*("?)base64\2\s*($|[,;])', re.IGNORECASE)


def prefers_packed(header: str | None) -> bool:
    return bool(header and _PREFERENCE.search(header))


def pack_vectors(rows: NDArray[Any]) -> list[dict[str, str]]:
    rows = rows.astype("<f4", copy=False)
    return [{"float32": b2a_base64(row.tobytes(), newline=False).decode()} for row in rows]


def unpack_vectors(data: dict[str, Any]) -> None:
    """Turn an item's packed vectors into the lists that it would otherwise have come with."""
    for name, cell in data.items():
        if isinstance(cell, dict) and "float32" in cell:
            data[name] = np.frombuffer(a2b_base64(cell["float32"]), "<f4").tolist()
