"""False alarms, the alarm for new intents, the labels needed to recover, and kept routing promises.

    uv run python -m benchmarks.drift DATA

It replays, against a server of its own, a team that routes support messages: 30 intents of
banking77, 2,000 rows and 450 labels. Then either 100 ordinary additions of 12 rows come, or 600
rows of which a third are on new intents. Those are answered "none of these", and a model is right
about one if it says so. It has recovered once its accuracy on incoming rows has made up two thirds
of the fall. Which rows are asked first was chosen with the seeds 11 to 14.
"""

import argparse
import csv
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from sparseband import ApiError, Client, Session

INTENTS, POOL_ROWS, LABELS = 30, 2000, 450
ADDITIONS, ADDITION_ROWS = 100, 12
USUAL_ROWS, STRANGE_ROWS = 400, 200
RECOVERED, STEP, MOST_LABELS = 2 / 3, 20, 400
NEEDS = (0.9, 0.95)
NONE = "none of these"


class World:
    def __init__(self, rows: list[dict[str, str]], seed: int, new_intents: int) -> None:
        self.random, self.rows = np.random.default_rng(seed), rows
        intents = np.array([row["label"] for row in rows])
        order = self.random.permutation(np.unique(intents))
        self.classes = order[:INTENTS].tolist()
        self.truth = np.where(np.isin(intents, self.classes), intents, NONE)
        usual, strange = (
            self.random.permutation(np.flatnonzero(np.isin(intents, names)))
            for names in (self.classes, order[INTENTS:][:new_intents])
        )
        self.pool, self.later = usual[:POOL_ROWS], usual[POOL_ROWS:]
        self.added = self.random.permutation([*self.later[:USUAL_ROWS], *strange[:STRANGE_ROWS]])
        self.strangers = strange[STRANGE_ROWS:][:500]
        self.usual = self.later[USUAL_ROWS:][: 2 * len(self.strangers)]

    def records(self, numbers: np.ndarray) -> list[dict[str, str]]:
        return [{"id": f"r{n}", "text": self.rows[n]["text"]} for n in numbers]

    def answers(self, item_ids: list[str]) -> dict[str, str]:
        return {item_id: str(self.truth[int(item_id[1:])]) for item_id in item_ids}

    def start(self, client: Client, labels: dict[str, str]) -> Session:
        pool = client.upload(pd.DataFrame(self.records(self.pool)))
        session = client.create_session(pool.id, self.classes, seed=0)
        if labels:
            session.label(labels)
            session.model()
        return session

    def ask(self, session: Session, count: int) -> dict[str, str]:
        session.model()
        labels = self.answers([item.id for item in session.next(count).items])
        session.label(labels)
        return labels

    def called(self, session: Session, numbers: np.ndarray, **rule: float) -> np.ndarray:
        return np.array([p.label or "" for p in session.predict(self.records(numbers), **rule)])

    def accuracy(self, session: Session, numbers: np.ndarray) -> float:
        return float(np.mean(self.called(session, numbers) == self.truth[numbers]))


def routing(world: World, session: Session) -> Iterator[tuple[str, float]]:
    for need in NEEDS:
        try:
            found = session.routing(need)
        except ApiError:
            yield f"{need:.0%}: promised", 0
            continue
        rule = found.model_dump(include={"min_confidence", "max_novelty"})
        called = world.called(session, world.later, **rule)
        right = np.mean((called == world.truth[world.later])[called != ""])
        yield f"{need:.0%}: promised", 1
        yield f"{need:.0%}: kept", right >= need
        yield f"{need:.0%}: right", right
        yield f"{need:.0%}: to a person, as told", found.to_person
        yield f"{need:.0%}: to a person", np.mean(called == "")
        yield (
            f"{need:.0%}: strangers routed",
            np.mean(world.called(session, world.strangers, **rule) != ""),
        )


def false_alarms(world: World, client: Client, session: Session) -> int:
    """The model is pinned, so one reference's luck is shared by all the additions."""
    pool_id, alarms = session.info().pool_id, 0
    session.promote()
    for part in np.array_split(world.later[: ADDITIONS * ADDITION_ROWS], ADDITIONS):
        alarms += sum(each.alarm for each in client.add_rows(pool_id, world.records(part)).drift)
    return alarms


def recovery(world: World, client: Client, session: Session, at_random: bool) -> dict[str, float]:
    incoming = np.concatenate([world.usual, world.strangers])
    before, after = (world.accuracy(session, each) for each in (world.usual, incoming))
    [drift] = client.add_rows(session.info().pool_id, world.records(world.added)).drift
    spent, accuracy = 0, after
    while spent < MOST_LABELS and accuracy < after + RECOVERED * (before - after):
        if at_random:
            session.label(world.answers([f"r{n}" for n in world.added[spent:][:STEP]]))
        else:
            world.ask(session, STEP)
        session.model()
        spent, accuracy = spent + STEP, world.accuracy(session, incoming)
    if at_random:
        return {"labels to recover, at random": spent}
    figures = {"accuracy before": before, "accuracy after": after, "alarm": drift.alarm}
    return figures | {"novel": drift.novel / drift.compared, "labels to recover": spent}


def replay(world: World, client: Client, ordinary: bool) -> dict[str, float]:
    session, labels = world.start(client, {}), {}
    while len(labels) < LABELS:
        labels |= world.ask(session, 30)
    session.model()
    figures = dict(routing(world, session))
    figures |= recovery(world, client, session, at_random=False)
    figures |= recovery(world, client, world.start(client, labels), at_random=True)
    if ordinary:
        figures["false alarms"] = false_alarms(world, client, world.start(client, labels))
    return figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--new-intents", type=int, default=10)
    parser.add_argument("--ordinary", type=int, default=3, help="seeds that get ordinary additions")
    options = parser.parse_args()
    with (options.data / "banking77.csv").open(encoding="utf-8", newline="") as file:
        rows = list(csv.DictReader(file))
    runs = defaultdict(list)
    with Client.embedded(None) as client:
        for seed in range(options.seeds):
            world = World(rows, seed, options.new_intents)
            for name, figure in replay(world, client, seed < options.ordinary).items():
                runs[name].append(float(figure))
    for name, figures in runs.items():
        print(f"{name:34} {np.mean(figures):7.3g}   of {', '.join(f'{f:.3g}' for f in figures)}")


if __name__ == "__main__":
    main()
