"""Formats that are not read. Naming one beats making an item of each of its lines."""

import re

from sparseband.errors import InputError

_AS_TABLE = "Save it as CSV or Parquet"
_AS_RIS = "Export the references as RIS"
_AS_ROWS = "Give a table, or a text with a row on each line"
_IN_FOLDER = "Give the folder that has them all"
_UNPACK = "Unpack it first"

_BY_FIRST_BYTES: list[tuple[bytes, str, str]] = [
    (
        rb"\xd0\xcf\x11\xe0",
        "an old .xls workbook, or one with a password",
        "Save it as .xlsx or CSV",
    ),
    (rb"%PDF-", "a PDF document", _IN_FOLDER),
    (rb"\x89PNG|\xff\xd8\xff", "an image", _IN_FOLDER),
    (rb"\x80[\x02-\x05]", "a pickle, which could run code", "Save it as Parquet or .npy"),
    (rb"SQLite format 3\0", "an SQLite database", _AS_TABLE),
    (rb"ARROW1\0|\xff\xff\xff\xff", "an Arrow or Feather file", _AS_TABLE),
    (rb"Obj\x01", "an Avro file", _AS_TABLE),
    (rb"\x89HDF", "an HDF5 file", _AS_TABLE),
    (rb"\$FL[23]@", "an SPSS file", _AS_TABLE),
    (rb"<stata_dta>", "a Stata file", _AS_TABLE),
    (rb"RDX\d\n|X\n\0\0\0", "an R data file", _AS_TABLE),
    (rb"BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd", "compressed with bzip2, xz or zstd", _UNPACK),
    (rb"7z\xbc\xaf|Rar!\x1a", "a 7z or RAR archive", _UNPACK),
]
_BY_FIRST_LINES: list[tuple[str, str, str]] = [
    (r"(?i)(%.*\n\s*)*@relation\s", "ARFF", _AS_TABLE),
    (r"(?s)<.{0,500}<(records|PubmedArticleSet)\b", "XML from EndNote or PubMed", _AS_RIS),
    (r"(?i)<!doctype html|<html[^>]*>\s*(<head|\n)", "an HTML page", _AS_TABLE),
    (r"<\?xml|<([\w:]+)( [^<>]*)?>\s*\n\s*<\w", "XML", _AS_TABLE),
    (r"\{\\rtf", "an RTF document", _AS_ROWS),
    (r"%0 .*\n%\S ", "in EndNote's tagged format", _AS_RIS),
    (r"RT [A-Z].*\n[A-Z][A-Z\d] ", "in RefWorks' tagged format", _AS_RIS),
    (r"(From \S+ .*\n)?([\w-]+: .*\n([ \t].*\n)*)*?(?i:message-id|mime-version): ",
     "e-mail (mbox or .eml)", _AS_TABLE),
    (r"-DOCSTART-|(# .*\n)*1(\t[^\t\n]+){9}\n(?=2\t[^\n]*\t_)", "CoNLL, a token a line", _AS_ROWS),
    (r">.*\n[A-Z*-]{20,}\n|@.*\n[ACGTN]+\n\+", "FASTA or FASTQ", _AS_TABLE),
    (r"WEBVTT|\d+\n[\d:,]+ --> ", "subtitles (SRT or WebVTT)", _AS_ROWS),
    (r"BEGIN:V(CARD|CALENDAR)", "a vCard or iCalendar file", _AS_TABLE),
    (r"%%MatrixMarket", "in Matrix Market format", "Save it as SciPy's .npz"),
    (r"(---\n|#.*\n)*(\w+:\n)? *- \w+:.*\n +\w+:", "YAML", "Save it as JSON"),
    (r"(--.*\n\s*)*(CREATE TABLE|INSERT INTO) .*\(.*\n", "an SQL dump", _AS_TABLE),
]  # fmt: skip


def refuse_foreign_bytes(opening: bytes) -> None:
    for signature, what, remedy in _BY_FIRST_BYTES:
        if re.match(signature, opening):
            raise InputError(f"The file is {what}. {remedy}.")


def refuse_foreign_text(opening: str) -> None:
    for signature, what, remedy in _BY_FIRST_LINES:
        if re.match(signature, opening[:4096].lstrip()):
            raise InputError(
                f"The file is {what}, which is not read. {remedy}."
                " If each line is an item after all, set `format` to text."
            )
