"""Which reader a file needs: by the `format` option, its first bytes, its name, then its text."""

import re
from collections.abc import Callable
from pathlib import Path, PurePath
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from sparseband.errors import InputError, NoRowsError
from sparseband.tables.formats import bibtex, delimited, json, matrices, tagged
from sparseband.tables.formats.header import IsName
from sparseband.tables.formats.source import EMPTY, Notes, Source, unreadable_as
from sparseband.tables.formats.text_file import TextFile, open_text
from sparseband.tables.formats.unsupported import refuse_foreign_bytes, refuse_foreign_text
from sparseband.tables.limits import TEXT_EXPANSION_FLOOR_BYTES, check_expansion
from sparseband.tables.schema import FileFormat, ReadOptions

GZIP, _ZIP = b"\x1f\x8b", b"PK\x03\x04"
_SUFFIXES: dict[FileFormat, tuple[str, ...]] = {
    "csv": (".csv", ".tsv", ".tab", ".psv"),
    "excel": (".xlsx", ".xlsm"),
    "json": (".json",),
    "jsonl": (".jsonl", ".ndjson"),
    "parquet": (".parquet", ".pq"),
    "npy": (".npy",),
    "npz": (".npz",),
    "svmlight": (".svm", ".svmlight", ".libsvm"),
    "ris": (".ris",),
    "nbib": (".nbib",),
    "bibtex": (".bib", ".bibtex"),
}
_BY_SUFFIX = {suffix: format for format, suffixes in _SUFFIXES.items() for suffix in suffixes}
# These are known by their text, since databases name them .txt, .csv or anything else.
_BY_FIRST_LINES: dict[FileFormat, str] = {
    "ris": r"^\ufeff? *TY\s{1,2}[-–].*\n\s*[A-Z][A-Z0-9]\s{1,2}[-–]",
    "nbib": r"\A\s*PMID ?[-–—] *\d",
    "wos": r"\A(FN .*\nVR |PT [A-Z]\n[A-Z]{2} |PT\t(?=.*\bTI\b)([A-Z][A-Z0-9]\t?)+$)",
    "bibtex": r"^ *@ *[a-zA-Z-]+ *[{(][^\n=]*,\s*[\w-]+ *= *[{\"\w]",
    "fasttext": r"\A\s*__label__\S+\s",
}
_WITHOUT_OPTIONS: dict[FileFormat, Callable[[TextFile, Notes], Source]] = {
    "json": json.read_json,
    "jsonl": json.read_json_lines,
    "fasttext": delimited.read_fasttext,
    "ris": tagged.read_ris,
    "nbib": tagged.read_nbib,
    "wos": tagged.read_wos,
    "bibtex": bibtex.read_bibtex,
}
_SVMLIGHT = re.compile(r"(\s*#.*\n)*\s*[-+]?[\d.]+([ \t]+(qid|\d+):[-+.\deE]+)+\s*(#.*)?$", re.M)
_NO_ROWS = re.compile(r"\s*+(\[\s*+\]\s*+)?")
_JSON = re.compile(r'\s*(\{\s*"|\[\s*[\[{"\]])')


def is_compressed(path: Path) -> bool:
    return opening_of(path).startswith((GZIP, _ZIP)) and _binary_format(path) is None


def open_source(
    path: Path, name: str, options: ReadOptions, is_name: IsName, width: int | None, stored: int
) -> Source:
    """`width` is that of the vectors that a model expects, if one does.

    `stored` is the size of what the user gave, which may be an archive that held this file.
    """
    if not path.stat().st_size:
        raise NoRowsError(EMPTY)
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

            return read_excel(path, min(stored, path.stat().st_size), options, is_name, notes)
    text = open_text(path, options.encoding, notes)
    format = options.format or _text_format(text, format, options, is_name)
    if format in ("bibtex", "svmlight") or (format == "json" and not json.is_list(text)):
        check_expansion(path.stat().st_size, stored, TEXT_EXPANSION_FLOOR_BYTES)
    if format == "svmlight":
        return matrices.read_svmlight(text, options.first_index, width, notes)
    if format in _WITHOUT_OPTIONS:
        return _WITHOUT_OPTIONS[format](text, notes)
    read = delimited.read_plain_text if format == "text" else delimited.read_delimited
    return read(text, options, is_name, notes)


def holds_records(path: Path, options: ReadOptions, is_name: IsName) -> bool:
    """Whether a .txt file is a table or a list of references, rather than prose."""
    text = open_text(path, options.encoding, Notes())
    format = _text_format(text, None, options, is_name)
    return format != "text" and (format != "csv" or text.count_lines() > 1)


def opening_of(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(16)


def zipped_sizes(path: Path) -> dict[str, int]:
    """What each member unpacks to, if the file is a zip archive."""
    if not opening_of(path).startswith(_ZIP):
        return {}
    with unreadable_as("a zip archive or Excel workbook"), ZipFile(path) as archive:
        if any(m.compress_type not in (ZIP_STORED, ZIP_DEFLATED) for m in archive.infolist()):
            # Python cannot bound how much the other methods expand at one step.
            raise InputError("The archive uses an unusual compression. Unpack it first.")
        return {member.filename: member.file_size for member in archive.infolist()}


def _binary_format(path: Path) -> FileFormat | None:
    opening = opening_of(path)
    refuse_foreign_bytes(opening)
    if opening.startswith(b"\x93NUMPY"):
        return "npy"
    if opening.startswith(b"PAR1\x15"):
        return "parquet"
    members = zipped_sizes(path)
    if "mimetype" in members:
        raise InputError("The file is an OpenDocument file. Save it as .xlsx or CSV.")
    if "word/document.xml" in members:
        raise InputError(
            "The file is a Word document. Give the folder that has all your documents."
        )
    if "[Content_Types].xml" in members:
        return "excel"
    return "npz" if "format.npy" in members else None


def _text_format(
    text: TextFile, by_name: FileFormat | None, options: ReadOptions, is_name: IsName
) -> FileFormat:
    opening = text.read(2**20)
    if len(opening) < 2**20 and _NO_ROWS.fullmatch(opening):
        raise NoRowsError(EMPTY)
    # A cell of a table can quote a record, so there only the file's very start counts.
    find = re.match if by_name in ("csv", "json", "jsonl") else re.search
    for format, signature in _BY_FIRST_LINES.items():
        if find(signature, opening[:4096].replace("\xa0", " ") + "\n", re.MULTILINE):
            return format
    refuse_foreign_text(opening)
    if by_name and by_name not in ("json", "jsonl"):
        return by_name
    if by_name or _JSON.match(opening):
        is_list_of_objects = re.match(r"\s*\[\s*\{", opening)
        by_line = json.has_a_value_a_line(opening) or (
            by_name == "jsonl" and not is_list_of_objects
        )
        return "jsonl" if by_line else "json"
    if _SVMLIGHT.match(opening):
        return "svmlight"
    return "csv" if delimited.looks_delimited(text, options, is_name) else "text"
