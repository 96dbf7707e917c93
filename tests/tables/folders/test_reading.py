"""A folder or an archive as a table."""

import gzip
import json
import stat
import tarfile
from zipfile import ZipInfo

import pytest

from sparseband.errors import InputError, LimitError
from sparseband.tables.batch import concatenate
from sparseband.tables.folders import members
from sparseband.tables.folders.bundles import opened_files
from sparseband.tables.reading import open_table
from sparseband.tables.schema import Column, ReadOptions
from tests.support import documents
from tests.support.pictures import photos, write_folder, zipped

PHOTOS = photos(4)
RIS = "TY  - JOUR\nTI  - A study of {}\nER  - \n"


def rows_of(table):
    batch = concatenate(list(table.batches()))
    return {i: {n: c[row] for n, c in batch.cells.items()} for row, i in enumerate(batch.ids)}


def kinds_of(table):
    return {column.name: column.kind for column in table.columns}


@pytest.fixture
def archive(tmp_path):
    def archive(files, expected=None, **options):
        (path := tmp_path / "files.zip").write_bytes(zipped(files))
        return open_table(path, options=ReadOptions(**options), expected=expected)

    return archive


def test_a_folder_and_its_archives_give_the_same_rows(tmp_path, archive):
    files = PHOTOS | {"Ünï çødé.PNG": PHOTOS["cold/0.png"]}
    folder = write_folder(tmp_path / "photos", files)
    with tarfile.open(tmp_path / "photos.tar.gz", "w:gz") as packed:
        packed.add(folder, ".")
    table = open_table(folder)
    assert kinds_of(table) == {"id": "id", "image": "image", "folder": "answer"}
    rows = rows_of(table)
    assert {path: row["folder"] for path, row in rows.items()} == {
        path: path.rpartition("/")[0] or None for path in files
    }
    assert rows["Ünï çødé.PNG"]["image"] == rows["cold/0.png"]["image"]
    assert rows_of(open_table(tmp_path / "photos.tar.gz")) == rows
    assert rows_of(archive({p.replace("/", "\\"): c for p, c in files.items()})) == rows


def test_files_whose_names_are_not_text_stay_apart(tmp_path):
    names = ["caf\udce8.jpg", "caf\udce9.jpg", "left\\right.jpg"]
    write_folder(tmp_path, dict(zip(names, photos(3).values(), strict=True)))
    assert open_table(tmp_path).sample(9).ids == ["caf%E8.jpg", "caf%E9.jpg", "left%5Cright.jpg"]

    write_folder(tmp_path, dict.fromkeys(["caf\u00e9.jpg", "cafe\u0301.jpg"], b"x"))
    with pytest.raises(InputError, match="Two files"):
        open_table(tmp_path)


def test_hidden_files_go_unsaid_and_unreadable_ones_are_named(archive):
    hidden = [".DS_Store", "__MACOSX/cold/._0.png", "cold/Thumbs.db", ".git/a.png", "~$a.docx"]
    odd = {"bad.jpg": b"no picture", "empty.png": b"", "film.mov": b"x", "notes.txt": "x"}
    table = archive(PHOTOS | dict.fromkeys(hidden, b"x") | odd)
    assert rows_of(table).keys() == PHOTOS.keys()
    assert [warning.rpartition("): ")[2] for warning in table.warnings] == [
        "'bad.jpg'.",
        "'empty.png'.",
        "'film.mov', 'notes.txt'.",
    ]
    with pytest.raises(InputError, match=r"No file could be read.*'bad.jpg'"):
        archive({"bad.jpg": b"no picture"})


@pytest.mark.parametrize("name", ["../out.png", "/etc/out.png", "a/../../out.png", "C:\\out.png"])
def test_a_path_that_leaves_the_archive_is_refused(archive, name):
    with pytest.raises(InputError, match="leaves the folder"):
        archive(PHOTOS | {name: PHOTOS["cold/0.png"]})


def test_links_may_not_leave_the_folder(tmp_path, archive):
    link = ZipInfo("link.png")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    with pytest.raises(InputError, match="holds a link"):
        archive(PHOTOS | {link: "../secret.png"})
    folder = write_folder(tmp_path / "photos", PHOTOS)
    (folder / "inner.png").symlink_to("cold/0.png")
    (folder / "loop").symlink_to(".")
    assert rows_of(open_table(folder)).keys() == {*PHOTOS, "inner.png"}
    (folder / "outer.png").symlink_to(tmp_path / "files.zip")
    with pytest.raises(InputError, match="leaves the folder"), opened_files([folder]):
        pass


