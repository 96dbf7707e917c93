"""The tags that a cell names."""

import json

import pytest

from sparseband.tables.cells.tags import Tags, flag_in, names_in

NAMES = ["card", "fee", "lost, stolen", "c#", "a;b", "a", "b", "Café"]
TAGS = Tags({name: name for name in NAMES})


def annotation(*choices, **fields):
    return {"result": [{"value": {"choices": list(choices)}}] * bool(choices), **fields}


@pytest.mark.parametrize(
    ("cell", "tags"),
    [
        ("card;fee", {"card", "fee"}),
        (" Card | FEE ", {"card", "fee"}),
        ("card, fee,", {"card", "fee"}),
        ("card#fee", {"card", "fee"}),
        ("card\r\nfee", {"card", "fee"}),
        ("cafe\u0301;card", {"Café", "card"}),
        ('["card", "fee"]', {"card", "fee"}),
        ("['card', 'fee']", {"card", "fee"}),
        ('{"choices": ["card", "fee"]}', {"card", "fee"}),
        (json.dumps([annotation("fee"), annotation("card", was_cancelled=True)]), {"fee"}),
        (json.dumps([annotation()]), set()),
        ("lost, stolen, card", {"lost, stolen", "card"}),
        ("c#;fee", {"c#", "fee"}),
        ('["a;b"]', {"a;b"}),
        ("[]", set()),
        ("no tags", set()),
        ("", None),
        (None, None),
        ("to do", None),
        (";", None),
    ],
)
def test_cells_as_people_write_them(cell, tags):
    assert TAGS.stated_in(cell).tags == tags


def test_a_cell_that_splits_in_two_ways_gives_no_answer():
    stated = TAGS.stated_in("a;b")
    assert (stated.tags, stated.ambiguous) == (None, True)


@pytest.mark.parametrize("slip", ["cardd", "crad", "cad", "cart"])
def test_other_names_are_passed_over_but_a_misspelt_tag_is_not_absent(slip):
    stated = TAGS.stated_in(f"fee;weather;{slip}")
    assert stated[:3] == ({"fee"}, {"card"}, ("weather", slip))


def test_annotators_who_differ_leave_the_tag_unknown():
    stated = TAGS.stated_in(json.dumps([annotation("card", "fee"), annotation("card")]))
    assert stated[:2] == ({"card"}, {"fee"})


def test_names_are_proposed_by_the_columns_own_separator():
    found = names_in(["lost, stolen; card", "lost, stolen", '["x"]', None])
    assert list(found.values()) == [["lost, stolen", "card"], ["lost, stolen"], ["x"]]


def test_flags():
    cells = [1, 1.0, "TRUE", "x", "Yes", 0, "0.0", "no", False, None, " ", "maybe", 2]
    assert list(map(flag_in, cells)) == [True] * 5 + [False] * 4 + [None] * 4
