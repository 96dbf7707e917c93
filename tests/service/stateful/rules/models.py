"""What fits learn from, and which model is served."""

from itertools import pairwise

from tests.service.stateful.walk import invariant, require, rule

PROBES = [{"text": "claim free cash prize"}, {"text": "see you at lunch"}]


@rule(cards=2)
def pin_a_model(walk, ref):
    ref.pinned = walk.choose(ref.models)["id"]
    walk.api.send("PUT", "/live", {"model_id": ref.pinned})


@rule()
def serve_a_threshold(walk, ref):
    """One of nought calls every row, which `predict` can tell."""
    model = walk.api.get("/model", model_id=walk.choose(ref.models)["id"])
    ref.pinned, threshold = model["id"], walk.choose([0.0, 0.0, None])
    positive = None if threshold is None else walk.choose(model["classes"])
    body = {"model_id": ref.pinned, "threshold": threshold, "positive": positive}
    assert walk.api.send("PUT", "/live", body)["positive"] == positive
    ref.thresholds[ref.pinned] = threshold


@rule(after=pin_a_model)
def remove_the_pin(walk, ref):
    require(ref.pinned and walk.chance(0.2))
    walk.api.send("PUT", "/live", {"model_id": None})
    ref.pinned = None


@rule(cards=2)
def predict(walk, ref):
    """A model's scores never change, though merging classes adds some of them up."""
    require(ref.models)
    reply = walk.api.send("POST", "/predict", {"rows": PROBES})
    assert reply["model_id"] == (ref.pinned or ref.models[-1]["id"])
    assert {prediction["label"] for prediction in reply["predictions"]} <= set(ref.classes)
    if ref.thresholds.get(ref.pinned) is not None:
        called = {prediction["label"] for prediction in reply["predictions"]}
        assert called == {walk.api.get("/live")["positive"]}
    merges = sum(kind == "merge" for kind, *_ in ref.class_changes)
    scores = [prediction["score"] for prediction in reply["predictions"]]
    assert ref.scores.setdefault((reply["model_id"], merges), scores) == scores


def lasting(summary):
    names = ("id", "epoch", "labels_used", "fitted_classes", "sharpened")
    return {name: summary[name] for name in names}


@invariant()
def fits_learn_from_the_training_labels(walk, ref):
    if not (ref.fit_owed or ref.quotas) and walk.info["epoch"] == len(ref.models):
        return
    models = [lasting(summary) for summary in walk.api.list("/models", "models")]
    assert models[: len(ref.models)] == ref.models
    assert [model["epoch"] for model in models] == list(range(len(models)))
    for before, model in pairwise(models):
        assert not model["sharpened"] or model["labels_used"] == before["labels_used"]
    new = [model for model in models[len(ref.models) :] if not model["sharpened"]]
    labels = ref.training_labels()
    if ref.fit_owed and len(set(labels.values())) > 1 and not ref.quotas:
        assert new, "a change to the labels, the classes or the rows must bring a new model"
    ref.models, ref.fit_owed = models, False
    if not new:
        return
    model = walk.api.get("/model", model_id="newest")
    assert model["classes"] == model["fitted_classes"] == ref.classes
    named = {each["item_id"]: each["label"] for each in model["support_vectors"] + model["doubts"]}
    assert named.items() <= labels.items()
    if ref.quotas:
        assert model["labels_used"] <= min(len(labels), ref.quotas[new[-1]["epoch"]])
    else:
        assert model["labels_used"] == len(labels)


@invariant(every=4)
def the_live_model_is_the_pinned_or_the_newest(walk, ref):
    newest, live = ref.models[-1]["id"] if ref.models else None, walk.api.get("/live")
    assert (live["model_id"], live["newest_id"]) == (ref.pinned or newest, newest)
    assert live["pinned"] == bool(ref.pinned)
    assert live["threshold"] == ref.thresholds.get(ref.pinned)
