"""A folder that is changed and labeled in seeded orders, against what each picture should hold.

Its ids change, which the rules of the main walk cannot follow. STATEFUL_SEEDS works here too.
"""

import itertools
import json
import random

import pytest

from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.pools.uploads import ImportOptions
from sparseband.service.quickstart.local_file import LocalFile, copy_of
from sparseband.service.quickstart.sessions import open_session
from sparseband.service.storage.migrations import open_database
from sparseband.tables.folders.bundles import opened_files
from tests.service.stateful.test_stateful import seeds
from tests.support.pictures import TONES, picture, saved, write_folder

ROUNDS, CHANGES_IN_A_ROUND = 5, 3


class Album:
    """A picture is a number. Its label and its note belong to it, wherever its file is."""

    def __init__(self, seed):
        self.random, self.numbers = random.Random(seed), itertools.count()
        self.files, self.deleted, self.labels, self.notes = {}, [], {}, {}
        self.touched = set()  # since the folder was last read, when more could not be told apart
        for _ in range(16):
            self.add()

    def new_path(self):
        return f"{self.random.choice('ab')}/{next(self.numbers)}.png"

    def pick(self, lone=False):
        pictures = list(self.files.values())
        free = [path for path, n in self.files.items() if n not in self.touched]
        path = self.random.choice(
            [p for p in free if not lone or pictures.count(self.files[p]) == 1]
        )
        self.touched.add(self.files[path])
        return path

    def add(self):
        self.files[self.new_path()] = next(self.numbers)

    def copy(self):
        self.files[self.new_path()] = self.files[self.pick()]

    def move(self):
        self.files[self.new_path()] = self.files.pop(self.pick())

    def swap(self):
        one, other = self.pick(lone=True), self.pick(lone=True)
        self.files[one], self.files[other] = self.files[other], self.files[one]

    def overwrite(self):
        self.files[self.pick(lone=True)] = self.files.pop(self.pick(lone=True))

    def retouch(self):
        old = self.files[path := self.pick(lone=True)]
        self.files[path] = new = next(self.numbers)
        self.touched.add(new)
        for kept in (self.labels, self.notes):
            kept |= {new: kept.pop(old)} if old in kept else {}

    def delete(self):
        number = self.files.pop(path := self.pick())
        self.deleted += [(path, number)] * (number not in self.files.values())

    def bring_back(self):
        if self.deleted:
            path, number = self.deleted.pop()
            self.files[self.random.choice([path, self.new_path()])] = number
            self.touched.add(number)


CHANGES = ["add", "copy", "move", "swap", "overwrite", "retouch", "delete", "delete", "bring_back"]


@pytest.mark.parametrize("seed", seeds())
def test_answers_stay_with_their_pictures(server, client, http, tmp_path, seed):
    context = Context.create(Config(), open_database(server.settings["database"]))
    album, session = Album(f"{seed} {context.database.name[:6]}"), None
    deck = itertools.cycle(album.random.sample(CHANGES, len(CHANGES)))
    for turn in range(ROUNDS):
        files = {path: saved(picture(1000 * seed + n + 5000)) for path, n in album.files.items()}
        folder = write_folder(tmp_path / str(turn) / f"album {seed}", files)
        with opened_files([folder]) as named, copy_of(named) as (name, path):
            opened = open_session(LocalFile(context, name, path, ImportOptions(pixels=True)), TONES)
        assert session is None or opened.session_id == session.id
        session = client.session(opened.session_id)
        check(album, session, http)
        album.touched.clear()
        for path in album.random.sample(sorted(album.files), 5):
            if (number := album.files[path]) not in album.labels:
                album.labels[number] = album.random.choice(TONES)
                session.label({path: album.labels[number]})
            if list(album.files.values()).count(number) == 1:
                album.notes[number] = f"On {number}"
                session.set_note(path, album.notes[number])
        for change in itertools.islice(deck, CHANGES_IN_A_ROUND):
            print(turn, change)
            getattr(album, change)()
    context.database.close()


def check(album, session, http):
    export = http.get(f"/v1/sessions/{session.id}/export", params={"format": "jsonl", "wait": 0})
    rows = sorted(
        (row["id"], row["sparseband_label"]) for row in map(json.loads, export.iter_lines())
    )
    assert rows == sorted((path, album.labels.get(n)) for path, n in album.files.items())
    labeled = {album.files[label.item_id]: label.label for label in session.labels()}
    assert labeled == {n: album.labels[n] for n in album.files.values() if n in album.labels}
    for note in session.notes():
        assert (
            note.item_id not in album.files or note.text == album.notes[album.files[note.item_id]]
        )
