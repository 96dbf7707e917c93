"""Which column holds which part of a reference, under the names that databases give them."""

import re
from collections.abc import Collection, Mapping, Sequence
from itertools import compress

from sparseband.tables.names import OWN_PREFIX, name_key
from sparseband.tables.schema import Column, Role

STUDY = OWN_PREFIX + "study"  # in an export, it differs between references that people have split
RECORD = OWN_PREFIX + "ris"  # the column that keeps every field of a reference, as RIS
READ_BY_THE_MODEL: frozenset[Role] = frozenset({"title", "abstract", "keywords"})

_NAMES: dict[Role, str] = {
    "title": r"((article|document|primary|item) )?title",
    "abstract": r"abstract( note)?|notes abstract",
    "keywords": r"((author|index) )?key ?words( plus)?|mesh terms|(manual|automatic) tags",
    "authors": r"authors?|author names",
    "year": r"((publication|published) )?year",
    "journal": r"journal( name|/book)?|(source|publication) title",
    "doi": r"(item )?doi",
}
_WEB_OF_SCIENCE: dict[str, Role] = {
    "ti": "title", "ab": "abstract", "de": "keywords", "id": "keywords", "au": "authors",
    "py": "year", "so": "journal", "di": "doi",
}  # fmt: skip
# Parts that no column has as its role, with Web of Science's tag for each.
_DETAILS = {
    "volume": (r"vol(ume|\.)?", "vl"),
    "issue": (r"issue( number)?|number", "is"),
    "pages": (r"pages|page range|pagination", ""),
    "first_page": (r"page start|(start|first|beginning) page", "bp"),
    "last_page": (r"page end|(end|last|ending) page", "ep"),
    "url": (r"urls?|link", ""),
    "notes": (r"notes?", ""),
    "type": (r"(document|item|reference|publication) type|type of reference", "dt"),
    "publisher": (r"publisher", "pu"),
    "issn": (r"issn", "sn"),
    "language": (r"language( of original document)?", "la"),
}
LOCATORS = frozenset({"volume", "issue", "pages", "first_page"})


def named_roles(names: Collection[str]) -> dict[str, Role]:
    """Keywords may fill several columns. Any other role goes to the first with a fitting name."""
    keys = _keys(names)
    if _is_web_of_science(keys):
        return {name: _WEB_OF_SCIENCE[key] for name, key in keys.items() if key in _WEB_OF_SCIENCE}
    roles: dict[str, Role] = {}
    for role, pattern in _NAMES.items():
        fitting = _fitting(pattern, keys)
        roles |= dict.fromkeys(fitting if role == "keywords" else fitting[:1], role)
    return roles


def named_parts(names: Collection[str]) -> dict[str, str]:
    """The part of a reference that each column holds: a role, or a detail such as the volume."""
    keys = _keys(names)
    by_tag = _is_web_of_science(keys)
    parts: dict[str, str] = {}
    for part, (pattern, tag) in _DETAILS.items():
        parts |= dict.fromkeys(_fitting(tag if by_tag else pattern, keys)[:1], part)
    return parts | named_roles(names)


def _fitting(pattern: str, keys: Mapping[str, str]) -> list[str]:
    return list(compress(keys, map(re.compile(pattern).fullmatch, keys.values())))


def parts_of(columns: Sequence[Column]) -> dict[str, str]:
    """As `named_parts`, for columns whose roles are settled."""
    named = named_parts([column.name for column in columns])
    details = {name: part for name, part in named.items() if part in _DETAILS}
    return details | {column.name: column.role for column in columns if column.role}


def can_be_merged(columns: Sequence[Column]) -> bool:
    """Whether these are references with enough to tell that two are one work."""
    return any(column.role in ("doi", "year") for column in columns)


def reference_roles(names: Collection[str]) -> dict[str, Role]:
    """The roles of these columns if they make a table of references, and otherwise none."""
    roles = named_roles(names)
    found = set(roles.values())
    is_cited = bool(found & {"abstract", "doi"}) or found >= {"authors", "journal"}
    return roles if RECORD in names or ("title" in found and is_cited) else {}


def is_from_a_database(names: Collection[str]) -> bool:
    """Whether the table is a bibliographic export, whose other columns only cite the work."""
    cited = {"authors", "journal", "doi"} & set(reference_roles(names).values())
    return RECORD in names or bool(cited)


def _keys(names: Collection[str]) -> dict[str, str]:
    return {name: name_key(name).replace("_", " ") for name in names}


def _is_web_of_science(keys: dict[str, str]) -> bool:
    return {"pt", "ti"} <= set(keys.values())
