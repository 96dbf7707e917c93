"""Notes, which no other write may disturb."""

from tests.service.stateful.votes import PEOPLE
from tests.service.stateful.walk import invariant, rule


@rule()
def write_a_note(walk, ref):
    item, person = walk.choose(list(ref.rows)[:3]), walk.choose(PEOPLE)
    text = f"seen at step {walk.steps_in_session}"
    walk.api.send("PUT", f"/notes/{item}", {"annotator": person, "text": text})
    ref.notes.pop((item, person), None)  # they are shown oldest first
    ref.notes[item, person] = text


@rule(after=write_a_note)
def remove_a_note(walk, ref):
    item, person = walk.choose(ref.notes)
    walk.api.send("PUT", "/notes", {"annotator": person, "text": " "}, item_id=item)
    del ref.notes[item, person]


@invariant(every=6)
def notes_agree(walk, ref):
    shown = {(item, by): text for (item, by), text in ref.notes.items() if item in ref.rows}
    notes = walk.api.list("/notes", "notes")
    assert {(note["item_id"], note["annotator"]): note["text"] for note in notes} == shown
