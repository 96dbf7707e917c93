"""Route a help desk's messages for a week, in which a new kind of message begins to come.

    python examples/a_week_in_production.py

It needs pandas, and starts a server of its own. The messages are made up, and a function that knows
their topics stands in for the people who would label them. On Thursday the bank starts to offer
insurance, for which the model has no class.
"""

import queue
import random
import tempfile
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import pandas as pd
from standardwebhooks import Webhook

import sparseband

DAYS = ["Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"]
FIRST_ROWS, ROWS_A_DAY, LABELS, AUDIT_SIZE = 600, 150, 60, 60
NEED = 0.9  # the share of routed messages that must reach the right team

TEAMS = {
    "cards": ["my card was stolen", "my card is blocked", "I forgot the pin of my card"],
    "loans": ["I want to repay my loan", "the loan rate went up", "my loan was refused"],
    "login": ["my login is locked", "the app rejects my login", "I get no login code"],
}
INSURANCE = ["does the insurance cover floods", "I have an insurance claim", "cancel my insurance"]
OPENINGS = ["Hi,", "Hey,", "Hello,", "Dear team,", "Good morning,", "Sorry,", "Help:", "Listen,"]
TIMES = ["today", "again", "since Friday", "this week", "just now", "as I wrote", "somehow", ""]
ENDINGS = ["Please call.", "Thanks.", "What now?", "It is urgent.", "Regards.", "Any news?", ""]

truth: dict[str, str] = {}


def main() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        receiver() as (address, inbox),
        sparseband.Client.embedded(None, webhook_hosts="127.0.0.1") as client,
    ):
        monday, *later = [write_daily_file(Path(folder), day) for day in DAYS]
        pool = client.upload(monday)
        session = client.create_session(pool.id, list(TEAMS))
        secret = session.add_webhook(address, ["drift.detected"]).secret
        session.run(label, labels=LABELS)
        serve_the_newest(session)

        for file in later:
            addition = client.add_rows(pool.id, file)
            [drift] = addition.drift
            print(f"{file.stem}: {addition.added} new rows. {drift.message}")
            if drift.alarm:
                told = Webhook(secret).verify(*inbox.get(timeout=60))["data"]
                words = ", ".join(word["value"] for word in told["words"])
                print(f"  A signed webhook names the new words: {words}.")
                recover(session)

        print("The week, as the page charts it under Drift:")
        for entry in reversed(list(session.drift())):
            audited = "".join(f", {audit.accuracy.value:.0%} right" for audit in entry.audits)
            print(f"  {entry.name}: {entry.added} rows, {entry.drift.novel} novel{audited}")

        texts = ["Hi, my card was stolen", "Hi, cancel my insurance", "Where can I buy stamps?"]
        new = pd.DataFrame({"text": texts})
        scored = new.join(session.predict(new)).fillna({"sparseband_prediction": "(a person)"})
        print(scored[["text", "sparseband_novelty", "sparseband_prediction"]].to_string())


def serve_the_newest(session: sparseband.Session) -> None:
    """Pin it with the cut-offs that meet the need. Later models wait until this is called again."""
    found = session.routing(NEED, model_id=session.model(model_id="newest").id)
    session.pin(found.model_id, min_confidence=found.min_confidence, max_novelty=found.max_novelty)
    low = found.accuracy_range.low
    print(f"Live: at least {low:.0%} right on what is routed; {found.to_person:.0%} to a person.")


def recover(session: sparseband.Session) -> None:
    audit = session.start_audit(AUDIT_SIZE)
    session.run(label, audit=True)
    figures = session.audit(audit.id).estimates
    new, earlier = figures.new_rows.accuracy, figures.earlier_rows.accuracy
    print(
        f"  An audit finds {new.value:.0%} right on new rows, {earlier.value:.0%} on earlier ones."
    )

    session.run(label, labels=LABELS // 2)  # the questions go to the new kind first
    for suggested in session.suggested_classes():
        if "insurance" in suggested.terms:  # a person would read its rows, and choose the name
            session.split_class("insurance", suggested.item_ids)
            print(f"  {len(suggested.item_ids)} answers of 'none of these' become a class.")
            break
    session.run(label, labels=LABELS // 2)

    comparison = session.compare(audit.id, session.model(model_id="newest").id)
    print(f"  The newest model mends {comparison.mended} audited rows, breaks {comparison.broken}.")
    if comparison.difference.value >= 0:
        serve_the_newest(session)


def label(items: list[sparseband.Item], session) -> list[str]:
    topics = (truth[item.id] for item in items)
    return [topic if topic in session.classes else "none of these" for topic in topics]


def write_daily_file(folder: Path, day: str) -> Path:
    chance, rows = random.Random(day), []
    has_insurance = DAYS.index(day) >= DAYS.index("Thursday")
    topics = TEAMS | {"insurance": INSURANCE} if has_insurance else TEAMS
    for number in range(FIRST_ROWS if day == "Monday" else ROWS_A_DAY):
        item_id = f"{day}-{number}"
        truth[item_id] = chance.choice(list(topics))
        parts = (OPENINGS, topics[truth[item_id]], TIMES, ENDINGS)
        rows.append({"id": item_id, "text": " ".join(map(chance.choice, parts))})
    pd.DataFrame(rows).to_csv(folder / f"{day}.csv", index=False)
    return folder / f"{day}.csv"


@contextmanager
def receiver() -> Iterator[tuple[str, queue.Queue]]:
    """An address on this machine, and the body and headers of each request that it gets."""
    inbox = queue.Queue()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self) -> None:
            inbox.put((self.rfile.read(int(self.headers["Content-Length"])), dict(self.headers)))
            self.send_response_only(204)
            self.end_headers()

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}", inbox
        server.shutdown()


if __name__ == "__main__":
    main()
