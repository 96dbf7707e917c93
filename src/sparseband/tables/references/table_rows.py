"""A row of a database's table as RIS tags."""

import re
from collections import defaultdict
from collections.abc import Mapping

from sparseband.tables.cells.answers import structure_in
from sparseband.tables.names import is_own
from sparseband.tables.references.authors import names_in
from sparseband.tables.references.ris import COLUMN_TAGS, reference_type

_TAGS = {part: tags[0] for part, tags in COLUMN_TAGS.items()} | {
    "first_page": "SP", "last_page": "EP", "type": "M3", "publisher": "PB", "issn": "SN",
    "language": "LA",
}  # fmt: skip
_RANGE = re.compile(r"(\w+) ?[-–]+ ?(\w+)")


def items_in(cell: str) -> list[str]:
    """A frame that was saved as a table writes keywords and notes as a list."""
    listed = structure_in(cell)
    return list(map(str, listed)) if isinstance(listed, list) else [cell]


def tags_of(row: Mapping[str, str], parts: Mapping[str, str]) -> dict[str, list[str]]:
    """`parts` says which part each column holds. The other columns go under `U1`."""
    tags = defaultdict[str, list[str]](list)
    for name, cell in row.items():
        match parts.get(name):
            case "authors":
                tags["AU"] += names_in(cell)
            case "keywords":
                tags["KW"] += (part.strip() for item in items_in(cell) for part in item.split(";"))
            case "url":
                tags["UR"] += (part for item in items_in(cell) for part in item.split("; "))
            case "notes":
                tags["N1"] += items_in(cell)
            case "pages" if pages := _RANGE.fullmatch(cell):
                tags["SP"], tags["EP"] = [pages[1]], [pages[2]]
            case str(part):
                tags[_TAGS[part]].append(cell)
            case None if not is_own(name):
                tags["U1"].append(f"{name}: {cell}")
    return {"TY": [reference_type(" ".join(tags.get("M3", ())), "JOUR")], **tags}
