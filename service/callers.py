"""Who is calling, and what their role lets them reach.

A program that runs under a person's token is an annotator of its own. Its key names that person,
so nobody can sign for anyone else's.
"""

from dataclasses import dataclass

from sparseband.service.errors import ForbiddenError, UnauthenticatedError
from sparseband.wire.access import Role
from sparseband.wire.common import Source

RUN_BY = " (run by "  # no holder's key has this in it
UNNAMED_PROGRAM = "program"


def is_run_by(annotator: str | None, holder: str | None) -> bool:
    return bool(annotator and holder and annotator.endswith(f"{RUN_BY}{holder})"))


def holder_behind(annotator: str) -> str:
    """A program's owner. Anyone else stands for themselves."""
    _, marked, owner = annotator.rpartition(RUN_BY)
    return owner.removesuffix(")") if marked else annotator


@dataclass(frozen=True)
class Caller:
    name: str | None  # None on a server that needs no login
    role: Role
    sessions: list[str] | None = None  # None allows all
    program: bool = False  # the token was made for one

    def require(self, *roles: Role) -> None:
        if self.role not in roles:
            needed = " or ".join(roles)
            raise ForbiddenError(f"This needs the role {needed}, and the token has {self.role}.")

    def require_session(self, session_id: str) -> None:
        if self.sessions is not None and session_id not in self.sessions:
            raise ForbiddenError("The token is not for this session. Ask an admin for one that is.")

    def signature(self, claimed: str | None, source: Source | None = None) -> str | None:
        """The annotator of an answer. A holder signs only as themselves or as their program."""
        if self.name is None or is_run_by(claimed, self.name):
            return claimed
        if self.program or source != "automated":
            return self.name
        name = claimed[:200] if claimed and claimed != self.name else UNNAMED_PROGRAM
        return f"{name}{RUN_BY}{self.name})"

    def source_of(self, claimed: str | None, source: Source) -> Source:
        """A program cannot pass for a person."""
        return "automated" if self.program or is_run_by(claimed, self.name) else source

    def acting_for(self, named: str | None) -> str | None:
        """Whose answer to withdraw. An admin may name anyone."""
        return self.view(named) or self.name

    def view(self, asked_for: str | None) -> str | None:
        """Whose votes to show; None for everyone's. A labeler sees only what they can sign."""
        return asked_for if self.role == "admin" else self.signature(asked_for)

    def is_blind(self, seats: int) -> bool:
        """Whether they must not learn what others voted, even from a count."""
        return self.role == "labeler" and seats > 1


LOCAL_USER = Caller(None, "admin")


def signed_in(caller: Caller | None) -> Caller:
    if caller is None:
        raise UnauthenticatedError("This server needs a token: `Authorization: Bearer TOKEN`.")
    return caller
