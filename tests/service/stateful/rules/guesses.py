"""A column of guesses that is taken up and put down, and the review of all guesses."""

from tests.service.stateful.api import WAIT
from tests.service.stateful.votes import deciding, source_of
from tests.service.stateful.walk import GUESS_COLUMN, guess_cell, invariant, require, rule


def column_guess(ref, item):
    """A cell goes on meaning its class under any later name."""
    name = ref.former_names.get(cell := guess_cell(item), cell)
    return name if name in ref.classes else None


def has_guess(ref, item):
    """In the column, or from a program."""
    by_program = any(
        vote.label and source_of(vote.annotator) == "automated" and not vote.audit
        for vote in ref.votes[ref.original(item)]
    )
    return bool(ref.takes_guesses and column_guess(ref, item)) or (by_program and not ref.finds)


def is_checked(ref, item):
    return any(source_of(v.annotator) == "human" for v in deciding(ref.votes[ref.original(item)]))


@rule(cards=2)
def take_up_the_guesses(walk, ref):
    require(not ref.takes_guesses)
    is_usable = walk.info["strategy"] == "adaptive" and any(column_guess(ref, i) for i in ref.rows)
    walk.api.send("PATCH", "", {"guess_columns": [GUESS_COLUMN]}, status=200 if is_usable else 422)
    ref.takes_guesses = is_usable
    ref.fit_owed |= is_usable


@rule(after=take_up_the_guesses)
def put_down_the_guesses(walk, ref):
    require(ref.takes_guesses and walk.chance(0.3))
    walk.api.send("PATCH", "", {"guess_columns": []})
    ref.takes_guesses, ref.fit_owed = False, True


@invariant(every=4)
def review_lists_every_unchecked_guess(walk, ref):
    assert walk.info["guess_columns"] == [GUESS_COLUMN] * ref.takes_guesses
    guessed = [item for item in ref.rows if has_guess(ref, item)]
    unchecked = [item for item in guessed if not is_checked(ref, item)]
    report = walk.api.get("/guesses", wait=WAIT)
    assert (report["errors"] or {"unchecked": 0})["unchecked"] == len(unchecked)
    audited = {*ref.held_out, *ref.waiting(ref.open_audit)}
    expected = set() if ref.finds else set(map(ref.original, unchecked)) - audited
    listed = [each for each in walk.api.list("/suspects", "items") if each["kind"] == "guess"]
    assert sorted(ref.original(each["id"]) for each in listed) == sorted(expected)
    for each in listed:
        if ref.takes_guesses and (guess := column_guess(ref, each["id"])):
            assert each["current"] == guess != each["suggestion"]
