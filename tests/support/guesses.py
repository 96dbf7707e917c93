"""Messages that something has labeled already, not always rightly."""

from tests.support.samples import CLASSES, messages


def is_wrong(item_id):
    return int(item_id) % 7 == 2


def has_guess(item_id):
    return int(item_id) % 25 not in (3, 4)


def guessed_messages(count=200):
    """With `guess` in place of `label`. Some are spelled oddly, and some are no class or empty."""
    rows = []
    for number, row in enumerate(messages(count)):
        guess = CLASSES[CLASSES.index(row.pop("label")) ^ is_wrong(number)]
        spelled = f" {guess.upper()}" if number % 10 == 9 else guess
        rows.append(row | {"guess": spelled if has_guess(number) else "unsure" * (number % 2)})
    return rows


GUESSED = [row["id"] for row in guessed_messages() if has_guess(row["id"])]
WRONG = [item_id for item_id in GUESSED if is_wrong(item_id)]