def test_limits(archive, monkeypatch):
    monkeypatch.setattr("sparseband.tables.limits.EXPANSION_FLOOR_BYTES", 1000)
    with pytest.raises(LimitError, match="decompressed size"):
        archive(PHOTOS | {"large.bmp": bytes(20_000_000)})
    monkeypatch.setattr(members, "FOLDER_FILES", 3)
    with pytest.raises(LimitError, match="number of files"):
        archive(PHOTOS)


@pytest.mark.parametrize("start", ["", "./", "photos/", "/home/me/photos/", "D:\\photos\\"])
def test_a_table_of_paths_gives_the_files_its_columns(archive, start):
    lines = [f"k{n},{start}{path},{n}.5,x" for n, path in enumerate(list(PHOTOS)[:3])]
    table = archive(PHOTOS | {"a.csv": "\n".join(["id,where,price,label", *lines, "k,no.png,1,x"])})
    assert kinds_of(table) == {
        **{"id": "id", "image": "image", "folder": "answer"},
        **{"source_id": "ignored", "price": "number", "label": "answer"},
    }
    prices = {path: row["price"] for path, row in rows_of(table).items()}
    assert prices == dict(zip(PHOTOS, [0.5, 1.5, 2.5, None], strict=True))
    assert "Left out 1 file (in a.csv, but not found): 'no.png'." in table.warnings


def test_a_table_of_several_folders_is_joined_only_to_the_one_given(tmp_path):
    lines = [f"{part}/{path},{part}" for part in ("test", "train") for path in PHOTOS]
    files = {"a.csv": "\n".join(["path,label", *lines])}
    table = open_table(write_folder(tmp_path / "train", PHOTOS | files))
    assert [row["label"] for row in rows_of(table).values()] == ["train"] * 4
    assert "together with their folder" in open_table(tmp_path / "train/a.csv").warnings[0]


def test_an_export_finds_its_files_by_their_content(archive):
    before = rows_of(archive(PHOTOS))
    lines = [f"{path},{row['image']},{path}" for path, row in before.items()]
    export = "\n".join(["id,image,sparseband_label", *lines]).encode()
    a, b, c, d = PHOTOS
    other = photos(1, first=8)["cold/8.png"]
    table = archive({a: PHOTOS[b], b: PHOTOS[a], "moved.png": PHOTOS[c], d: other, "e.csv": export})
    labels = {path: row["sparseband_label"] for path, row in rows_of(table).items()}
    assert labels == {a: b, b: a, "moved.png": c, d: None}
    assert any(d in warning for warning in table.warnings)


def test_a_table_may_mix_names_with_longer_paths(tmp_path):
    files = dict(zip(["0.png", "1.png", "2.png"], PHOTOS.values(), strict=False))
    files["t.csv"] = b"path,price\n0.png,1\nalbum/1.png,2\n./2.png,3"
    rows = rows_of(open_table(write_folder(tmp_path / "album", files)))
    assert [float(row["price"]) for row in rows.values()] == [1, 2, 3]


def test_an_encoding_is_only_for_documents_that_do_not_tell_their_own(archive):
    text = "Футбольная команда выиграла матч в субботу вечером"
    files = {f"{name}.txt": text.encode(name) for name in ("cp1251", "utf-8", "utf-16")}
    files["page.html"] = f'<meta charset="koi8-r"><p>{text}'.encode("koi8-r")
    assert {row["text"] for row in rows_of(archive(files, encoding="cp1251")).values()} == {text}
    assert any("Windows-1252: 'cp1251.txt'." in each for each in archive(files).warnings)


def test_what_other_tools_leave_beside_pictures_is_passed_over(archive):
    sidecars = {f"{path}.json": f'[{{"title": "{path}"}}]' for path in photos(12)}
    boxes = {path.replace(".png", ".txt"): "0 .5 .5 .1 .1" for path in PHOTOS} | {
        "classes.txt": "a"
    }
    for files, reason in (
        (photos(12) | sidecars, "only one table"),
        (PHOTOS | boxes, "not among the pictures"),
        (PHOTOS | {"a.json": '{"images": [{"file_name": "cold/0.png"'}, "a table with a fault"),
        (PHOTOS | {"a.csv": "a,b\n1,2"}, "no column of it"),
    ):
        table = archive(files)
        assert list(kinds_of(table)) == ["id", "image", "folder"]
        assert reason in table.warnings[0]


