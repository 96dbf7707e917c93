"""Every other rule's write, sent by someone who may not. It must change nothing."""

import copy
from contextlib import suppress

from tests.service.stateful.api import Api
from tests.service.stateful.rules import access
from tests.service.stateful.walk import RULES, NotNowError, require, rule

NEED_NO_TOKEN = [
    access.make_a_labelers_token,
    access.make_an_admins_or_a_readers_token,
    access.accept_an_invitation_twice,
    access.accept_what_is_no_open_invitation,
]


class RefusedApi(Api):
    """Reads as usual. The first write goes with tokens that do not allow it, and ends the rule."""

    def __init__(self, walk):
        super().__init__(walk.api.http, walk.log)
        self.session_id, self._walk, self._api = walk.api.session_id, walk, walk.api

    def request(self, method, path, body=None, *, status=None, **options):
        if method == "GET" or path == "/predict":
            return super().request(method, path, body, status=status, **options)
        is_ruling = bool((body or options).get("final"))
        kinds = {}
        for token in self._walk.team.tokens:
            if refusal := token.refusal(self.session_id, path, is_ruling):
                kind = token.role if token.works and token.reaches(self.session_id) else refusal
                kinds.setdefault(kind, []).append((token, refusal))
        for alike in kinds.values():
            token, refusal = self._walk.choose(alike)
            self._api.holding(token).request(method, path, body, status=refusal, **options)
        raise NotNowError


@rule(after=access.revoke_any_token)
def try_every_write_without_the_right(walk, ref):
    require(ref.models and any(token.ended for token in walk.team.tokens))
    elsewhere = walk.choose(each for each in walk.team.walks if each is not walk)
    for name, role, where in (("cy", "labeler", walk), ("bob", "labeler", elsewhere)):
        access.issue(walk, name, role, [where])
    access.issue(walk, access.READER, "reader", [walk])
    for function in RULES:
        if function not in [*NEED_NO_TOKEN, try_every_write_without_the_right]:
            trial = copy.copy(walk)
            trial.ref = copy.deepcopy(ref)
            trial.api = trial.hasty_api = RefusedApi(walk)
            with suppress(NotNowError):
                function(trial, trial.ref)
    walk.check(everything=True)
    access.see_what_is_free(walk)
