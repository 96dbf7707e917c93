"""Requests' JSON. Parsed, it can take fifty times its size, so its values are counted first."""

import io
import json
from collections.abc import Sequence
from typing import Any, TypeVar

import ijson
from pydantic import BaseModel, ValidationError

from sparseband.errors import InputError

Body = TypeVar("Body", bound=BaseModel)

MOST_FAULTS_NAMED = 5
_NO_VALUES = {"map_key", "end_map", "end_array"}
_CONTAINERS = {"start_map", "start_array"}


def excess_of(content: bytes, most_values: int, most_containers: int) -> str | None:
    """What it has too many of, if anything. Objects and lists count as values too."""
    opened = content.count(b"{") + content.count(b"[")
    if opened <= most_containers and opened + content.count(b",") < most_values:
        return None  # even if none of those stands in a string
    values = containers = 0
    # Python's parser reads NaN, Infinity and lone surrogates, at which this one would stop.
    finite = content.replace(b"NaN", b"0").replace(b"Infinity", b"0").replace(b"\\u", b"\\n")
    try:
        for event, _ in ijson.basic_parse(io.BytesIO(finite.removeprefix(b"\xef\xbb\xbf"))):
            values += event not in _NO_VALUES
            containers += event in _CONTAINERS
            if values > most_values:
                return f"more than {most_values:,} values"
            if containers > most_containers:
                return f"more than {most_containers:,} objects and lists"
    except (ijson.JSONError, ValueError):
        raise InputError("The body is not JSON in UTF-8.") from None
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
