"""Decisions that go out in an export, through another tool's reader and writer, and come back."""

import csv
import io

import bibtexparser
import pandas as pd
import pytest
import rispy
from bibtexparser.model import Entry, Field

from sparseband.tables.batch import Batch
from sparseband.tables.schema import Column
from sparseband.tables.writing import write_table

RIS = "TY  - JOUR\nTI  - Tea and rest\nAB  - Tea helps.\nKW  - tea\nN1  - mine\nER  - \n"
DECISION = ("sparseband_label", "sparseband_annotator")


def exported(columns, batch, *decision):
    batch.cells.update({name: [cell] for name, cell in zip(DECISION, decision, strict=True)})
    ours = [Column(name=name, kind="text") for name in DECISION]
    return b"".join(write_table("ris", [*columns, *ours], [batch])).decode()


def decided(table, *decision):
    return exported(table.columns, next(table.batches()), *decision)


def as_ris(entry):
    return rispy.dumps([entry]), "back.ris"


def with_notes_in_html(entry):
    return as_ris(entry | {"notes": [f"<p>{note}</p>" for note in entry["notes"]]})


def with_one_tag_for_a_list(entry):
    return as_ris(entry | {name: ["\n".join(entry[name])] for name in ("keywords", "notes")})


def as_csv(entry):
    tags, notes = "; ".join(sorted(entry["keywords"])), "; ".join(entry["notes"])
    rows = [["Title", "Abstract Note", "Manual Tags", "Notes"], ["Tea", "Tea helps.", tags, notes]]
    csv.writer(text := io.StringIO()).writerows(rows)
    return text.getvalue(), "back.csv"


def as_a_frame(entry):
    return pd.DataFrame([entry]).to_csv(index=False), "back.csv"


def as_bibtex(entry):
    fields = {
        "title": entry["title"],
        "keywords": ", ".join(entry["keywords"]),
        "annote": "\n\n".join(entry["notes"]),
    }
    escaped = [Field(name, value.replace("_", r"\_")) for name, value in fields.items()]
    library = bibtexparser.Library([Entry("article", "key", escaped)])
    return bibtexparser.write_string(library), "back.bib"


@pytest.mark.parametrize(
    "manager", [as_ris, with_notes_in_html, with_one_tag_for_a_list, as_csv, as_a_frame, as_bibtex]
)
def test_a_record_comes_back_with_one_decision_and_who_made_it(opened, read, manager):
    (entry,) = rispy.loads(decided(opened(RIS, "a.ris"), "included", "Anna"))
    pool = read(*manager(entry))
    (row,) = pool.rows
    assert [row.pop(name) for name in DECISION] == ["included", "Anna"]
    assert pool.kinds["sparseband_label"] == "answer"
    assert "sparseband_" not in str(list(row.values()))
    (corrected,) = rispy.loads(decided(opened(*manager(entry)), "excluded", "Ben"))
    assert corrected["keywords"] == ["tea", "sparseband_label: excluded"]
    assert corrected["notes"][1:] == ["sparseband_label: excluded", "sparseband_annotator: Ben"]
    assert "mine" in corrected["notes"][0]


@pytest.mark.parametrize("manager", [as_ris, as_csv])
def test_a_class_name_may_hold_what_parts_keywords(opened, read, manager):
    (entry,) = rispy.loads(decided(opened(RIS, "a.ris"), "no; wrong age, or sex", "Doe, Anna"))
    (row,) = read(*manager(entry)).rows
    assert [row[name] for name in DECISION] == ["no; wrong age, or sex", "Doe, Anna"]


def test_a_keyword_changed_in_the_manager_holds_and_is_not_credited_to_the_first_person(
    opened, read
):
    text = decided(opened(RIS, "a.ris"), "included", "Anna").replace("included", "excluded", 1)
    (row,) = read(text, "back.ris").rows
    assert [row.get(name) for name in DECISION] == ["excluded", None]


def test_a_decision_that_an_earlier_release_stored_in_the_record_is_not_exported():
    record = (
        "TY  - JOUR\nTI  - Tea\nKW  - sparseband_label: no\ntea\nN1  - <p>sparseband_label: no</p>"
    )
    batch = Batch(["0"], {"sparseband_ris": [record]}, {})
    text = exported([Column(name="sparseband_ris", kind="ignored")], batch, "yes", None)
    (entry,) = rispy.loads(text)
    assert entry["keywords"] == ["tea", "sparseband_label: yes"]
    assert entry["notes"] == ["sparseband_label: yes"]
