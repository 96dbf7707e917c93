"""From a document's bytes to its text."""

import io
import re
from collections.abc import Callable
from contextlib import closing
from email import message_from_bytes, policy
from pathlib import PurePosixPath
from typing import TypeAlias
from zipfile import ZipFile

from sparseband.errors import LimitError
from sparseband.tables.folders.faults import UnreadableError, unreadable
from sparseband.tables.formats.text_file import GUESSED, detect_encoding
from sparseband.tables.limits import CELL_CHARACTERS, EXCEL_EXPANSION_FLOOR_BYTES, check_expansion

Cells: TypeAlias = dict[str, str | None]  # `text`, and a message's `subject`, `sender` and `date`

_TOO_LONG = f"past the limit of {CELL_CHARACTERS:,} characters"
_BLOCKS = (
    "address article aside blockquote br dd div dt figcaption footer h1 h2 h3 h4 h5 h6 header hr li"
    " main nav p pre section title tr"
)
_BREAK = "\u2029"  # marks where a block ends, while other white space is collapsed
_WORD = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
_FALLBACK = "{http://schemas.openxmlformats.org/markup-compatibility/2006}Fallback"


def read_document(path: str, content: bytes, encoding: str | None) -> tuple[Cells, bool]:
    """And whether it is a plain text in one of the old encodings, which look alike."""
    suffix, found = PurePosixPath(path).suffix.lower(), None
    cells: Cells
    if suffix == ".eml":
        with unreadable("not a readable e-mail"):
            cells = _message(content)
    elif suffix in _READERS:
        with unreadable(f"damaged, locked, or not {suffix[1:].upper()}"):
            cells = {"text": _READERS[suffix](content, encoding)}
    else:
        with unreadable("not text; if it is, set `encoding`"):
            cells = {"text": _plain(content, found := detect_encoding(content, encoding))}
    cells["text"] = text = re.sub(r"\r\n?", "\n", cells["text"] or "").replace("\0", "").strip()
    if len(text) > CELL_CHARACTERS:
        raise UnreadableError(_TOO_LONG)
    if not text and not cells.get("subject"):
        raise UnreadableError("no text; a scan needs OCR first" if suffix == ".pdf" else "no text")
    return cells, found == GUESSED and not encoding


def _plain(content: bytes, encoding: str) -> str:
    text = content.decode(encoding).removeprefix("\ufeff")
    if "\0" in text:
        raise ValueError("binary content")
    return text


def _html(content: bytes | str, encoding: str | None = None) -> str:
    from bs4 import BeautifulSoup
    from bs4.dammit import EncodingDetector

    if isinstance(content, bytes):
        declared = EncodingDetector.find_declared_encoding(content, True)
        content = _plain(content, detect_encoding(content, declared or encoding))
    page = BeautifulSoup(f"<div>{content}", "lxml")  # or a bare address would get a warning
    for block in page.find_all(_BLOCKS.split()):
        block.insert(0, _BREAK)
        block.append(_BREAK)
    for cell in page.find_all(["td", "th"]):
        cell.append(" ")
    lines = (" ".join(line.split()) for line in page.get_text().split(_BREAK))
    return "\n".join(filter(None, lines))


def _pdf(content: bytes, _: str | None) -> str:
    import pypdfium2

    pages, length = [], 0
    with closing(pypdfium2.PdfDocument(content)) as document:
        for page in document:
            with closing(page):
                pages.append(page.get_textpage().get_text_bounded())
            if (length := length + len(pages[-1])) > CELL_CHARACTERS:
                raise UnreadableError(_TOO_LONG)
    return "\n\n".join(pages).replace("\x02", "")  # PDFium's mark for a hyphen at a line's end


def _docx(content: bytes, _: str | None) -> str:
    """Every paragraph of the body, be it in a table or a box, with tracked changes accepted."""
    import docx

    unpacked = sum(part.file_size for part in ZipFile(io.BytesIO(content)).infolist())
    try:
        check_expansion(unpacked, len(content), EXCEL_EXPANSION_FLOOR_BYTES)
    except LimitError:
        raise UnreadableError("it unpacks past the limit") from None
    body = docx.Document(io.BytesIO(content)).element.body
    for repeated in list(body.iter(_FALLBACK, f"{_WORD}del", f"{_WORD}moveFrom")):
        repeated.clear()
    parts = body.iter(f"{_WORD}p", f"{_WORD}r")
    return "".join("\n" if part.tag == f"{_WORD}p" else part.text for part in parts)


def _message(content: bytes) -> Cells:
    """Attachments are left in the original."""
    message = message_from_bytes(content.removeprefix(b"\xef\xbb\xbf"), policy=policy.default)
    if not message.keys():
        raise ValueError("no headers")
    text = ""
    if body := message.get_body(("plain", "html")):
        stated, raw = body.get_content_charset(), bytes(body.get_payload(decode=True))
        text = body.get_content() if stated else _plain(raw, detect_encoding(raw))
        text = _html(text) if body.get_content_subtype() == "html" else text
    sent = message["date"] and message["date"].datetime
    return {
        "subject": str(message["subject"] or "").strip() or None,
        "text": text,
        "sender": str(message["from"] or "") or None,
        "date": sent.isoformat() if sent else None,
    }


_READERS: dict[str, Callable[[bytes, str | None], str]] = {
    ".html": _html,
    ".htm": _html,
    ".pdf": _pdf,
    ".docx": _docx,
}
