"""Requests' JSON. Parsed, it can take fifty times its size, so its values are counted first."""

import json
from collections.abc import Sequence
from typing import Any, TypeVar

from pydantic import BaseModel, ValidationError

from sparseband.errors import InputError

Body = TypeVar("Body", bound=BaseModel)

MOST_FAULTS_NAMED = 5
_PIECE_BYTES = 2**20


def excess_of(content: bytes, most_values: int, most_containers: int) -> str | None:
    """What it has too many of, if anything, by the commas and brackets outside its strings."""
    if len(content) <= min(most_values, most_containers):
        return None
    unescaped = content.replace(b"\\\\", b"").replace(b'\\"', b"")
    commas, containers, in_string = 0, 0, False
    for start in range(0, len(unescaped), _PIECE_BYTES):
        parts = unescaped[start : start + _PIECE_BYTES].split(b'"')
        outside = b"".join(parts[in_string::2])
        in_string ^= len(parts) % 2 == 0
        commas += outside.count(b",")
        containers += outside.count(b"{") + outside.count(b"[")
        if commas >= most_values:
            return f"more than {most_values:,} values"
        if containers > most_containers:
            return f"more than {most_containers:,} objects and lists"
    return None


def parse(model: type[Body], content: bytes) -> Body:
    try:
        return model.model_validate(json.loads(content))
    except ValidationError as error:
        raise InputError(describe_faults(error.errors(include_input=False))) from None
    except (ValueError, RecursionError) as error:
        raise InputError(f"The body is not JSON: {error}.") from None


def describe_faults(faults: Sequence[Any], skipped: int = 0) -> str:
    """Pydantic's errors in words. `skipped` leading parts of each place go unsaid."""
    return " ".join(
        f"{'.'.join(map(str, fault['loc'][skipped:] or fault['loc']))[:200]}: {fault['msg']}."
        for fault in faults[:MOST_FAULTS_NAMED]
    )
