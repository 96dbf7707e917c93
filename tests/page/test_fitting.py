"""What the page says while a fit is due or failing, and a fit on sentence embeddings."""

import sqlalchemy as sa
from playwright.sync_api import expect

from sparseband.service import jobs
from sparseband.service.storage import schema
from sparseband.service.storage.backends import connect
from sparseband.service.storage.sessions import find_session
from tests.features.test_embeddings import snapshot  # noqa: F401
from tests.support.samples import csv_bytes, message_label, message_oracle, messages


def test_the_desk_waits_for_a_fit_and_goes_on_by_itself(visit, site, new_session):
    session = new_session(strategy="zhang2018", sparsity=3)
    items = session.next(1000).items  # which waits for any fit that is due
    database = connect(site.settings["database"])
    with database.write() as db:
        key = find_session(db, session.id).key
        jobs.request(db, "fit", key, delay=3600)  # and later requests join this one
    while items:
        session.label(dict(zip((item.id for item in items), message_oracle(items), strict=True)))
        items = session.next(1000, wait=0).items
    person = visit(session)
    person.sees("Learning from your labels")
    expect(person.page.locator(".card")).not_to_contain_text("Ask again")
    with database.write() as db:
        jobs.hasten(db, "fit", key)
    database.close()
    expect(person.page.locator(".card")).not_to_contain_text("Learning from your labels")
    assert session.model().id is not None


def test_a_fit_that_keeps_failing_is_shown_until_it_works(visit, site, new_session):
    session = new_session()
    session.label({f"{n:03}": message_label(f"{n:03}") for n in range(20)}, annotator="ada")
    session.model()
    states, database = schema.learner_states, connect(site.settings["database"])
    key = sa.select(schema.sessions.c.key).where(schema.sessions.c.id == session.id)
    own = states.c.session_key == key.scalar_subquery()
    with database.write() as db:
        good = db.scalar(sa.select(states.c.content).where(own))
        db.execute(states.update().where(own).values(content=b"damaged"))

    person = visit(session)
    person.label(10)
    person.sees("The model cannot be updated. Your labels are safe")
    with database.write() as db:
        db.execute(states.update().where(own).values(content=good))
    database.close()
    expect(person.page.locator(".note.warning")).to_have_count(0)


def test_embeddings_are_chosen_on_the_first_screen(visit, api, snapshot):  # noqa: F811
    person = visit()
    page = person.page
    person.drop("embedded.csv", csv_bytes(messages(30)))
    page.get_by_label("This file has answers already").select_option("label")
    [plain] = [pool for pool in api.pools() if pool.name == "embedded.csv"]
    page.get_by_text("Reading options").click()
    page.get_by_label("Sentence embeddings").select_option("true")
    person.button("Start labeling").click()
    person.open_tab("Model")
    page.get_by_label("text", exact=True).fill("claim your free cash prize")
    person.button("Predict").click()
    expect(page.locator(".explanation .chip")).to_have_text("spam")
    session = api.session(page.url.split("/")[-2])
    assert api.pool(session.info().pool_id).features == plain.features + 384
