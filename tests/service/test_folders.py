"""Pools of pictures and documents. tests/torch has those that need the real networks."""

import csv
import io
from contextlib import closing
from importlib.util import find_spec
from zipfile import ZipFile

import httpx
import pytest
import sqlalchemy as sa
from PIL import Image
from typer import Typer
from typer.testing import CliRunner

from sparseband import ApiError, Client, InputError, load_model
from sparseband.cli.predict import predict
from sparseband.features.picture_model import Pixels
from sparseband.features.pictures import PICTURES_PER_RUN
from sparseband.service import jobs
from sparseband.service.access.tokens import create_token
from sparseband.service.config import Config
from sparseband.service.context import Context
from sparseband.service.pools.backlog import FIRST_PICTURES
from sparseband.service.pools.job import run_import
from sparseband.service.pools.records import show_pool
from sparseband.service.pools.uploads import ImportOptions, receive_upload
from sparseband.service.quickstart.local_file import LocalFile, copy_of
from sparseband.service.quickstart.sessions import open_session
from sparseband.service.storage import schema
from sparseband.service.storage.backends import connect
from sparseband.service.storage.migrations import open_database
from sparseband.tables.folders.bundles import opened_files
from tests.support import documents
from tests.support.databases import one_database
from tests.support.pictures import TONES, data_uri, photos, saved, tone_of, write_folder, zipped
from tests.support.samples import CLASSES, eventually, message_label, messages
from tests.support.servers import ADMIN_TOKEN

PHOTOS = photos(40)
ALBUM = PHOTOS | {"copy/0.png": PHOTOS["cold/0.png"]}


def labels_of(session):
    return {label.item_id: label.label for label in session.labels()}


