"""Who is calling, and what their role lets them reach."""

from dataclasses import dataclass

from sparseband.service.errors import ForbiddenError, UnauthenticatedError
from sparseband.wire.access import Role


@dataclass(frozen=True)
class Caller:
    name: str | None  # None on a server that needs no login
    role: Role
    sessions: list[str] | None = None  # None allows all

    def require(self, *roles: Role) -> None:
        if self.role not in roles:
            needed = " or ".join(roles)
            raise ForbiddenError(f"This needs the role {needed}, and the token has {self.role}.")

    def require_session(self, session_id: str) -> None:
        if self.sessions is not None and session_id not in self.sessions:
            raise ForbiddenError("The token is not for this session. Ask an admin for one that is.")

    def signature(self, claimed: str | None) -> str | None:
        """The annotator of an answer. A token's holder cannot sign as anyone else."""
        return self.name or claimed

    def acting_for(self, named: str | None) -> str | None:
        """Whose answer to withdraw. An admin may name anyone."""
        return (named if self.role == "admin" else None) or self.name

    def view(self, asked_for: str | None) -> str | None:
        """Whose votes to show; None for everyone's. A labeler sees only their own."""
        return asked_for if self.role == "admin" else self.name


LOCAL_USER = Caller(None, "admin")


def signed_in(caller: Caller | None) -> Caller:
    if caller is None:
        raise UnauthenticatedError("This server needs a token: `Authorization: Bearer TOKEN`.")
    return caller
