"""CSL-JSON, which Zotero, Mendeley and Crossref write."""

from collections.abc import Iterable, Mapping
from typing import Any

from sparseband.tables.cells.values import as_text
from sparseband.tables.names import is_answer_name, is_own
from sparseband.tables.references.authors import name_of
from sparseband.tables.references.markup import from_html
from sparseband.tables.references.ris import as_lines, as_row, reference_type, to_ris

_TO_RIS = {
    "id": "ID", "title": "TI", "abstract": "AB", "keyword": "KW", "author": "AU", "editor": "A2",
    "issued": "DA", "container-title": "T2", "container-title-short": "J2", "volume": "VL",
    "issue": "IS", "page": "SP", "DOI": "DO", "URL": "UR", "note": "N1", "publisher": "PB",
    "publisher-place": "CY", "ISSN": "SN", "ISBN": "SN", "language": "LA", "type": "M3",
}  # fmt: skip


def is_csl(items: Iterable[Any]) -> bool:
    return any(
        isinstance(item, dict)
        and {"type", "title"} <= item.keys()
        and (_has(item.get("issued"), "date-parts") or _has(item.get("author"), "family"))
        for item in items
    )


def csl_row(item: Any) -> Any:
    """Its id and any labels stay columns, as in other JSON."""
    if not isinstance(item, dict):
        return item
    labels = {key: value for key, value in item.items() if is_answer_name(key) or is_own(key)}
    fields = {key: _values(key, value) for key, value in item.items() if key not in labels}
    tags = to_ris(fields, _TO_RIS)
    tags["TY"] = [reference_type(str(item.get("type")), "GEN")]
    tags["PY"] = [date[:4] for date in tags["DA"] if date[:4].isdigit()]
    return ({"id": item["id"]} if "id" in item else {}) | as_row(tags, as_lines(tags)) | labels


def _has(value: object, key: str) -> bool:
    first = value[0] if isinstance(value, list) and value else value
    return isinstance(first, dict) and key in first


def _values(key: str, value: Any) -> list[str]:
    if key == "keyword" and isinstance(value, str):
        value = value.split(";" if ";" in value else ",")
    texts = [_text(each) for each in (value if isinstance(value, list) else [value])]
    return list(map(from_html if key in ("title", "abstract") else str.strip, texts))


def _text(value: object) -> str:
    match value:
        case {"date-parts": [[*parts], *_]}:
            return "/".join(str(part).zfill(2) for part in parts if part)
        case {"raw": str(date)}:
            return date
        case Mapping() if name := name_of(value):
            return name
    return as_text(value) or ""
