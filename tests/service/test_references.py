import pytest
import rispy

CLASSES = ["excluded", "included"]


def ris(*references):
    lines = (
        ["TY  - JOUR", *(f"{t}  - {v}" for t, v in each.items()), "ER  - "] for each in references
    )
    return "\n".join(line for each in lines for line in each).encode()


NAPS = {"TI": "Naps and memory in shift workers", "PY": 2020, "DO": "10.1000/naps"}
TEA = {"TI": "Green tea and the colour of sleep", "PY": 2019, "AB": "Tea and sleep.", "C7": "e12"}
WALKS = {"TI": "Walks and memory", "PY": 2018, "AB": "Walks help sleep."}
FIRST = ris(NAPS, TEA, WALKS)
SECOND = ris(NAPS | {"AB": "Naps help memory."}, TEA | {"TI": "Green tea and the color of sleep."})


@pytest.fixture(scope="module")
def searches(http):
    def searches(**options):
        files = [("file", ("found.ris", FIRST)), ("file", ("found.ris", SECOND))]
        return http.post("/v1/pools", files=files, data=options).raise_for_status().json()

    return searches


def test_two_searches_make_one_pool_that_shows_what_was_merged(http, searches):
    pool = searches()
    assert (pool["name"], pool["rows"], pool["duplicates"]) == ("found.ris and 1 more", 5, 2)
    assert {c["role"] for c in pool["columns"]} >= {"title", "abstract", "year", "doi", None}
    path = f"/v1/pools/{pool['id']}/duplicates"
    first = http.get(path, params={"limit": 1}).json()
    last = http.get(path, params={"cursor": first["next_cursor"]}).json()
    merged = first["duplicates"] + last["duplicates"]
    found = [(each["item"]["id"], each["original"]["id"], each["reason"]) for each in merged]
    assert found == [("0", "3", "doi"), ("4", "1", "title")]
    assert merged[0]["original"]["data"]["source_file"] == "2/found.ris"
    assert searches(merge_references=False)["duplicates"] == 0


def test_a_reference_is_asked_once_and_exported_with_its_decision(client, http, upload, searches):
    session = client.create_session(searches()["id"], CLASSES)
    assert sorted(item.id for item in session.next(10).items) == ["1", "2", "3"]
    session.label({"3": "included", "1": "excluded"})
    export = http.get(f"/v1/sessions/{session.id}/export", params={"format": "ris"})
    references = rispy.loads(export.text)
    decisions = [each.get("keywords", [": "])[-1].split(": ")[1] for each in references]
    assert decisions == ["included", "excluded", "", "included", "excluded"]
    assert references[1]["custom7"] == "e12"
    again = client.create_session(upload(export.content, "export.ris").id, CLASSES)
    assert again.info().labeled == 2


def test_rows_that_are_no_references_are_not_exported_as_ris(http, session):
    refusal = http.get(f"/v1/sessions/{session.id}/export", params={"format": "ris"})
    assert (refusal.status_code, "Only references" in refusal.text) == (422, True)


def study(title="Naps and memory in older adults, a randomised trial", **fields):
    tags = {"TI": title, "AU": "Okafor, N.", "PY": "2019", "DO": "10.1000/nap", **fields}
    return "TY  - JOUR\n" + "".join(f"{t}  - {v}\n" for t, v in tags.items() if v) + "ER  - \n"


OTHERS = "".join(study(f"On subject {n}", DO=f"10.1000/{n}", AB=f"Findings {n}") for n in range(3))
ABSTRACT = "We gave older adults a nap after lunch and tested what they remembered."


def test_a_later_copy_with_an_abstract_is_the_one_shown(client, upload, tmp_path):
    pool = upload((study() + OTHERS).encode(), "first.ris")
    session = client.create_session(pool.id, ["no", "yes"])
    (tmp_path / "second.ris").write_text(study(AB=ABSTRACT))
    client.add_rows(pool.id, tmp_path / "second.ris")
    abstracts = [item.data["abstract"] for item in session.next(10).items]
    assert (len(abstracts), ABSTRACT in abstracts) == (4, True)


