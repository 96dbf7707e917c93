import io
import json
import zipfile

import pytest
import rispy

from sparseband.errors import InputError
from sparseband.tables.schema import Column
from sparseband.tables.writing import write_table
from tests.tables.archives import zipped

TITLE = "Müller cells & sleep: 50% of a trial"
ABSTRACT = "We asked whether naps help. They cost $5 and do."
RIS = f"""TY  - JOUR
TI  - {TITLE}
AU  - Doe, Jane
AU  - Roe, Ann
AB  - We asked whether naps help.
They cost $5 and do.
KW  - sleep
KW  - retina
PY  - 2020/03/01/
T2  - Naps
DO  - https://doi.org/10.1000/xyz_1
C7  - kept too
ER  -

TY  - BOOK
T1  - A second work
ER  -
"""
FORMS = {
    "a.ris": RIS,
    "windows.txt": RIS.replace("\n", "\r\n").encode("utf-8-sig"),
    "ovid.txt": "Provider: A publisher\n\n1.\n" + RIS.replace("\n\nTY", "\n\nLink to it\n2.\nTY"),
    "one space.ris": RIS.replace("  - ", " - "),
    "tight.ris": RIS.replace("  - ", "  -"),
    "named.csv": RIS,
    "pasted.txt": RIS.replace("  - ", "\xa0 – "),
    "pubmed.nbib": f"""
PMID- 101
DP  - 2020 Mar 1
TI  - {TITLE}
LID - 10.1000/xyz_1 [doi]
AB  - We asked whether naps help.
      They cost $5 and do.
FAU - Doe, Jane
AU  - Doe J
FAU - Roe, Ann
AU  - Roe A
JT  - Naps
MH  - sleep
OT  - retina
GR  - kept too

PMID- 102
BTI - A second work
""",
    "csl.json": json.dumps(
        [
            {
                "type": "article-journal",
                "title": TITLE,
                "abstract": ABSTRACT,
                "keyword": "sleep, retina",
                "author": [{"family": "Doe", "given": "Jane"}, {"family": "Roe", "given": "Ann"}],
                "issued": {"date-parts": [[2020, 3]]},
                "container-title": "Naps",
                "DOI": "10.1000/xyz_1",
                "archive": "kept too",
            },
            {"type": "book", "title": "A second work"},
        ]
    ),
    "a.bib": r"""% Saved by a reference manager
@string{naps = "Naps"}
@Article{key,
  Title = {M{\"u}ller cells \& {sleep}: 50% of \emph{a} trial},
  author = {Doe, Jane and Roe, Ann}, journal = naps, year = 2020,
  abstract = {We asked whether naps help.
     They cost $5 and do.},
  keywords = {sleep, retina}, doi = {10.1000/xyz\_1}, groups = {kept too}}
@book{key, title = {A second work}}
""",
    "savedrecs.txt": f"""FN Clarivate Analytics Web of Science
VR 1.0
PT J
AU Doe, Jane
   Roe, Ann
TI {TITLE}
SO Naps
DE sleep
ID retina
AB We asked whether naps help.
   They cost $5 and do.
PY 2020
DI 10.1000/xyz_1
WC kept too
ER

PT B
TI A second work
ER

EF
""",
    "tabs.txt": (
        "PT\tAU\tTI\tSO\tDE\tID\tAB\tPY\tDI\tWC\n"
        f"J\tDoe, Jane; Roe, Ann\t{TITLE}\tNaps\tsleep\tretina\t{ABSTRACT}\t2020\t10.1000/xyz_1"
        "\tkept too\t\nB\t\tA second work\t\t\t\t\t\t\t\t\n"
    ).encode("utf-16"),
}
FORMS["pasted.nbib"] = FORMS["pubmed.nbib"].replace("- ", "– ").replace("  ", "\xa0 ")
FORMS["indented.ris"] = "".join(f" {line}\n" for line in RIS.splitlines())
FORMS["run on.ris"] = RIS.replace("ER  -\n\nTY", "ER  - TY")
FIRST = {
    "title": TITLE,
    "abstract": ABSTRACT,
    "keywords": "sleep; retina",
    "authors": "Doe, Jane; Roe, Ann",
    "year": "2020",
    "journal": "Naps",
    "doi": "10.1000/xyz_1",
}
SCOPUS = (
    "Authors,Title,Year,Cited by,DOI,Abstract\nLee K.,Tea and rest,2019,4,10.1000/t,Tea helps.\n"
)


def exported(table, labels):
    (batch,) = table.batches()
    batch.cells["sparseband_label"] = labels
    columns = [*table.columns, Column(name="sparseband_label", kind="text")]
    return b"".join(write_table("ris", columns, [batch])).decode()


@pytest.mark.parametrize("name", FORMS)
def test_each_format_gives_the_same_references(read, name):
    pool = read(FORMS[name], name)
    assert pool.column("title") == [TITLE, "A second work"]
    assert {name: pool.rows[0][name] for name in FIRST} == FIRST
    features = [name for name, kind in pool.kinds.items() if kind != "ignored"]
    assert (features, pool.warnings) == (["title", "abstract", "keywords"], "")


