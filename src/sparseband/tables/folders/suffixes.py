"""What a file in a folder is, by the end of its name."""

PICTURES = (".jpg", ".jpeg", ".jfif", ".png", ".webp", ".gif", ".tif", ".tiff", ".bmp")
HEIC = (".heic", ".heif")  # known only so that the message can say what to do
DOCUMENTS = (".txt", ".text", ".md", ".markdown", ".html", ".htm", ".pdf", ".docx", ".eml")
_TABLES = (
    ".csv", ".tsv", ".tab", ".psv", ".xlsx", ".xlsm", ".json", ".jsonl", ".ndjson", ".parquet",
    ".pq", ".ris", ".nbib", ".bib", ".bibtex",
)  # fmt: skip


def is_picture(path: str) -> bool:
    return path.lower().endswith(PICTURES + HEIC)


def is_document(path: str) -> bool:
    return path.lower().endswith(DOCUMENTS)


def is_plain_text(path: str) -> bool:
    """Such a file may just as well hold a table, references, or a row on each line."""
    return path.lower().endswith((".txt", ".text"))


def is_item(path: str) -> bool:
    return is_picture(path) or is_document(path)


def is_table(path: str) -> bool:
    return path.lower().endswith(_TABLES)
