"""Taking back many answers at once."""

from tests.service.stateful.rules.answers import recording, skip
from tests.service.stateful.votes import source_of
from tests.service.stateful.walk import rule


@rule()
def withdraw_an_annotator(walk, ref):
    annotator = walk.choose(ref.all_votes())[1].annotator
    theirs = [(item, vote) for item, vote in ref.stored_votes() if vote.annotator == annotator]
    source = walk.choose([None, source_of(annotator), "human"])
    theirs = theirs if source in (None, source_of(annotator)) else []
    body = {"annotator": annotator, "source": source}
    with recording(walk, walk.api.send("POST", "/withdrawals", body)):
        for item, vote in theirs:
            ref.undo(item, vote)
    ref.withdrawn += theirs


@rule(after=withdraw_an_annotator)
def restore_an_annotator(walk, ref):
    annotator = walk.choose(ref.withdrawn)[1].annotator
    last_words = {(i, v.final): v for i, v in ref.withdrawn if v.annotator == annotator}
    ref.withdrawn = [(item, vote) for item, vote in ref.withdrawn if vote.annotator != annotator]
    with recording(walk, walk.api.send("DELETE", "/withdrawals", annotator=annotator)):
        for (item, final), vote in sorted(last_words.items(), key=lambda kept: kept[1].given_at):
            if not ref.vote_of(item, annotator, final):
                ref.cast(item, vote)
                ref.history[-1]["restored_by"] = "admin"


@rule(after=skip)
def reopen_skips(walk, ref):
    skips = [(item, vote) for item, vote in ref.all_votes() if not (vote.label or vote.audit)]
    annotator = walk.choose([None, walk.choose(skips)[1].annotator])
    skips = [(item, vote) for item, vote in skips if annotator in (None, vote.annotator)]
    with recording(walk, walk.api.send("DELETE", "/skips", annotator=annotator)):
        for item, vote in skips:
            ref.undo(item, vote)
        for item, vote in reversed(skips if annotator else []):
            ref.hand_back(item, vote)