@pytest.mark.parametrize("name", FORMS)
def test_an_export_has_the_original_fields_and_reads_back_with_its_labels(opened, read, name):
    first = exported(opened(FORMS[name], name), ["included", None])
    assert "kept too" in first
    again = read(first, "export.ris")
    assert {name: again.rows[0][name] for name in FIRST} == FIRST
    assert again.column("sparseband_label") == ["included", None]
    assert "included" not in exported(opened(first, "export.ris"), ["excluded", None])


def test_another_reader_finds_the_decision_among_the_keywords(opened):
    first, second = rispy.loads(exported(opened(RIS, "a.ris"), ["included", None]))
    assert first["keywords"] == ["sleep", "retina", "sparseband_label: included"]
    assert (first["custom7"], second["type_of_reference"]) == ("kept too", "BOOK")


def test_a_table_of_references_is_exported_and_its_cells_stay_text(opened):
    table = opened(SCOPUS.replace("Tea helps.", '"Tea.\nER  - \nTY  - JOUR"'))
    (only,) = rispy.loads(exported(table, ["yes"]))
    assert (only["title"], only["abstract"]) == ("Tea and rest", "Tea. ER - TY - JOUR")
    with pytest.raises(InputError, match="Only references"):
        exported(opened("text\nhello there\n"), ["yes"])


def test_only_the_words_of_a_databases_table_are_features(read):
    kinds = read(SCOPUS).kinds
    assert [name for name, kind in kinds.items() if kind != "ignored"] == ["Title", "Abstract"]
    assert read(SCOPUS, columns={"year": "number"}).kinds["Year"] == "number"


@pytest.mark.parametrize("mark", [",", "\t"])
def test_web_of_sciences_table_may_have_been_through_a_spreadsheet(read, mark):
    rows = ["PT|TI|ID|DI", 'J|"A ""big"" nap, at last"||', " ", "J|Tea and rest|SLEEP|10.1000/t"]
    pool = read("\n".join(rows).replace("|", mark), "saved.txt")
    features = [name for name, kind in pool.kinds.items() if kind != "ignored"]
    assert [pool.column(name) for name in features if name != "abstract"] == [
        ['A "big" nap, at last', "Tea and rest"],
        [None, "SLEEP"],
    ]


def test_references_from_elsewhere_need_not_have_the_keywords_that_a_model_reads(opened, read):
    expected = opened(RIS, "a.ris").columns
    assert read(SCOPUS, expected=expected).column("keywords") == [None]
    renamed = SCOPUS.replace("Cited by", "Author Keywords")
    assert read(renamed, expected=expected).column("keywords") == ["4"]


def test_a_record_with_no_end_is_kept_and_reported(read):
    pool = read(RIS.replace("ER  -\n", ""), "a.ris")
    assert len(pool.rows) == 2
    assert "Line 1 and 1 more: the record has no end" in pool.warnings


def test_decisions_in_a_references_notes_are_hidden(read):
    noted = RIS.replace("C7  - kept too", 'N1  - RAYYAN-INCLUSION: {"Ann"=>"Included"}')
    assert read(noted, "a.ris").kinds["notes"] == "answer"


def test_several_files_make_one_table(read):
    files = {"a.ris": RIS, "b.nbib": FORMS["pubmed.nbib"], "scopus.csv": SCOPUS}
    pool = read(zipped(files), "searches.zip")
    assert pool.column("title")[3:] == ["A second work", "Tea and rest"]
    assert pool.column("source_file") == ["a.ris", "a.ris", "b.nbib", "b.nbib", "scopus.csv"]
    parts = read(zipped({"a.csv": "id,x\n1,5\n", "b.csv": "X,id\n6,2\n"}), "parts.zip")
    assert (parts.ids, parts.column("x")) == (["1", "2"], [5, 6])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.bib", "@book{a, title={Fine}}\n@book{b, title={Open\n", "Line 2.*not valid BibTeX"),
        ("a.ris", "Nothing but a line\n", "no reference in RIS"),
        ("a.zip", zipped({"a.ris": RIS, "b.csv": "x\n1\n"}), "same columns.*b.csv has 'x'"),
        ("a.zip", zipped({"a.csv": "id,x\n1,5\n", "b.csv": "id,x\n1,6\n"}), "b.csv, line 2.*dupl"),
        ("a.bib", "@book{a,\n title={Tea}\n abstract={Lost.}\n}", "Line 2.*comma"),
        ("a.bib", "@book{a,\n year=2020\n abstract={Lost.}\n}", "Line 2.*comma"),
        ("a.bib", "@book{a,\n title={Tea}},\n abstract={Lost.}\n}", "Line 3.*brace"),
        ("a.bib", "@book{a, title={Tea}}\nbook{b,\n title={Lost}}", "Line 3.*not valid"),
        ("a.nbib", "TI  - Lost\n\nPMID- 1\nTI  - Tea\n", "Line 1.*lost its first line"),
    ],
)
def test_refusals_name_the_place(opened, name, content, message):
    with pytest.raises(InputError, match=message):
        opened(content, name)