def test_a_table_never_names_a_file_on_the_disk(tmp_path, archive):
    secret = write_folder(tmp_path, {"secret.png": PHOTOS["cold/0.png"]}) / "secret.png"
    with pytest.raises(InputError, match=r"line 3: the path .* leaves the folder"):
        archive(PHOTOS | {"a.csv": f"path,n\ncold/0.png,1\n{secret},2"})
    with pytest.raises(InputError, match="Paths and addresses are never opened"):
        rows_of(archive({"a.csv": f"path,n\n{secret},1"}, columns={"path": "image"}))


def test_documents_become_text(archive):
    page = "<title>Café</title><script>x()</script><p>One <b>bo</b>ld\nline<p>Two<br>Three"
    table = archive(
        {
            "a.txt": "Café\r\nau lait".encode("utf-16"),
            "b.md": "# Café",
            "c.html": f'<meta charset="latin-1"><style>p {{}}</style>{page}'.encode("latin-1"),
            "d.pdf": documents.pdf("Café on paper"),
            "e.docx": documents.word("Café", cell="in a table"),
            "f.eml": documents.email("Très urgent", "<p>Café <i>noir</i>", "html"),
            "scan.pdf": documents.scan(),
            "torn.docx": b"PK",
        }
    )
    rows = rows_of(table)
    assert [row["text"] for row in rows.values()] == [
        "Café\nau lait",
        "# Café",
        "Café\nOne bold line\nTwo\nThree",
        "Café on paper",
        "Café\nin a table",
        "Café noir",
    ]
    assert [rows["f.eml"][name] for name in ("subject", "sender", "date")] == [
        "Très urgent",
        "Shop <shop@example.com>",
        "2026-03-03T09:30:00+00:00",
    ]
    assert "Left out 1 file (no text; a scan needs OCR first): 'scan.pdf'." in table.warnings
    assert "Left out 1 file (damaged, locked, or not DOCX): 'torn.docx'." in table.warnings


def test_text_files_are_documents_unless_they_hold_rows(tmp_path, archive):
    letters = {f"{n}.txt": f"Dear reader, hello.\n\nThis is letter {n}.\n" for n in range(12)}
    few = dict(list(letters.items())[:2])
    assert archive(letters).rows == 12
    assert open_table(write_folder(tmp_path / "few", few)).rows == 2
    assert archive(few, format="documents").rows == 2
    for by_line in (archive(few), archive(few, format="text")):
        assert by_line.rows == 4
        assert "set `format` to documents" in by_line.warnings[0]
    references = archive({f"{n}.txt": RIS.format(n) + RIS.format(-n) for n in range(12)})
    assert (references.rows, references.is_folder) == (24, False)
    tables = write_folder(
        tmp_path / "tables", {f"{n}.txt": "text\tn\na b\t1\nc d\t2" for n in "ab"}
    )
    assert open_table(tables).rows == 4


def test_documents_take_the_columns_of_the_model_that_reads_them(archive, tmp_path):
    expected = [Column(name="subject", kind="text"), Column(name="body", kind="text")]
    [row] = rows_of(archive({"a.md": "Hello"}, expected)).values()
    assert (row["subject"], row["body"]) == (None, "Hello")
    learned = archive({"a.txt": "x"}, format="documents").columns
    letter = write_folder(tmp_path, {"letter.txt": "Dear you\nGoodbye"}) / "letter.txt"
    assert open_table(letter, expected=[c for c in learned if c.kind == "text"]).rows == 1
    assert open_table(letter, expected=[Column(name="text", kind="text")]).rows == 2


def test_tables_are_unpacked_by_one_rule_whatever_holds_them(tmp_path, archive):
    files = {"b.csv": b"x\n1\n", "a.csv": b"x\n2\n", "~$a.xlsx": b"lock", "Thumbs.db": b"\0"}
    assert archive(files).files() == [("b.csv", 1), ("a.csv", 1)]
    assert archive({"../data/a.csv": b"x\n1\n"}).rows == 1
    with pytest.raises(InputError, match=r"a\.csv\.gz: .* compressed twice"):
        open_table(write_folder(tmp_path / "parts", {"a.csv.gz": gzip.compress(b"x\n1\n")}))


def test_a_large_table_in_a_folder_is_not_taken_for_a_compressed_one(tmp_path):
    rows = json.dumps({"rows": [{"text": "The box was torn. " * 100}] * 700})
    assert open_table(write_folder(tmp_path, {"a.json": rows.encode()})).rows == 700