def test_people_split_and_merge_references_and_later_rows_change_neither(client, upload, tmp_path):
    copies = (
        study(AB=ABSTRACT) + study(AB=ABSTRACT, KW="sleep") + study(AB=ABSTRACT, DO="10.1000/x")
    )
    pool = upload((copies + OTHERS).encode(), "search.ris")
    session = client.create_session(pool.id, ["no", "yes"])
    session.label({0: "no"})

    def pairs(**which):
        return [{each.item.id, each.original.id} for each in client.duplicates(pool.id, **which)]

    assert (pairs(), pairs(doubtful=True)) == ([{"0", "1"}], [{"0", "2"}])
    client.decide_pair(pool.id, 0, 1, same=False)
    client.decide_pair(pool.id, 0, 2, same=True)
    (tmp_path / "more.ris").write_text(study("On naps", DO="10.1000/9", AB="New"))
    client.add_rows(pool.id, tmp_path / "more.ris")
    assert (pairs(), pairs(doubtful=True)) == ([{"0", "2"}], [])
    assert {"0", "1", "2"} & {item.id for item in session.next(10).items} == {"1"}


def test_a_label_follows_its_reference_into_a_later_search(client, upload):
    first = client.create_session(
        upload((study(AB=ABSTRACT, KW="naps") + OTHERS).encode(), "a.ris").id, ["no", "yes"]
    )
    first.label({0: "yes"})
    again = upload((OTHERS + study(AB=ABSTRACT, KW="naps\nKW  - sleep")).encode(), "b.ris")
    session = client.create_session(again.id, ["no", "yes"], labels_session=first.id)
    assert [(label.item_id, label.label) for label in session.labels()] == [("3", "yes")]


@pytest.mark.parametrize("suffix", ["ris", "csv"])
def test_a_split_outlasts_an_export(client, upload, tmp_path, suffix):
    record = "TY  - JOUR\nTI  - Reminders that change prescribing\nDO  - 10.1000/7\n{}ER  - \n"
    texts = [record.format(extra) for extra in ("KW  - pilot\n", "KW  - trial\n", "")]
    pool = upload("".join(texts).encode(), "search.ris")
    session = client.create_session(pool.id, ["no", "yes"])
    session.label({0: "yes"})
    assert pool.duplicates == 2
    client.decide_pair(pool.id, 0, 1, same=False)
    for _ in range(2):
        again = client.upload(session.export(tmp_path / f"screened.{suffix}"))
        session = client.create_session(again.id, ["no", "yes"])
        assert [each.item_id for each in session.labels()] == ["0"]
        assert again.duplicates == 1


@pytest.mark.parametrize(("labeled", "leased"), [("0", "1"), ("1", "0")])
def test_a_reference_that_is_merged_with_a_labeled_one_is_asked_no_more(
    client, upload, labeled, leased
):
    pool = upload((study() + study(DO="10.1000/x") + OTHERS).encode(), "search.ris")
    session = client.create_session(pool.id, ["no", "yes"])
    session.label({labeled: "no"})
    assert leased in [item.id for item in session.next(10).items]
    client.decide_pair(pool.id, 0, 1, same=True)
    assert sorted(item.id for item in session.next(10).items) == ["2", "3", "4"]


def test_a_row_whose_labeled_duplicate_comes_back_is_asked_no_more(client, upload):
    texts = ["tea at four", "a walk at noon", "naps all day"]
    pool = upload([{"id": n, "text": text} for n, text in enumerate(texts)])
    session = client.create_session(pool.id, ["no", "yes"])
    session.label({0: "no"})
    client.remove_rows(pool.id, [0])
    client.add_rows(pool.id, [{"id": 3, "text": texts[0]}])
    assert "3" in [item.id for item in session.next(10).items]
    client.restore_rows(pool.id, [0])
    assert sorted(item.id for item in session.next(10).items) == ["1", "2"]