def cut_short(content):
    """Its header is whole, so only decoding it shows the damage."""
    return content[: len(content) // 2]


@pytest.fixture(scope="module")
def album(upload):
    torn = {"torn.png": cut_short(PHOTOS["cold/2.png"])}
    return upload(zipped(ALBUM | torn), "photos.zip", pixels=True)


@pytest.fixture(scope="module")
def trained(client, album):
    session = client.create_session(album.id, TONES)
    session.label({path: tone_of(path) for path in list(PHOTOS)[:10]})
    session.model()
    return session


@pytest.fixture
def context(server):
    context = Context.create(Config(), open_database(server.settings["database"]))
    yield context
    context.database.close()


def test_each_picture_is_an_item_and_copies_are_one(client, album):
    assert (album.rows, album.duplicates) == (41, 1)
    assert [warning for warning in album.warnings if "'torn.png'" in warning]
    items = {item.id: item.data for item in client.items(album.id)}
    assert items.keys() == {*PHOTOS, "copy/0.png"}
    assert items["copy/0.png"].keys() == {"image"}  # its folder is kept from labelers


@one_database
def test_the_server_the_model_file_and_the_command_agree(trained, client, album, tmp_path):
    new = photos(4, first=100)
    truth = list(map(tone_of, new))
    sent = trained.predict([{"image": data_uri(content)} for content in new.values()])
    assert [each.label for each in sent] == truth
    folder = write_folder(tmp_path / "new", new | {"torn.png": cut_short(PHOTOS["cold/2.png"])})
    trained.save_model(tmp_path / "model")
    scores = load_model(tmp_path / "model").decision_function([folder / path for path in new])
    assert scores.tolist() == pytest.approx([each.score for each in sent], abs=1e-5)

    command = Typer()
    command.command()(predict)
    result = CliRunner().invoke(command, [str(tmp_path / "model"), str(folder)])
    rows = csv.DictReader(io.StringIO(result.stdout))
    assert {row["id"]: row["sparseband_prediction"] for row in rows} == {p: tone_of(p) for p in new}
    assert "'torn.png'" in result.stderr


@one_database
def test_a_picture_is_sent_as_a_path_or_named_by_its_digest(trained, client, album, tmp_path):
    [item] = client.items(album.id, "warm/11.png")
    path = write_folder(tmp_path, PHOTOS) / item.id
    stored, sent = trained.predict([item.data, {"image": path}])
    assert (stored.label, stored.score) == ("warm", pytest.approx(sent.score))


@one_database
@pytest.mark.parametrize(
    "cell",
    [__file__, "http://127.0.0.1:9/a.png", "data:image/png;base64,AAAA", f"sha256:{64 * '0'}"],
)
def test_only_a_picture_itself_is_scored_or_added(trained, client, album, cell):
    with pytest.raises(ApiError, match=r"never opened|cannot be used"):
        trained.predict([{"image": cell}])
    with pytest.raises(InputError, match=r"never opened|cannot be used|no file"):
        client.add_rows(album.id, [{"id": "new", "image": cell}])


@one_database
def test_the_model_shows_pictures_of_each_class(trained, http):
    shown = http.get(f"/v1/sessions/{trained.id}/model/pictures").json()["classes"]
    assert [each["label"] for each in shown] == TONES
    for each in shown:
        typical, unsure = ([item["id"] for item in each[key]] for key in ("typical", "least_sure"))
        assert {tone_of(path) for path in typical + unsure} == {each["label"]}
        sent = trained.predict([{"image": data_uri(ALBUM[path])} for path in typical + unsure])
        margins = [abs(prediction.score) for prediction in sent]
        assert min(margins[: len(typical)]) > max(margins[len(typical) :])


@one_database
def test_copies_are_sorted_into_a_folder_for_each_class(client, album, session, tmp_path):
    sorting = client.create_session(album.id, ["../cold", "warm"])
    sorting.label({"cold/0.png": "../cold", "cold/2.png": "../cold", "warm/1.png": "warm"})

    def sorted_files(of=sorting, **query):
        archive = ZipFile(of.export_files(tmp_path / "sorted.zip", **query))
        return {name: archive.read(name) for name in archive.namelist()}

    safe = {path.replace("cold/", "_._cold/"): content for path, content in PHOTOS.items()}
    assert sorted_files() == safe | {"_._cold/0 (2).png": PHOTOS["cold/0.png"]}
    assert len(sorted_files(labeled_only=True)) == 4
    sorting.label({"cold/4.png": "warm"})
    assert "warm/4.png" in sorted_files()
    assert {
        path.split("/")[0] for path in sorted_files(client.create_session(album.id, TONES))
    } == {"_unsorted"}
    with pytest.raises(ApiError, match="Only a pool of pictures"):
        sorted_files(session)


@one_database
def test_teams_audits_and_novelty_work_on_pictures(client, upload):
    files = photos(120, first=2000)
    session = client.create_session(upload(zipped(files), "a.zip", pixels=True).id, TONES, votes=2)

    def answer(count, **queue):
        for annotator in ("ada", "bo"):
            items = session.next(count, annotator=annotator, **queue).items
            session.label({item.id: tone_of(item.id) for item in items}, annotator=annotator)

    answer(12)
    session.model()
    audit = session.audit(session.start_audit(20).id)
    answer(20, audit=True)
    assert session.audit(audit.id).estimates.accuracy.value == 1
    green = saved(Image.new("RGB", (32, 24), "green"))
    usual, odd = session.predict(
        [{"image": data_uri(each)} for each in (ALBUM["cold/0.png"], green)]
    )
    assert usual.novelty < odd.novelty > 0.95


@one_database
@pytest.mark.parametrize("settings", [{"goal": "find"}, {"strategy": "svm"}, {"plain": True}])
def test_other_ways_of_learning_work_on_pictures(client, album, settings):
    session = client.create_session(album.id, TONES, descriptions={"warm": "Red"}, **settings)
    session.label({path: tone_of(path) for path in list(PHOTOS)[:20]})
    assert session.model().effects == []
    [scored] = session.predict([{"image": data_uri(PHOTOS["warm/39.png"])}], explain=True)
    assert scored.label == "warm"


@one_database
def test_tags_work_on_pictures(client, http, album, tmp_path):
    tags = {"cold": ["blue"], "warm": ["red", "bright"]}
    session = client.create_session(album.id, tags=["blue", "bright", "red"])
    session.label({path: tags[tone_of(path)] for path in list(PHOTOS)[:20]})
    names = ZipFile(session.export_files(tmp_path / "sorted.zip")).namelist()
    assert sorted(name for name in names if name.endswith("/39.png")) == [
        "bright/39.png",
        "red/39.png",
    ]
    assert session.predict([{"image": data_uri(PHOTOS["cold/38.png"])}])[0].tags == ["blue"]
    model = load_model(session.save_model(tmp_path / "model"))
    assert list(model.predict([PHOTOS["cold/38.png"]])[0]) == ["blue"]
    shown = http.get(f"/v1/sessions/{session.id}/model/pictures").json()["classes"]
    assert {each["label"]: tone_of(each["typical"][0]["id"]) for each in shown} == {
        tag: tone for tone in tags for tag in tags[tone]
    }


def test_a_restart_encodes_nothing_twice(tmp_path, monkeypatch):
    context = Context.create(Config(), open_database(f"sqlite:///{tmp_path}/test.db"))
    archive, options = io.BytesIO(zipped(PHOTOS)), ImportOptions(pixels=True)
    pool_id = receive_upload(context, "photos.zip", archive, options, None)
    encoded, embed = [], Pixels.embed

    def embed_until_stopped(model, pictures):
        if len(encoded) == PICTURES_PER_RUN and not restarted:
            raise KeyboardInterrupt
        encoded.extend(picture for picture in pictures if picture.width == 32)
        return embed(model, pictures)

    monkeypatch.setattr(Pixels, "embed", embed_until_stopped)
    claim, restarted = jobs.claim_next(context.database, ["import"]), False
    with pytest.raises(KeyboardInterrupt):
        run_import(context, claim)
    restarted = True
    run_import(context, claim)
    assert show_pool(context, pool_id).rows == len(encoded) == len(PHOTOS)

    receive_upload(context, "again.zip", io.BytesIO(zipped(ALBUM)), options, None)
    run_import(context, jobs.claim_next(context.database, ["import"]))
    assert len(encoded) == len(PHOTOS)
    context.database.close()


@one_database
def test_subfolders_give_labels_or_guesses(client, album):
    assert client.create_session(album.id, TONES, labels_column="folder").info().labeled == 40
    guessed = client.create_session(album.id, TONES, guess_columns=["folder"])
    guessed.model()
    assert guessed.predict([{"image": data_uri(PHOTOS["warm/1.png"])}])[0].label == "warm"


@one_database
def test_files_are_added_from_a_folder_or_singly(client, tmp_path):
    pool = client.upload(write_folder(tmp_path / "first", photos(4)), pixels=True)
    more = write_folder(tmp_path / "more", photos(4, first=2))
    added = client.add_rows(pool.id, more)
    assert (pool.name, added.added, added.known) == ("first/", 2, 2)
    assert client.add_rows(pool.id, more / "warm/5.png").added == 1
    assert (client.pool(pool.id).rows, client.pool(pool.id).duplicates) == (7, 1)

    other = write_folder(tmp_path / "other", {"5.png": photos(1, first=8)["cold/8.png"]})
    with pytest.raises(InputError, match="other files at these paths: '5"):
        client.add_rows(pool.id, other)
    assert client.add_rows(pool.id, other, ids="new").added == 1


@one_database
def test_a_table_beside_the_folder_joins_it(client, tmp_path):
    lines = [f"photos/{path},{n},{tone_of(path)}" for n, path in enumerate(PHOTOS)]
    write_folder(tmp_path, {"a.csv": "\n".join(["file,price,label", *lines])})
    pool = client.upload(
        [write_folder(tmp_path / "photos", PHOTOS), tmp_path / "a.csv"], pixels=True
    )
    model = client.create_session(pool.id, TONES, labels_column="label").model()
    assert {column.name for column in model.columns} == {"image", "price"}
    assert {effect.column for effect in model.effects} <= {"price"}


def test_resuming_follows_the_folder(context, client, tmp_path):
    files = photos(12, first=200)
    folder = write_folder(tmp_path / "photos", files)

    def label():
        with opened_files([folder]) as named, copy_of(named) as (name, path):
            source = LocalFile(context, name, path, ImportOptions(pixels=True))
            session_id, label.notes = open_session(source, TONES)
        return client.session(session_id)

    session = label()
    labels = {path: tone_of(path) for path in list(files)[:6]}
    session.label(labels)
    session.set_note("warm/201.png", "Blurred")
    assert (label().id, label.notes) == (session.id, [])

    moves = {
        "cold/200.png": "kept.png",
        "warm/201.png": "cold/202.png",
        "cold/202.png": "warm/201.png",
    }
    (folder / "cold/200.png").unlink()
    (folder / "warm/203.png").unlink()
    write_folder(folder, {new: files[old] for old, new in moves.items()} | photos(1, first=220))
    write_folder(folder, {"cold/204.png": PHOTOS["warm/1.png"]})
    assert label().id == session.id
    assert label.notes[0] == "The file has changed. Rows: 1 added, 1 edited, 3 moved, 1 removed."
    del labels["warm/203.png"]
    assert labels_of(session) == {moves.get(path, path): tone for path, tone in labels.items()}
    assert session.info().edited == 1
    assert [note.item_id for note in session.notes()] == ["cold/202.png"]
    assert [e.label for e in session.history() if e.item_id == "cold/202.png"] == ["warm"]

    pool_id = session.info().pool_id  # the path that a file has left is free again
    again = [{"id": "cold/200.png", "image": data_uri(files["cold/200.png"])}]
    assert client.add_rows(pool_id, again).added == 1
    write_folder(folder, {"cold/200.png": files["cold/200.png"]})
    assert label().id == session.id
    ids = sorted(item.id for item in client.items(pool_id))
    assert ids == sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*.png"))


def test_labeling_can_start_before_all_are_encoded(client, http, upload):
    files = photos(FIRST_PICTURES + 30, first=1000)
    torn = {f"torn/{n}.png": cut_short(content) for n, content in enumerate(PHOTOS.values())}
    pool = upload(zipped(files | torn), "many.zip", pixels=True, start_early=True)
    session = client.create_session(pool.id, TONES, labels_column="folder")
    while pool.waiting or pool.addition.status == "processing":
        pool = type(pool)(**http.get(f"/v1/pools/{pool.id}", params={"wait": 5}).json())
    assert 0 < pool.addition.added <= 70
    assert sum(int(text.split()[2]) for text in pool.warnings if "Left out" in text) == len(torn)
    assert labels_of(session) == {path: tone_of(path) for path in files}


def test_documents_are_learned_from_and_their_originals_kept(client, http, tmp_path):
    files = {f"{row['id']}.txt": row["text"] for row in messages(60)}
    files["letter.eml"] = documents.email("Hello", "<script>alert(1)</script>Free prize", "html")
    pool = client.upload(write_folder(tmp_path / "mail", files))
    session = client.create_session(pool.id, CLASSES)
    session.label({path: message_label(path.removesuffix(".txt")) for path in list(files)[:30]})
    assert [column.name for column in session.model().columns] == ["text"]
    [letter] = client.items(pool.id, "letter.eml")
    reply = http.get(f"/v1/pools/{pool.id}/files/{letter.data['file']}")
    assert reply.content == session.read_file(letter.data["file"]) == files["letter.eml"]
    assert reply.headers["content-type"] == "application/octet-stream"
    assert reply.headers["content-disposition"] == "attachment"
    assert http.get(f"{reply.url}/thumbnail").status_code == 404
    edit = {"id": "letter.eml", "subject": "Hello", "text": "Corrected"}
    assert client.add_rows(pool.id, [edit]).changed == 1
    assert next(client.items(pool.id, "Corrected")).data["file"] == letter.data["file"]


def test_files_go_with_their_pool(client, upload, context):
    pool = upload(zipped(photos(3, first=300)), "gone.zip", pixels=True)
    [digest] = [item.data["image"] for item in client.items(pool.id, "300")]
    client.delete_pool(pool.id)
    for table in (schema.files, schema.pictures):
        eventually(lambda table=table: not count(context, table, digest))


def count(context, table, digest):
    with context.database.read() as db:
        return db.scalar(sa.select(sa.func.count()).where(table.c.digest == digest))


def test_files_are_only_for_those_who_may_read_their_rows(guarded_servers, tmp_path):
    server, token = guarded_servers.on("sqlite"), ADMIN_TOKEN
    lines = [f"{path},{n}" for n, path in enumerate(PHOTOS)]
    folder = write_folder(tmp_path / "photos", PHOTOS | {"a.csv": "\n".join(["at,size", *lines])})
    with Client(server.url, token=token) as client:
        pool, other = (client.upload(folder, pixels=True) for _ in range(2))
        session, elsewhere = (client.create_session(each.id, TONES) for each in (pool, other))
        digest = next(client.items(pool.id)).data["image"]

        def get(secret, part="/thumbnail"):
            headers = {"Authorization": f"Bearer {secret}"} if secret else {}
            url = f"{server.url}/v1/pools/{pool.id}/files/{digest}{part}"
            return httpx.get(url, headers=headers, trust_env=False)

        def invite(role, to):
            with closing(connect(server.settings["database"])) as database:
                return create_token(database, f"{role} {to.id}", role, [to.id])

        labeler = invite("labeler", session)
        assert Image.open(io.BytesIO(get(labeler).content)).format == "JPEG"
        assert get(labeler, "").content == PHOTOS["cold/0.png"]
        strangers = [None, invite("reader", session), invite("labeler", elsewhere)]
        for part in ("", "/thumbnail"):
            assert [get(each, part).status_code for each in strangers] == [401, 403, 403]
        session.set_dropped_columns(["image"])
        assert [get(each).status_code for each in (labeler, token)] == [404, 200]


@one_database
@pytest.mark.skipif(bool(find_spec("torch")), reason="PyTorch is installed")
def test_without_the_extra_the_message_says_how_to_install_it(upload):
    with pytest.raises(InputError, match=r"whl/cpu && pip install \"sparseband\[torch\]\""):
        upload(zipped(PHOTOS), "photos.zip")
