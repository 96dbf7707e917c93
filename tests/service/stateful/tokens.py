"""Who may write what, as docs/access.md tells it."""

import itertools
from dataclasses import dataclass, field

FIRST_ADMIN = "admin"
_OPEN_TO_LABELERS = {"next", "leases", "labels", "skips", "notes", "names"}


@dataclass(eq=False)
class Token:
    secret: str = field(repr=False)
    holder: str
    role: str
    sessions: list[str] | None  # None reaches all
    program: bool = False
    invited: bool = False  # the secret is the code of a link that has not been opened
    ended: bool = False

    @property
    def works(self):
        return not (self.invited or self.ended)

    def reaches(self, session_id):
        return not self.ended and session_id in (self.sessions or [session_id])

    def refusal(self, session_id, path, is_ruling=False):
        """The status with which a write is refused, or None if it is allowed."""
        if not self.works:
            return 401
        labels_here = self.role == "labeler" and self.reaches(session_id)
        is_labeling = path.removeprefix("/").split("/")[0] in _OPEN_TO_LABELERS and not is_ruling
        return None if self.role == "admin" or (labels_here and is_labeling) else 403


def numbered(name):
    yield name
    yield from (f"{name} ({number})" for number in itertools.count(2))


def unused(name, taken):
    """The name, with a number if it could be mistaken for one of those."""
    alike = {each.casefold() for each in taken}
    return next(each for each in numbered(name) if each.casefold() not in alike)
