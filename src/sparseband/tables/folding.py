"""One spelling for text that reads the same. Features, search and class names all use it.

It is part of the stored formats: a change alters what saved models compute and what search finds.
"""

import unicodedata

import regex

_INVISIBLE = regex.compile(r"[\p{Default_Ignorable_Code_Point}\p{Cs}\p{Cc}--\s]+", regex.V1)
_INVISIBLE_ASCII = bytes(code for code in range(128) if _INVISIBLE.match(chr(code)))
# Normalising takes time quadratic in a pile of marks. Two half-width kana signs become marks.
_PILED_MARKS = regex.compile(r"([\p{M}\uff9e\uff9f]{30})[\p{M}\uff9e\uff9f]+")


def fold(text: str) -> str:
    """The text with no case, width, ligature or invisible mark, and with accents composed."""
    if text.isascii():  # as bytes, which translate several times faster
        return text.encode().translate(None, _INVISIBLE_ASCII).lower().decode()
    visible = _PILED_MARKS.sub(r"\1", _INVISIBLE.sub("", text)).replace("’", "'")
    return unicodedata.normalize("NFKC", unicodedata.normalize("NFKC", visible).casefold())
