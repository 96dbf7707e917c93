"""Sessions with the goal `find`: what is found and left, random checks, and the report."""

import os
from pathlib import Path

from sparseband.client.session.routes import Routes
from sparseband.wire.finding import Check, Finding


class FindingRoutes(Routes):
    def finding(self, *, annotator: str | None = None) -> Finding:
        """How many positives are found, the recall curve, and a range for how many remain.

        With several votes, `annotator` asks for one screener's own figures.
        """
        return self._call(Finding, "GET", "/finding", params={"annotator": annotator})

    def start_check(self, size: int | None = None) -> Check:
        """Draw a random sample of the unread rows, which `next` and `run` then ask first."""
        return self._call(Check, "POST", "/checks", json={"size": size})

    def cancel_check(self, number: int) -> Check:
        return self._call(Check, "DELETE", f"/checks/{number}")

    def save_report(self, path: str | os.PathLike[str]) -> Path:
        """Write the HTML page for a methods section."""
        return self._download("/report", path)
