"""What one session should hold, in plain lists and dicts. It knows nothing of the service."""

from collections import defaultdict
from dataclasses import dataclass, field
from typing import NamedTuple

from tests.service.stateful.votes import Vote, free_seats, label_in_force, source_of


class Lease(NamedTuple):
    item: str
    annotator: str
    audit: bool


@dataclass
class Audit:
    id: str
    draws: list[str]
    first_step: int
    asked: set = field(default_factory=set)  # (item, annotator) of the answers given for it
    ended: str | None = None
    trained_on: bool = False
    announced: bool = False  # as complete, at its present size
    frozen: list | None = None  # its answers, once classes have merged
    kept: dict = field(default_factory=dict)  # the answers of rows that have changed since
    absent: set = field(default_factory=set)  # those of them that were only removed


@dataclass
class Reference:
    rows: dict[str, str]  # the text of each id, in the pool's order
    classes: list[str]
    seats: int
    finds: bool
    quotas: list[int] | None
    order: list[str]  # of all ids that there have been
    removed: dict[str, str] = field(default_factory=dict)
    second_looks: set[str] = field(default_factory=set)
    rewritten: set[str] = field(default_factory=set)  # and not looked at since they had a label
    budget: int | None = None
    takes_guesses: bool = False
    former_names: dict[str, str] = field(default_factory=dict)  # each with today's
    class_changes: list[tuple] = field(default_factory=list)
    votes: dict[str, list[Vote]] = field(default_factory=lambda: defaultdict(list))  # oldest first
    history: list[dict] = field(default_factory=list)
    withdrawn: list[tuple[str, Vote]] = field(default_factory=list)
    leases: list[Lease] = field(default_factory=list)  # in the order in which they are shown
    notes: dict[tuple[str, str], str] = field(default_factory=dict)  # by item and annotator
    notes_in_file: dict[str, str] = field(default_factory=dict)
    names: dict[str, str] = field(default_factory=dict)  # by annotator
    invited: set[str] = field(default_factory=set)
    wording: dict[str, str] = field(default_factory=dict)
    descriptions: dict[str, str] = field(default_factory=dict)
    audits: list[Audit] = field(default_factory=list)
    held_out: set[str] = field(default_factory=set)
    checks: list = field(default_factory=list)
    models: list[dict] = field(default_factory=list)
    scores: dict[tuple, list[float]] = field(default_factory=dict)
    pinned: str | None = None
    thresholds: dict[str, float | None] = field(default_factory=dict)  # as each was last pinned
    last_epoch_done: bool = False
    fit_owed: bool = False
    just_answered: set[str] = field(default_factory=set)
    webhooks: list = field(default_factory=list)
    news: list[tuple] = field(default_factory=list)  # that the webhooks have yet to be owed
    models_announced: int = 0
    finish_announced: bool = False

    def shown(self, annotator):
        return self.names.get(annotator, annotator)

    def original(self, item):
        return next((i for i, text in self.rows.items() if text == self.rows.get(item)), item)

    @property
    def items(self):
        """The rows that are asked about: all but the duplicates."""
        firsts = {}
        for item, text in self.rows.items():
            firsts.setdefault(text, item)
        return list(firsts.values())

    def all_votes(self):
        return [(item, vote) for item in self.items for vote in self.votes[item]]

    def stored_votes(self):
        return self.all_votes() + [
            (item, vote) for item in self.removed for vote in self.votes[item]
        ]

    def retire(self, item, kind, for_good=False):
        """An audit keeps the answer that it had. Only a small edit keeps a row's other places."""
        for audit in self.audits:
            if kind == "removal" and item not in audit.kept:
                audit.absent.add(item)
            audit.kept.setdefault(
                item, self._audit_answer(audit, item).replace("waiting", "skipped")
            )
        for check in self.checks if for_good else ():
            check.lost.add(item)
        self.end_leases(lambda lease: lease.item == item and (for_good or lease.audit))
        self.note_change(item, kind)

    def bring_back(self, item):
        """The open audit asks it after all, unless it has a label from before."""
        for audit in (audit for audit in self.audits if item in audit.absent):
            audit.absent.remove(item)
            if not audit.ended and audit.kept[item] == "skipped":
                del audit.kept[item]
        self.note_change(item, "return")

    def note_change(self, item, kind):
        if self.votes[item]:
            signed = {"label": None, "annotator": "", "source": "human", "restored_by": None}
            marks = dict.fromkeys(["final", "imported", "audit"], False)
            self.history.append({"kind": kind, "item_id": item, **signed, **marks})
        self.hold_waiting_rows()

    def vote_of(self, item, annotator, final=False):
        theirs = (v for v in self.votes[item] if (v.annotator, v.final) == (annotator, final))
        return next(theirs, None)

    def teaching(self, item):
        """The answers that make a row training's, and not an audit's."""
        return [vote for vote in self.votes[item] if not vote.audit and not vote.is_abstention]

    def in_force(self):
        return {i: label for i in self.items if (label := label_in_force(self.votes[i]))}

    def training_labels(self):
        return {i: label for i in self.items if (label := label_in_force(self.teaching(i)))}

    def labeled(self):
        return {item for item in self.items if any(vote.label for vote in self.teaching(item))}

    def counts(self):
        decided = len(self.training_labels())
        return {"labeled": decided, "tied": len(self.labeled()) - decided}

    def owed(self, annotator=None):
        """The labeled rows that want a further vote, or this annotator's."""
        started = [
            i for i in self.items if self.teaching(i) and any(v.label for v in self.votes[i])
        ]
        return [i for i in started if not self.is_full(i) and not self.vote_of(i, annotator)]

    def is_full(self, item):
        return not free_seats(self.votes[item], self.seats)

    @property
    def finished(self):
        exhausted = all(self.is_full(item) or item in self.held_out for item in self.items)
        spent = self.budget is not None and len(self.labeled()) >= self.budget
        return (
            self.last_epoch_done or exhausted or (spent and all(map(self.is_full, self.labeled())))
        )

    def note_finish(self):
        """Webhooks hear of it again each time that the session has gone on."""
        if self.finished and not self.finish_announced:
            self.news.append(("session.finished",))
        self.finish_announced = self.finished

    def holders(self, item):
        return {lease.annotator for lease in self.leases if lease.item == item}

    def end_leases(self, should_end):
        self.leases = [lease for lease in self.leases if not should_end(lease)]

    def hand_back(self, item, undone):
        """An undone row is the next that its annotator gets, if it has room for them."""
        audit = undone.audit and item in self.waiting(self.open_audit)
        votes = self.audit_answers(self.open_audit, item) if audit else self.votes[item]
        involved = self.holders(item) | {vote.annotator for vote in votes}
        has_room = len(self.holders(item)) < free_seats(votes, self.seats)
        if has_room and undone.annotator not in involved and (audit or item not in self.held_out):
            self.leases.insert(0, Lease(item, undone.annotator, audit))

    def contradicts(self, item, annotator, label):
        own = self.vote_of(item, annotator)
        asked_again = Lease(item, annotator, True) in self.leases
        return bool(own) and own.label not in (None, label) and not (own.imported or asked_again)

    def answer(self, item, vote):
        """A label, skip, correction or ruling that was accepted."""
        if not vote.final and Lease(item, vote.annotator, True) in self.leases:
            self.leases.remove(Lease(item, vote.annotator, True))
            self.open_audit.asked.add((item, vote.annotator))
            vote.audit = True
        self.cast(item, vote)

    def cast(self, item, vote):
        self.just_answered.add(item)
        had_a_label = any(each.label for each in self.votes[item])
        if not had_a_label or (vote.by_a_person and vote.label):
            self.second_looks.discard(item)
        if had_a_label and vote.by_a_person and vote.label:
            self.rewritten.discard(item)
        own = self.vote_of(item, vote.annotator, vote.final)
        if own and own.label == vote.label and not self._adds_weight(item, own, vote):
            return
        corrects = bool(own and own.label)
        vote.audit |= item in self.held_out or bool(own and own.audit)
        if corrects:  # a label stays training's even if it is replaced in answer to an audit
            vote.audit = own.audit
        vote.given_at = vote.given_at or len(self.history) + 1
        kind = "skip" if vote.label is None else "correction" if corrects else "label"
        self._change(item, kind, vote, [*(v for v in self.votes[item] if v is not own), vote])

    def undo(self, item, vote):
        self.just_answered.add(item)
        self._change(item, "undo", vote, [v for v in self.votes[item] if v is not vote])

    def _adds_weight(self, item, own, repeat):
        overruled = any(v.final and v.given_at > own.given_at for v in self.votes[item])
        return (own.imported and repeat.by_a_person) or (own.final and overruled)

    def _change(self, item, kind, vote, votes):
        was_labeled = any(each.label for each in self.teaching(item))
        taught = label_in_force(self.teaching(item))
        self.votes[item] = votes
        self.fit_owed |= (
            item in self.rows and was_labeled and taught != label_in_force(self.teaching(item))
        )
        self.history.append(
            {
                "kind": kind,
                "item_id": item,
                "label": None if kind == "undo" else vote.label,
                "annotator": vote.annotator,
                "source": source_of(vote.annotator),
                "final": vote.final,
                "imported": vote.imported,
                "audit": vote.audit,
                "restored_by": None,
            }
        )
        voters, waits = {each.annotator for each in votes}, item in self.waiting(self.open_audit)
        if self.is_full(item):
            self.end_leases(lambda lease: lease.item == item and not (lease.audit and waits))
        self.end_leases(lambda x: x.item == item and not x.audit and x.annotator in voters)
        if any(each.audit for each in votes):
            self._hold([item])
        elif not waits:
            self.held_out.discard(item)

    @property
    def open_audit(self):
        return next((audit for audit in self.audits if not audit.ended), None)

    def audit_answers(self, audit, item):
        return [v for v in self.votes[item] if v.by_a_person or (item, v.annotator) in audit.asked]

    def lacks_answers(self, answers):
        """A row that training started counts as it stands."""
        settled = any(vote.final or not vote.audit for vote in answers)
        return not settled and len({vote.annotator for vote in answers}) < self.seats

    def waiting(self, audit):
        draws = [item for item in audit.draws if item not in audit.kept] if audit else []
        return [item for item in draws if self.lacks_answers(self.audit_answers(audit, item))]

    def audit_sheet(self, audit):
        """Each draw's label, or else whether it is waiting or skipped."""
        return audit.frozen or [
            audit.kept.get(i) or self._audit_answer(audit, i) for i in audit.draws
        ]

    def _audit_answer(self, audit, item):
        answers = self.audit_answers(audit, item)
        return "waiting" if self.lacks_answers(answers) else label_in_force(answers) or "skipped"

    def end_audit(self, why):
        if self.open_audit:
            self.open_audit.ended = why
        self.end_leases(lambda lease: lease.audit)
        self.hold_waiting_rows()

    def hold_waiting_rows(self):
        answered = [item for item, vote in self.all_votes() if vote.audit]
        self.held_out = set()
        self._hold(answered + self.waiting(self.open_audit))

    def _hold(self, items):
        self.held_out |= {item for item in items if item in self.rows and not self.teaching(item)}
        self.end_leases(lambda lease: not lease.audit and lease.item in self.held_out)
