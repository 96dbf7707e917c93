"""Small made-up pools, and waiting for things that other processes do."""

import csv
import io
import random
import time

import numpy as np

CLASSES = ["ham", "spam"]
_HAM = "see you at lunch tomorrow mum home later sorry meeting train dinner thanks".split()  # noqa: SIM905
_SPAM = "free prize winner claim cash urgent offer bonus".split()  # noqa: SIM905


def messages(count=300, seed=0):
    """Distinct rows with `id`, `text` and `label`. Every third is spam."""
    rng = random.Random(seed)
    rows = []
    for number in range(count):
        spam = number % 3 == 0
        words = rng.sample(_HAM, 4) + rng.sample(_SPAM if spam else _HAM, 3) + [f"ref{number}"]
        rows.append({"id": f"{number:03}", "text": " ".join(words), "label": CLASSES[spam]})
    return rows


def message_label(item_id):
    return CLASSES[int(item_id) % 3 == 0]


def message_oracle(items):
    return [message_label(item.id) for item in items]


def csv_bytes(rows):
    text = io.StringIO()
    writer = csv.DictWriter(text, list(rows[0]))
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue().encode()


def npy_bytes(matrix):
    content = io.BytesIO()
    np.save(content, matrix)
    return content.getvalue()


def eventually(condition, seconds=90):
    """The condition's first true value. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "the condition never came true"
        time.sleep(0.05)
    return value
