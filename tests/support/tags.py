"""Made-up support messages, each of which has the tags that its words name."""

import random

TAGS = ["card", "fee", "refund", "lost"]
WORDS = {
    "card": ["card", "visa", "plastic"],
    "fee": ["fee", "charge", "commission"],
    "refund": ["refund", "repayment", "reimburse"],
    "lost": ["lost", "stolen", "missing"],
    "urgent": ["urgent", "asap", "hurry"],  # no session starts with it
}
SHARES = {"card": 0.4, "fee": 0.3, "refund": 0.2, "lost": 0.1, "urgent": 0.2}
FILLER = [
    "hello",
    "please",
    "help",
    "my",
    "the",
    "about",
    "today",
    "account",
    "bank",
    "question",
    "thanks",
    "why",
    "when",
    "again",
]


def all_tags_of(number):
    chance = random.Random(int(number))
    return [tag for tag, share in SHARES.items() if chance.random() < share]


def tags_of(number):
    return [tag for tag in all_tags_of(number) if tag in TAGS]


def tagged_text(number):
    chance = random.Random(f"text {number}")
    words = chance.sample(FILLER, 5) + [chance.choice(WORDS[tag]) for tag in all_tags_of(number)]
    return " ".join(chance.sample(words, len(words))) + f" {number}"


def tagged_rows(count=300, start=0, **columns):
    """`columns` are functions of a row's number."""
    return [
        {"id": str(n), "text": tagged_text(n), **{name: cell(n) for name, cell in columns.items()}}
        for n in range(start, start + count)
    ]


def tagger(items):
    return [tags_of(item.id) for item in items]


def tags_in(session):
    return {label.item_id: label.tags for label in session.labels()}
