"""Classes that are added, renamed and merged."""

from tests.service.stateful.rules.answers import any_item, send
from tests.service.stateful.votes import ANNOTATORS, NONE
from tests.service.stateful.walk import invariant, require, rule


def new_name(walk):
    return f"class {len(walk.log)}"


def follow(ref, kind, old, new):
    ref.class_changes.append((kind, old, new))
    ref.fit_owed = True
    if new is None:
        return
    if text := ref.descriptions.pop(old, None):
        ref.descriptions[new] = f"{ref.descriptions.get(new, '')}\n{text}".lstrip()
    for _, vote in ref.stored_votes() + ref.withdrawn:
        vote.label = new if vote.label == old else vote.label
    for audit in ref.audits:
        audit.kept = {item: new if was == old else was for item, was in audit.kept.items()}
    former = ref.former_names | ({} if old == NONE else {old: old})  # that name is reserved
    ref.former_names = {name: new if now == old else now for name, now in former.items()}


@rule()
def add_a_class(walk, ref):
    name = new_name(walk)
    if ref.finds or ref.quotas:
        walk.api.send("POST", "/classes", {"name": name}, status=422)
        return
    walk.api.send("POST", "/classes", {"name": name})
    ref.classes.append(name)
    follow(ref, "add", name, None)


@rule()
def rename_a_class(walk, ref):
    old, new = walk.choose(ref.classes), new_name(walk)
    walk.api.send("POST", "/classes/rename", {"name": old, "to": new})
    ref.classes[ref.classes.index(old)] = new
    follow(ref, "rename", old, new)


@rule(after=add_a_class)
def label_with_the_newest_class(walk, ref):
    require(len(ref.classes) > 2)
    item, annotator = any_item(walk), walk.choose(ANNOTATORS)
    require(not ref.contradicts(item, annotator, ref.classes[-1]))
    send(walk, annotator, {item: ref.classes[-1]})


@rule(after=label_with_the_newest_class)
def merge_classes(walk, ref):
    require(len(ref.classes) > 2 and ref.classes[-1] in ref.in_force().values())
    old, into = walk.random.sample(ref.classes, 2)
    walk.api.send("POST", "/classes/merge", {"name": old, "into": into})
    for audit in ref.audits:
        audit.frozen = ref.audit_sheet(audit)
    ref.end_audit("merged")
    ref.classes.remove(old)
    follow(ref, "merge", old, into)


@rule(after=rename_a_class)
def label_with_a_former_name(walk, ref):
    name = walk.choose(ref.former_names)
    send(walk, walk.choose(ANNOTATORS), {any_item(walk): name})


@invariant()
def classes_agree(walk, ref):
    if NONE in ref.classes and NONE not in walk.info["classes"]:  # its last answer was taken back
        assert all(vote.label != NONE for _, vote in ref.stored_votes() + ref.withdrawn)
        ref.classes.remove(NONE)
        ref.class_changes.append(("remove", NONE, None))
    assert walk.info["classes"] == ref.classes
    changes = [(each["kind"], each["name"], each["to"]) for each in walk.info["class_changes"]]
    assert changes == ref.class_changes
