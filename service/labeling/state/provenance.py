"""Who gave an answer: a person, a program, or the file that it was imported from.

A program's label stays a program's through an export.
"""

from typing import Literal, Protocol

import sqlalchemy as sa

from sparseband.wire.common import Source

Giver = Literal["person", "import", "program"]
BY_WEIGHT: tuple[Giver, ...] = ("person", "import", "program")


class Credited(Protocol):
    @property
    def source(self) -> Source: ...
    @property
    def imported(self) -> bool: ...


def giver_of(answer: Credited) -> Giver:
    if answer.source == "automated":
        return "program"
    return "import" if answer.imported else "person"


def given_by(table: sa.Table, giver: Giver) -> sa.ColumnElement[bool]:
    """The same in SQL, for a table of votes or events."""
    if giver == "program":
        return table.c.source == "automated"
    return (table.c.source == "human") & (
        table.c.imported if giver == "import" else ~table.c.imported
    )
