"""A person's review of what programs guessed, or left open."""

from tests.service.stateful.reference import Lease
from tests.service.stateful.rules.answers import abstain
from tests.service.stateful.rules.guesses import has_guess
from tests.service.stateful.rules.leases import has_seat, take_offer
from tests.service.stateful.votes import PEOPLE
from tests.service.stateful.walk import require, rule


@rule(after=abstain)
def ask_for_a_review(walk, ref):
    abstained = {i for i, _ in ref.all_votes() if all(v.is_abstention for v in ref.votes[i])}
    require(abstained - ref.held_out and not ref.quotas)
    person, count = walk.choose(PEOPLE), walk.choose([2, 8])
    items, new = take_offer(walk, person, count, review=True)
    guessed = {ref.original(item) for item in ref.rows if has_guess(ref, item)}
    answered = {item for item, _ in ref.all_votes()}
    free = {item for item in guessed | answered if has_seat(ref, item, person, [])}
    assert set(new) <= free - {item for item, v in ref.all_votes() if v.by_a_person and v.label}
    if len(items) < count:
        assert abstained & free - ref.held_out <= set(new)
    ref.leases += [Lease(item, person, False) for item in new]
