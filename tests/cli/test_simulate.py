import re
import signal

import pytest
from typer.testing import CliRunner

from sparseband import InputError, load_model
from sparseband.cli import app
from tests.support.databases import one_database
from tests.support.samples import csv_bytes, messages

SMALL = ("--rows", "1500", "--dimension", "20", "--planted", "3")


@pytest.fixture
def simulate(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(signal, "signal", lambda *_: None)
    (tmp_path / "messages.csv").write_bytes(csv_bytes(messages()))

    def simulate(*arguments):
        result = CliRunner().invoke(app, ["simulate", *arguments], catch_exceptions=False)
        assert result.exit_code == 0, result.output
        return result.stdout

    return simulate


def error_of(output):
    return float(re.search(r"Held-out error +([\d.]+)%", output)[1]) / 100


def test_a_file_becomes_a_readable_model_on_a_temporary_server(simulate):
    output = simulate("messages.csv", "--truth", "label", "--budget", "40", "--save-model", "out")
    assert re.search(r"Labels spent +40\n", output)
    assert error_of(output) < 0.1
    assert "Toward spam" in output
    signs = re.search(r"Signs of spam +(.*)", output)[1].split(", ")
    assert set(signs[:3]) <= {
        "free",
        "prize",
        "winner",
        "claim",
        "cash",
        "urgent",
        "offer",
        "bonus",
    }
    predictions = load_model("out").predict(["claim free cash prize", "see you at lunch mum"])
    assert predictions.tolist() == ["spam", "ham"]


@one_database
def test_many_classes_each_get_a_line(simulate, server, tmp_path):
    topics = {"billing": "invoice", "delivery": "parcel", "login": "password"}
    rows = [
        {"text": f"my {word} again, {row['text']}", "label": name}
        for name, word in topics.items()
        for row in messages(40)
    ]
    (tmp_path / "tickets.csv").write_bytes(csv_bytes(rows))
    options = ("--budget", "60", "--strategy", "svm", "--url", server.url)
    output = simulate("tickets.csv", "--truth", "label", *options)
    assert error_of(output) < 0.2
    for name, word in topics.items():
        assert re.search(rf"{name} +10 +[\d. ]+ {word}", output)


@one_database
def test_a_planted_halfspace_is_found_on_a_given_server(simulate, server, client):
    output = simulate(*SMALL, "--budget", "80", "--sparsity", "3", "--url", server.url)
    assert error_of(output) < 0.1
    assert re.search(r"found [23] of 3", output)
    session = client.session(re.search(r"with the id (\w+)", output)[1])
    assert {label.source for label in session.labels()} == {"automated"}
    assert session.info().labeled == 80


@one_database
def test_compare_prints_and_draws_each_strategy_and_leaves_nothing(
    simulate, server, client, tmp_path
):
    pools = len(list(client.pools()))
    options = ("--compare", "--runs", "1", "--budget", "20", "--plot", "plot.svg")
    output = simulate(*SMALL, *options, "--url", server.url)
    assert re.search(r"\n +20( +[\d.]+% \([\d.]+\)){3}", output)
    plot = (tmp_path / "plot.svg").read_text()
    assert all(name in plot for name in ("adaptive", "svm", "random"))
    assert len(list(client.pools())) == pools


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("messages.csv", "--truth"),
        ("--embeddings", "--embeddings needs a file"),
        ("--truth label", "--truth needs a file"),
        ("messages.csv --truth label --noise-rate 0.1", "--noise-rate is for planted pools"),
        ("absent.csv --truth label", "no file 'absent.csv'"),
        ("--sparsity few", "'few'"),
        ("--planted 30 --dimension 20", "from 1 to 20"),
        ("--rows 100 --noise-rate 0.7", "below 0.5"),
        ("--rows 1000000000", "upload limit"),
        ("--save-model absent/model", "cannot be written"),
        ("--compare --plot plot.txt", ".png"),
        ("--compare --save-model model", "many sessions"),
        ("--goal find", "needs a labeled file"),
        ("--recall 0.9", "needs --goal find"),
        ("messages.csv --truth label --goal find --compare", "cannot go with --goal find"),
    ],
)
def test_bad_options_are_refused_before_any_work(simulate, arguments, cause):
    with pytest.raises(InputError, match=cause):
        simulate(*arguments.split())


@one_database
def test_finding_shows_the_recall_curve_and_where_to_stop(simulate, server, tmp_path):
    rows = [row for row in messages(150) if row["label"] == "ham" or int(row["id"]) < 60]
    (tmp_path / "few.csv").write_bytes(csv_bytes([*rows, rows[0] | {"id": "again"}]))
    finding = "--goal", "find", "--recall", "0.8", "--description", "free prize", "--plot", "c.svg"
    output = simulate("few.csv", "--truth", "label", *finding, "--url", server.url)
    assert "20 of 120 distinct rows are spam" in output
    assert int(re.search(r"80% found +after (\d+) rows", output)[1]) <= 25
    assert re.search(r"Advice to stop +after \d0 rows .* 20 found \(100.0%\)", output)
    assert "Callaghan" in output
    assert (tmp_path / "c.svg").exists()
