"""Files that are left out, each with the reason."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from sparseband.errors import InputError
from sparseband.tables.names import listed

_MOST_NAMED = 20


class UnreadableError(InputError):
    """One file is of no use. The message is a clause that says why, the same for all such files."""


@contextmanager
def unreadable(reason: str) -> Iterator[None]:
    """Libraries report a damaged file with errors of every type."""
    try:
        yield
    except (UnreadableError, MemoryError):
        raise
    except Exception as error:
        raise UnreadableError(reason) from error


def left_out(faults: Mapping[str, str]) -> list[str]:
    """A warning for each reason. `faults` has the reasons by path."""
    paths = defaultdict(list)
    for path, reason in faults.items():
        paths[reason].append(path if len(path) <= 60 else f"…{path[-59:]}")
    return [
        f"Left out {len(named):,} {'file' if len(named) == 1 else 'files'} ({reason}):"
        f" {listed(named, _MOST_NAMED)}."
        for reason, named in paths.items()
    ]
