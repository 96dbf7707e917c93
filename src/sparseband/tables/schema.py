"""The description of a table: its columns, and the options that say how to read its file."""

from typing import Literal, TypeAlias

from pydantic import BaseModel, ConfigDict, Field

# `answer` holds existing labels: it can seed a session, and is neither a feature nor shown.
# The cells of `image` and `file` are digests of stored files. Only the first is a feature.
ColumnKind = Literal[
    "id", "text", "number", "category", "date", "vector", "image", "file", "answer", "ignored"
]
FolderFormat = Literal["pictures", "documents"]
FileFormat = Literal[
    "csv", "excel", "json", "jsonl", "parquet", "text", "fasttext", "npy", "npz", "svmlight",
    "ris", "nbib", "bibtex", "wos", "pictures", "documents",
]  # fmt: skip
Role = Literal["title", "abstract", "keywords", "authors", "year", "journal", "doi"]
DecimalMark = Literal[".", ","]
DateOrder = Literal["dmy", "mdy"]

FEATURE_KINDS: frozenset[ColumnKind] = frozenset(
    {"text", "number", "category", "date", "vector", "image"}
)
FILE_KINDS: frozenset[ColumnKind] = frozenset({"image", "file"})

# A number is a finite int or float, a date is ISO 8601 text, and an empty cell is None.
Cell: TypeAlias = str | int | float | bool | None


class Column(BaseModel):
    model_config = ConfigDict(frozen=True)

    name: str
    kind: ColumnKind
    width: int | None = Field(None, description="The length of each vector in a vector column.")
    sparse: bool = Field(False, description="Whether a vector column is mostly zeros.")
    percent: bool = Field(False, description="Whether the file wrote these numbers as percentages.")
    role: Role | None = Field(None, description="The part of a reference that the column holds.")
    locates: bool = Field(False, description="Whether it is a reference's volume, issue or pages.")
    whole_files: bool = Field(False, description="Whether each text is all of one document.")
    decimal: DecimalMark | None = Field(
        None, description="The decimal mark, if the file showed it."
    )
    date_order: DateOrder | None = Field(None, description="The order, if the file showed it.")


class ListColumn(Column):
    """Of an export, whose cells are lists of names. A format that has no lists gets their JSON."""


def as_lists(column: Column) -> ListColumn:
    return ListColumn(name=column.name, kind=column.kind)


class ReadOptions(BaseModel):
    """Each option settles something that is otherwise worked out from the file."""

    model_config = ConfigDict(extra="forbid")

    format: FileFormat | None = None
    encoding: str | None = None
    delimiter: str | None = None
    quotes: bool | None = Field(None, description="Whether double quotes enclose cells.")
    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    header: int | None = Field(None, ge=0, description="The header's line number; 0 for none.")
    sheet: str | None = None
    first_index: int | None = Field(None, ge=0, le=1, description="SVMlight's first index.")
    columns: dict[str, ColumnKind] = Field({}, description="Kinds that override those recognised.")
