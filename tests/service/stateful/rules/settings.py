"""A session's name, instructions and descriptions, and the pool that it needs."""

from tests.service.stateful.walk import invariant, rule


@rule()
def reword_the_session(walk, ref):
    field = walk.choose(["name", "instructions"])
    walk.api.send("PATCH", "", {field: (text := f"as of step {walk.steps_in_session}")})
    ref.wording[field] = text


@rule()
def describe_a_class(walk, ref):
    name = walk.choose(ref.classes)
    text = None if name in ref.descriptions else walk.choose(["a prize", "plans for lunch"])
    walk.api.send("PATCH", "", {"descriptions": {name: text}})
    ref.descriptions = {key: was for key, was in (ref.descriptions | {name: text}).items() if was}


@rule()
def try_to_delete_the_pool(walk, ref):
    walk.api.send("DELETE", f"/v1/pools/{walk.info['pool_id']}", status=409)


@invariant()
def the_wording_agrees(walk, ref):
    assert {field: walk.info[field] for field in ref.wording} == ref.wording
    assert walk.info["descriptions"] == ref.descriptions