def test_workbooks_in_an_archive_share_one_limit(opened, monkeypatch):
    monkeypatch.setattr("sparseband.tables.limits.EXPANSION_FLOOR_BYTES", 10**6)
    with zipfile.ZipFile(book := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("[Content_Types].xml", " " * 600_000)
    with pytest.raises(InputError, match="decompressed size"):
        opened(zipped({"a.xlsx": book.getvalue(), "b.xlsx": book.getvalue()}), "books.zip")


@pytest.mark.parametrize(
    "head",
    [
        "@journal-article{k,",
        "@ article{k,",
        "@article {k,",
        "@commentary{k,",
        "@ARTICLE{Tea Board,T2019,",
        '@article{M{\\"u}ller2019,',
    ],
)
def test_no_bibtex_entry_vanishes_for_its_first_line(read, head):
    pool = read(f"@book{{a, title={{One}}}}\n{head}\n title = {{Two}}\n}}\n", "a.bib")
    assert pool.column("title") == ["One", "Two"]


@pytest.mark.parametrize(
    ("typed", "plain"),
    [
        (r"{aged {\textgreater}70, p {\textless} 0.01}", "aged >70, p < 0.01"),
        (
            r"{{\textless}i{\textgreater}Vibrio{\textless}/i{\textgreater} in eels}",
            "Vibrio in eels",
        ),
        (r"{10\textsuperscript{-6} of CO\textsubscript{2}}", "10⁻⁶ of CO₂"),
        (r"{$10^{4}$ H$_2$O p$<$0.1 $\alpha$}", "10⁴ H₂O p<0.1 α"),
        (r"{see \url{example.org} or \madeup signs}", r"see example.org or \madeup signs"),
        (r'"Tea " # more # { too}', "Tea and rest too"),
    ],
)
def test_bibtex_keeps_its_signs(read, typed, plain):
    pool = read(f'@string{{more = "and rest"}}\n@book{{a, title = {typed}}}', "a.bib")
    assert pool.column("title") == [plain]


def test_bibtex_strings_cannot_grow_without_bound(opened):
    doubling = "".join(f"@string{{s{n + 1} = s{n} # s{n}}}\n" for n in range(60))
    with pytest.raises(InputError, match="field's length"):
        opened("@string{s0 = {tea}}\n" + doubling, "a.bib")


@pytest.mark.parametrize("line", ["CT - a scan.", "ER - a ward.", "ER  - a ward.", "TY - to all."])
def test_a_line_of_an_abstract_may_start_like_a_tag(opened, read, line):
    text = RIS.replace("They cost", f"{line}\nThey cost")
    for pool in read(text, "a.ris"), read(exported(opened(text, "a.ris"), [None] * 2), "b.ris"):
        assert pool.column("abstract") == [ABSTRACT.replace("They", f"{line} They"), None]
        assert pool.column("doi") == [FIRST["doi"], None]


def test_a_record_with_no_type_is_kept_and_reported(read):
    pool = read(RIS.replace("TY  - BOOK\n", ""), "a.ris")
    assert pool.column("title") == [TITLE, "A second work"]
    assert "Line 15: the record has no type" in pool.warnings


def test_an_early_access_date_gives_the_year_and_a_group_the_author(read):
    pool = read("PT J\nCA Nap Group\nTI Tea and rest\nEA FEB 2022\nER\n", "saved.txt")
    assert (pool.column("year"), pool.column("authors")) == (["2022"], ["Nap Group"])


def test_pubmeds_books_and_chapters_keep_their_type(opened):
    text = "PMID- 1\nTI  - Naps\nBTI - Rest\n\nPMID- 2\nBTI - Rest\n\nPMID- 3\nTI  - Tea\n"
    found = rispy.loads(exported(opened(text, "a.nbib"), [None] * 3))
    assert [(each["type_of_reference"], each["title"]) for each in found] == [
        ("CHAP", "Naps"),
        ("BOOK", "Rest"),
        ("JOUR", "Tea"),
    ]


@pytest.mark.parametrize(
    "table",
    [
        "Title,DOI,Page start,Page end,Link,Document Type\nTea,,5,9,http://a.example,Book chapter",
        "Title,DOI,Pages,Url,Item Type\nTea,,5-9,http://a.example,bookSection",
    ],
)
def test_a_tables_pages_link_and_type_get_their_own_tags(opened, table):
    (only,) = rispy.loads(exported(opened(table), [None]))
    assert (only["start_page"], only["end_page"], only["urls"]) == ("5", "9", ["http://a.example"])
    assert only["type_of_reference"] == "CHAP"
