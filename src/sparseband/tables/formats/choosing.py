"""Which reader a file needs: by the `format` option, its first bytes, its name, then its text."""

import re
from pathlib import Path, PurePath

from sparseband.errors import InputError
from sparseband.tables.formats import archives, delimited, json, matrices
from sparseband.tables.formats.header import IsName
from sparseband.tables.formats.lines import TextFile, open_text
from sparseband.tables.formats.source import EMPTY, Notes, Source
from sparseband.tables.schema import FileFormat, ReadOptions

_SUFFIXES: dict[FileFormat, tuple[str, ...]] = {
    "csv": (".csv", ".tsv", ".tab", ".psv"),
    "excel": (".xlsx", ".xlsm"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
    "parquet": (".parquet", ".pq"),
    "npy": (".npy",),
    "npz": (".npz",),
    "svmlight": (".svm", ".svmlight", ".libsvm"),
}
_BY_SUFFIX = {suffix: format for format, suffixes in _SUFFIXES.items() for suffix in suffixes}
_FOREIGN: dict[bytes | tuple[bytes, ...], str] = {
    b"\xd0\xcf\x11\xe0": "an old .xls workbook, or one with a password. Save it as .xlsx or CSV",
    b"%PDF-": "a PDF document. Give a table, or a text with a row on each line",
    (b"\x89PNG", b"\xff\xd8\xff"): "an image. Give a table, or a text with a row on each line",
    (b"\x80\x02", b"\x80\x03", b"\x80\x04", b"\x80\x05"): (
        "a pickle, which could run code and is never read. Save it as Parquet or .npy"
    ),
}
_SVMLIGHT = re.compile(r"(\s*#.*\n)*\s*[-+]?[\d.]+([ \t]+(qid|\d+):[-+.\deE]+)+\s*(#.*)?$", re.M)
_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\[{"\]])')


def is_compressed(path: Path) -> bool:
    opening = _opening(path)
    return opening.startswith((archives.GZIP, archives.ZIP)) and _binary_format(path) is None


def open_source(
    path: Path, name: str, options: ReadOptions, is_name: IsName, width: int | None
) -> Source:
    """`width` is that of the vectors that a model expects, if one does."""
    notes = Notes()
    format = options.format or _binary_format(path) or _BY_SUFFIX.get(PurePath(name).suffix.lower())
    match format:
        case "npy":
            return matrices.read_npy(path)
        case "npz":
            return matrices.read_npz(path)
        case "parquet":
            from sparseband.tables.formats.parquet import read_parquet  # slow to import

            return read_parquet(path)
        case "excel":
            from sparseband.tables.formats.excel import read_excel  # slow to import

            return read_excel(path, options, is_name, notes)
    text = open_text(path, options.encoding, notes)
    match options.format or _text_format(text, format, options, is_name):
        case "json":
            return json.read_json(text, notes)
        case "jsonl":
            return json.read_json_lines(text, notes)
        case "svmlight":
            return matrices.read_svmlight(text, options.first_index, width, notes)
        case "text":
            return delimited.read_plain_text(text, options, is_name, notes)
        case _:
            return delimited.read_delimited(text, options, is_name, notes)


def _opening(path: Path) -> bytes:
    with path.open("rb") as file:
        opening = file.read(8)
    if not opening:
        raise InputError(EMPTY)
    return opening


def _binary_format(path: Path) -> FileFormat | None:
    opening = _opening(path)
    for signature, what in _FOREIGN.items():
        if opening.startswith(signature):
            raise InputError(f"The file is {what}.")
    if opening.startswith(b"\x93NUMPY"):
        return "npy"
    if opening.startswith(b"PAR1\x15"):
        return "parquet"
    members = archives.zip_members(path) if opening.startswith(archives.ZIP) else []
    if "mimetype" in members:
        raise InputError("The file is an OpenDocument file. Save it as .xlsx or CSV.")
    if "[Content_Types].xml" in members:
        return "excel"
    return "npz" if "format.npy" in members else None


def _text_format(
    text: TextFile, by_name: FileFormat | None, options: ReadOptions, is_name: IsName
) -> FileFormat:
    if by_name in ("csv", "svmlight"):
        return by_name
    opening = text.read(2**20)
    if len(opening) < 2**20 and not opening.strip():
        raise InputError(EMPTY)
    if by_name or _JSON.match(opening):
        is_list_of_objects = re.match(r"\s*\[\s*\{", opening)
        by_line = json.has_a_value_a_line(opening) or (
            by_name == "jsonl" and not is_list_of_objects
        )
        return "jsonl" if by_line else "json"
    if _SVMLIGHT.match(opening):
        return "svmlight"
    return "csv" if delimited.looks_delimited(text, options, is_name) else "text"
