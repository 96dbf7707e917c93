import pytest

from sparseband.tables.batch import Batch
from sparseband.tables.packing import pack_rows
from sparseband.tables.references import duplicates
from sparseband.tables.references.duplicates import doubtful_pairs, find_repeats, references_in
from sparseband.tables.references.roles import reference_roles
from sparseband.tables.schema import Column

TITLE = "Tumour growth in type 2 diabetes: a randomised trial in men"
KNOWN = {"title": TITLE, "year": "2020", "abstract": "Some words."} | dict.fromkeys(
    ["doi", "authors", "journal", "volume", "issue", "pages"]
)
A, B = {"doi": "10.1000/a"}, {"doi": "10.1000/b"}
BARE = {"abstract": None, "authors": "Doe, J"}
PLACED = {"journal": "Journal of Clinical Naps", "volume": "7", "pages": "101-109"}


def references(*changes):
    cells = {name: [(KNOWN | change)[name] for change in changes] for name in KNOWN}
    roles = reference_roles(KNOWN)
    columns = [Column(name=name, kind="ignored", role=roles.get(name)) for name in KNOWN]
    return list(references_in(Batch([""] * len(changes), cells, {}), columns))


def repeats(*changes):
    return find_repeats(references(*changes))


def retitled(old, new):
    return {"title": TITLE.replace(old, new)}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ({"doi": "10.1000/A"}, {"doi": "https://doi.org/10.1000/a", "year": None}),
        ({}, {"title": f"[{TITLE.upper()}].", **A}),
        ({}, {"title": "Tumor growth in type-2 diabetes - randomized trial in <i>men</i>"}),
        ({}, retitled("growth", "grwoth")),
        ({"authors": "Müller, Jo; Roe, A"}, {"authors": "Muller J", "year": "2021"}),
        ({"authors": "Jo van Dijk and A Roe"}, {"authors": "VAN DIJK, J"}),
        ({"authors": "['Doe, Jo', 'Roe, A']"}, {"authors": "Doe JA, Roe A."}),
        (BARE, BARE | {"title": f"{TITLE}. [French]"}),
        (BARE, BARE | {"title": f"{TITLE} [Croissance tumorale et diabète de type 2: un essai]"}),
        (PLACED, {"journal": "J Clin Naps", "volume": "7 Suppl 1", "pages": "101-9"}),
    ],
)
def test_one_reference_from_two_databases_is_found(one, other):
    assert repeats(one, other) == {1: 0}


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (A, B),
        ({}, {"year": "2021"}),
        ({}, retitled("type 2", "type 1")),
        ({}, retitled("men", "women")),
        (retitled("diabetes", "hypertension"), retitled("diabetes", "hypotension")),
        (retitled("growth", "microcysts") | A, retitled("growth", "macrocysts") | A),
        (retitled("men", "men, part II"), retitled("men", "men, part III")),
        (retitled("men", "men >60"), retitled("men", "men <60")),
        (retitled("Tumour", "HER2+ tumour"), retitled("Tumour", "HER2- tumour")),
        ({}, {"title": f"{TITLE} [Part 3: what became of them after ten years]"}),
        ({"authors": "Doe, J"}, {"authors": "Roe, J"}),
        (A | {"authors": "Doe, Maria"}, A | {"authors": "Roe, Maria"}),
        (A | {"authors": "Maria Doe"}, A | {"authors": "Maria Roe"}),
        (A | {"authors": "de Wit, J"}, A | {"authors": "de Boer, J"}),
        (A | {"authors": "Chen Y."}, A | {"authors": "Chen X."}),
        (A | BARE, A | BARE | {"title": "Foreword"}),
        (A, A | {"title": "Another poster"}),
        (PLACED, PLACED | {"pages": "333"}),
        (PLACED, PLACED | {"volume": "8"}),
        (PLACED | {"pages": "1", "issue": "1"}, PLACED | {"pages": "1", "issue": "2"}),
        (PLACED, {"journal": "Sleep Letters"}),
        (BARE | {"title": "Editorial"}, BARE | {"title": "Editorial"}),
        ({"title": "Editorial", "abstract": "No abstract available.", "authors": "Doe, J"},) * 2,
        ({"title": None}, {"title": None}),
        ({"abstract": "Heartburn warrants attention."}, {"abstract": "We review surgery."}),
    ],
)
def test_different_works_stay_apart(one, other):
    assert repeats(one, other) == {}


@pytest.mark.parametrize(
    ("one", "other"),
    [(A, B), ({"authors": "Doe, J"}, {"authors": "Roe, J"}), ({"pages": "5"}, {"pages": "77"})],
)
@pytest.mark.parametrize("at", range(3))
def test_a_record_that_lacks_a_field_joins_no_two_that_differ_in_it(one, other, at):
    rows = [one, other]
    rows.insert(at, {})
    ((row, leader),) = repeats(*rows).items()
    assert at in (row, leader)


def test_the_copy_with_an_abstract_stands_for_the_others():
    assert repeats({"abstract": "[No abstract available]"}, {}, {}) == {0: 1, 2: 1}


def test_near_misses_are_offered_by_their_leaders_until_someone_decides():
    rows = references(A | {"abstract": None}, A, B, B, {"title": "Rain", "abstract": "Drains."})
    assert doubtful_pairs(rows) == [(1, 2)]
    assert find_repeats(rows, {(1, 2): True}) == {0: 1, 2: 1, 3: 1}
    assert find_repeats(rows, {(2, 1): False}) == {0: 1, 3: 2}
    assert doubtful_pairs(rows, {(1, 2): True}) == doubtful_pairs(rows, {(0, 3): False}) == []


def test_the_posters_under_one_doi_are_not_offered():
    posters = [A | {"title": f"On {n}", "authors": n, "abstract": n} for n in ("Ames", "Bell")]
    assert doubtful_pairs(references(*posters)) == []


def test_no_chain_undoes_a_split():
    assert find_repeats(references({}, {}, {}), {(0, 2): False}) == {1: 0}


def test_the_later_of_two_decisions_holds():
    rows = references(*({"title": title} for title in ("Tea", "Rain", "Naps")))
    assert find_repeats(rows, {(0, 1): True, (1, 2): True, (0, 2): False}) == {2: 1}
    assert find_repeats(rows, {(0, 2): False, (0, 1): True, (1, 2): True}) == {1: 0, 2: 0}


def test_comparisons_grow_in_step_with_the_rows(monkeypatch):
    calls, compare = [], duplicates.compare
    monkeypatch.setattr(duplicates, "compare", lambda *pair: calls.append(1) or compare(*pair))
    counts = []
    for rows in (200, 800):
        calls.clear()
        repeats(*(A | {"title": "Editorial", "pages": str(row + 2)} for row in range(rows)))
        counts.append(len(calls))
    assert counts[1] < 5 * counts[0]


def test_references_on_different_pages_are_no_exact_copies(opened):
    table = opened("title,authors,journal,pages\nNews,Doe J,Naps,1\nNews,Doe J,Naps,90\n")
    (batch,) = table.batches()
    assert len({row.fingerprint for row in pack_rows(batch, table.columns)}) == 2
    as_released = [column.model_copy(update={"locates": False}) for column in table.columns]
    assert len({row.fingerprint for row in pack_rows(batch, as_released)}) == 1
