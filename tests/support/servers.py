"""Servers that tests share, since starting one costs as much as ten tests."""

from contextlib import ExitStack, closing

from sparseband.local import local_server
from sparseband.service.storage.backends import connect
from sparseband.service.storage.schema import tokens

ADMIN_TOKEN = "a-first-admin-token-for-tests"
OFTEN_NEEDED = "sklearn.svm"  # or each process of a shared server would import it, and pandas


class SharedServers(ExitStack):
    """One for each kind of database, started when it is first asked for."""

    def __init__(self, new_database, **settings):
        super().__init__()
        self._new_database, self._settings, self._running = new_database, settings, {}

    def on(self, kind):
        if kind not in self._running:
            database = self._new_database(kind)
            server = local_server(database=database, preload=OFTEN_NEEDED, **self._settings)
            self._running[kind] = self.enter_context(server)
        return self._running[kind]


def revoke_all_tokens(server):
    """A token may reach every session, and so would be a member of later tests'."""
    with closing(connect(server.settings["database"])) as database, database.write() as db:
        db.execute(tokens.delete())
