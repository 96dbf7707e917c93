"""The names in a cell of authors, however a tool has listed them."""

import re
from collections.abc import Mapping

from sparseband.tables.cells.answers import structure_in

_SURNAME = ("dropping-particle", "non-dropping-particle", "family")
_SURNAME_AND_INITIALS = re.compile(r"[^,]+ ([A-Z]\.?-?){1,3}")


def names_in(cell: str) -> list[str]:
    if isinstance(listed := structure_in(cell), list):
        return [name for name in map(name_of, listed) if name]
    names = re.split(";" if ";" in cell else " and ", cell)
    by_comma = cell.removesuffix(".").split(", ")
    if len(names) == 1 and all(map(_SURNAME_AND_INITIALS.fullmatch, by_comma)):
        names = cell.split(", ")
    return [name.strip() for name in names if name.strip()]


def name_of(person: object) -> str:
    """`Doe, Jane`, from a name as CSL-JSON divides it."""
    if not isinstance(person, Mapping):
        return str(person or "")
    surname = " ".join(str(person[part]) for part in _SURNAME if person.get(part))
    whole = surname or person.get("literal") or person.get("name")
    return ", ".join(map(str, filter(None, [whole, person.get("given"), person.get("suffix")])))
