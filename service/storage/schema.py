"""The schema. It comes to exist only through `sparseband.migrations`, and a test compares them.

Times are seconds since 1970. `key` is internal and never reused; `id` is what the API shows.
`row` numbers a pool's stored rows, and `original` is the row that is asked about in its place.
"""

from typing import Any

import sqlalchemy as sa
from sqlalchemy import JSON, BigInteger, Boolean, Double, Integer, LargeBinary, Text

from sparseband.service.storage.owners import OwnerKey

metadata = sa.MetaData(
    naming_convention={
        "pk": "pk_%(table_name)s",
        "fk": "fk_%(table_name)s_%(column_0_name)s",
        "uq": "uq_%(table_name)s_%(column_0_N_name)s",
        "ix": "ix_%(table_name)s_%(column_0_N_name)s",
    }
)


def _required(name: str, kind: Any, **options: Any) -> sa.Column[Any]:
    return sa.Column(name, kind, nullable=False, **options)


def _key_part(name: str, kind: Any = Integer) -> sa.Column[Any]:
    return sa.Column(name, kind, primary_key=True, autoincrement=False)


def _owner(name: str, primary_key: bool = True) -> sa.Column[int]:
    owner = sa.ForeignKey(f"{name}s.key", ondelete="CASCADE")
    return sa.Column(f"{name}_key", OwnerKey, owner, primary_key=primary_key, nullable=False)


def _table(name: str, *parts: Any, **options: Any) -> sa.Table:
    return sa.Table(name, metadata, *parts, **options)


def _keyed_table(name: str, *parts: Any) -> sa.Table:
    key = sa.Column("key", Integer, primary_key=True)
    return _table(name, key, *parts, sqlite_autoincrement=True)


def _answer() -> list[sa.Column[Any]]:
    """What every table of votes has. See `labeling.state.votes.Vote`."""
    return [
        _required("item_id", Text),
        sa.Column("label", Text),
        _required("source", Text),
        _required("imported", Boolean),
        _required("audit", Boolean),
        _required("prompted", Boolean, server_default=sa.false()),
    ]


pools = _keyed_table(
    "pools",
    sa.Column("id", Text, unique=True),  # null while it is being uploaded, and once deleted
    sa.Column("digest", LargeBinary),  # of the request, if it had an Idempotency-Key
    _required("name", Text),
    _required("status", Text),
    sa.Column("error", Text),
    _required("progress", Double, default=0),
    _required("rows", Integer, default=0),  # stored, retired ones too
    _required("retired_rows", Integer, default=0),
    _required("revision", Integer, default=0),
    _required("sources", JSON, default=[]),  # see `pools.records.Source`
    _required("renumbered", Boolean, default=False),
    _required("distinct_rows", Integer, default=0),
    _required("dimension", Integer, default=0),
    _required("window_rows", Integer, default=0),
    _required("featurizer", Integer, default=0),  # the newest revision
    _required("created_at", Double),
    _required("options", JSON),
    _required("warnings", JSON, default=[]),
    _required("answers", JSON, default={}),
    _required("columns", JSON, default=[]),
    _required("derived_columns", JSON, default=[]),
)

# The file as it came, kept until it is imported so that any worker can start or redo the import.
uploads = _table(
    "uploads", _owner("pool"), _key_part("position"), _required("content", LargeBinary)
)

# The import fits revision 0. A later one is at least the pool's number of rows at the time.
featurizers = _table(
    "featurizers", _owner("pool"), _key_part("revision"), _required("content", LargeBinary)
)

# The fingerprints of a run of rows, end to end, by which added rows find their duplicates.
fingerprints = _table(
    "fingerprints", _owner("pool"), _key_part("first_row"), _required("content", LargeBinary)
)

# The pictures and documents that a pool's cells name by their digests.
files = _table(
    "files",
    _owner("pool"),
    _key_part("digest", Text),
    _required("column_name", Text),  # so that it is hidden along with its column
    _required("content", LargeBinary),
)

# What is worked out once for each picture. It outlasts a job that is interrupted.
pictures = _table(
    "pictures",
    _owner("pool"),
    _key_part("digest", Text),
    _required("network", Text),  # the digest of the one that gave the vector
    _required("vector", LargeBinary),
    _required("thumbnail", LargeBinary),
    sa.Index(None, "digest"),
)

# Changes to a pool. While one is drafted, its items lie past `pools.rows` and so are hidden.
additions = _keyed_table(
    "additions",
    sa.Column("id", Text, unique=True),  # null while it is being uploaded
    _owner("pool", primary_key=False),
    _required("name", Text),
    _required("digest", LargeBinary),
    _required("options", JSON),
    _required("status", Text),
    _required("kind", Text, default="rows"),
    sa.Column("first_row", Integer),  # of those that it appended; null until it is published
    _required("outcome", JSON, default={}),
    _required("created_at", Double),
    sa.Index(None, "pool_key"),
)

addition_uploads = _table(
    "addition_uploads", _owner("addition"), _key_part("position"), _required("content", LargeBinary)
)

items = _table(
    "items",
    _owner("pool"),
    _key_part("row"),
    _required("original", Integer),
    _required("item_id", Text),
    _required("search_text", Text),
    _required("cells", Text),
    sa.Column("vectors", LargeBinary),
    sa.Index(None, "pool_key", "item_id"),
    sa.Index(
        "ix_items_duplicates",
        "pool_key",
        "row",
        "original",
        sqlite_where=sa.text('"row" != original'),
        postgresql_where=sa.text('"row" != original'),
    ),
)

# Rows that were edited or removed, and those that took their place. See `pools.versions`.
retirements = _table(
    "retirements",
    _owner("pool"),
    _key_part("row"),
    _required("revision", Integer),
    _required("change", Text),
    _required("by_file", Boolean),  # as the pool's own file changed
    sa.Index(None, "pool_key", "revision"),
)

versions = _table(
    "versions",
    _owner("pool"),
    _key_part("row"),
    _required("revision", Integer),
    _required("predecessor", Integer),
    _required("first_row", Integer),  # of its item, and so its place in the file's order
    _required("change", Text),
    sa.Index(None, "pool_key", "revision"),
    sa.Index(None, "pool_key", "first_row"),
)

sessions = _keyed_table(
    "sessions",
    sa.Column("id", Text, unique=True),  # null while it is being seeded, and once deleted
    sa.Column("digest", LargeBinary),
    _owner("pool", primary_key=False),
    _required("name", Text),
    _required("classes", JSON),  # or tags
    sa.Column("tags", JSON(none_as_null=True)),  # see `SessionRecord`
    _required("descriptions", JSON, default={}),
    sa.Column("instructions", Text),
    _required("class_changes", JSON, default=[]),
    _required("settings", JSON),
    sa.Column("plan", JSON),
    _required("seats", Integer),
    sa.Column("budget", Integer),
    _required("distinct_rows", Integer),
    _required("featurizer", Integer, default=0),  # the revision that its next fit uses
    _required("dropped_columns", JSON, default=[]),
    _required("guess_columns", JSON, server_default="[]"),
    _required("show_guesses", Boolean, server_default=sa.false()),
    sa.Column("giveaway", JSON),
    sa.Column("seeding", JSON),
    sa.Column("labels_column", Text),
    _required("pool_revision", Integer, default=0),
    _required("intake", Integer, default=0),
    _required("created_at", Double),
    # The band in force.
    _required("epoch", Integer, default=0),
    sa.Column("half_width", Double),
    sa.Column("quota", Integer),
    sa.Column("band_reason", Text),
    sa.Column("warning", Text),
    _required("at_chance", Boolean, server_default=sa.false()),
    _required("seeks_new_kinds", Boolean, server_default=sa.false()),
    _required("labeled_at_fit", Integer, default=0),
    _required("classes_met", JSON, default=[]),
    _required("ended", Boolean, default=False),
    # Running counts, so that no request has to count the labels. See `SessionRecord`.
    _required("last_event", Integer, default=0),
    _required("labeled", Integer, default=0),
    _required("tied", Integer, default=0),
    _required("half_voted", Integer, default=0),
    _required("closed", Integer, default=0),
    _required("skipped", Integer, default=0),
    _required("abstained", Integer, default=0),
    _required("held_out", Integer, default=0),
    sa.Column("open_audit", Integer),
)

learner_states = _table("learner_states", _owner("session"), _required("content", LargeBinary))

# What each epoch asks, in order. Only a schedule with quotas keeps its closed epochs here.
queue = _table(
    "queue",
    _owner("session"),
    _key_part("epoch"),
    _key_part("position"),
    _required("original", Integer),
    _required("in_band", Boolean),
    sqlite_with_rowid=False,
)

# A row has as many seats as the session asks for votes, so the key forbids leasing it too often.
leases = _table(
    "leases",
    _owner("session"),
    _key_part("original"),
    _key_part("seat"),
    _required("annotator", Text),
    _required("position", Integer),
    _required("expires_at", Double),
    _required("in_band", Boolean),
    _required("audit", Boolean),
    sqlite_with_rowid=False,
)

# The history, which is only ever appended to.
events = _table(
    "events",
    _owner("session"),
    _key_part("number"),
    _required("kind", Text),
    _required("item_id", Text),
    sa.Column("label", Text),
    _required("annotator", Text),
    _required("source", Text),
    _required("final", Boolean),
    _required("imported", Boolean),
    _required("audit", Boolean),
    sa.Column("withdrawn_by", Text),
    sa.Column("restored_by", Text),
    sa.Column("row", Integer),  # the version that an edit made
    _required("at", Double),
    sqlite_with_rowid=False,
)

# Each annotator's last vote and last ruling (`final`) on an item. A null label is a skip.
votes = _table(
    "votes",
    _owner("session"),
    _key_part("original"),
    _key_part("row"),
    _key_part("annotator", Text),
    _key_part("final", Boolean),
    *_answer(),
    _required("confirmed", Boolean),
    _required("event", Integer),
    sqlite_with_rowid=False,
)

# Votes on rows that were removed, until those come back.
removed_votes = _table(
    "removed_votes",
    _owner("session"),
    _key_part("row"),
    _key_part("annotator", Text),
    _key_part("final", Boolean),
    *_answer(),
    _required("original", Integer),
    _required("confirmed", Boolean),
    _required("event", Integer),
)

# Rows that were rewritten since they were labeled, until a person answers them again.
second_looks = _table(
    "second_looks", _owner("session"), _key_part("row"), _required("labeled_row", Integer)
)

# Votes that were withdrawn all at once, until they are restored.
withdrawn_votes = _table(
    "withdrawn_votes",
    _owner("session"),
    _key_part("annotator", Text),
    _key_part("event"),
    *_answer(),
    _required("class_revision", Integer),  # the label is as it was named after this many changes
    _required("final", Boolean),
)

# Rows that have answers and want more. It follows from `votes`, and spares `next` a pass over them.
open_rows = _table(
    "open_rows",
    _owner("session"),
    _key_part("state", Text),
    _key_part("voters", Text),
    _key_part("original"),
    sqlite_with_rowid=False,
)

# Rows whose labels belong to an audit and never reach a fit.
held_out = _table("held_out", _owner("session"), _key_part("original"), sqlite_with_rowid=False)

notes = _table(
    "notes",
    _owner("session"),
    _key_part("row"),
    _key_part("annotator", Text),
    _required("item_id", Text),
    _required("text", Text),
    _required("at", Double),
)

# The annotators who were invited, have chosen a name, or are run by a holder. See `access`.
people = _table(
    "people",
    _owner("session"),
    _key_part("annotator", Text),
    _required("name", Text),
    _required("invited", Boolean),
)

receipts = _table(
    "receipts",
    _owner("session"),
    _key_part("idempotency_key", Text),
    _required("fingerprint", LargeBinary),
    _required("receipt", Text),
    sqlite_with_rowid=False,
)

models = _table(
    "models",
    _owner("session"),
    _key_part("epoch"),
    _required("id", Text, unique=True),
    _required("featurizer", Integer, default=0),
    _required("dropped_columns", JSON, default=[]),
    _required("pool_revision", Integer, default=0),
    _required("labels_used", Integer),
    _required("size", Integer),
    sa.Column("movement", Double),
    sa.Column("band", Double),
    sa.Column("guide", Text),
    _required("labels_changed", Boolean, default=False),
    _required("fit_seconds", Double),
    _required("created_at", Double),
    _required("report", JSON),
    _required("decision", LargeBinary),
    _required("classes", JSON, server_default="[]"),  # as they were named when it was fitted
    _required("class_shares", JSON, server_default="[]"),  # of the pool, by its predictions
    _required("class_revision", Integer, server_default="0"),  # class changes until then
    _required("labeled", Integer, server_default="0"),  # the session's, when the fit began
    sa.Column("calibration", JSON(none_as_null=True)),  # null if the first release fitted it
    sa.Column("sharpens_epoch", Integer),  # of the fitted model, if this is an audit's copy of it
    sa.Column("guesses", JSON(none_as_null=True)),  # see `fits.fitter.Fitter.record`
    sa.Column("reference", Text),  # its id; null if an earlier release fitted the model
    sa.Column("novelty", LargeBinary),  # its `model.novelty.detector.Scale`
)

# What novelty is measured against. The models of one state of the pool share one.
novelty_references = _table(
    "novelty_references",
    _owner("session"),
    _key_part("id", Text),
    _required("pool_end", Integer),  # the rows before this one were there
    _required("content", LargeBinary),
)

# How the rows of an addition compared with those that the live model knew. See `drift`.
comparisons = _table(
    "comparisons",
    _owner("session"),
    _key_part("first_row"),  # the addition's
    _required("model_id", Text),
    _required("compared", Integer),
    _required("novel", Integer),
    _required("alarm", Boolean),
    _required("details", JSON),
    _required("strangest", JSON),  # rows to ask about first
)

# Each choice of the live model. The last one holds.
pins = _table(
    "pins",
    _owner("session"),
    _key_part("number"),
    sa.Column("epoch", Integer),  # null follows the newest
    sa.Column("threshold", Double),
    sa.Column("positive", Integer),  # among the model's classes
    sa.Column("thresholds", JSON(none_as_null=True)),  # by the number of the model's tag
    sa.Column("min_confidence", Double),
    sa.Column("max_novelty", Double),
    _required("created_at", Double),
)

audits = _keyed_table(
    "audits",
    _required("id", Text, unique=True),
    _owner("session", primary_key=False),
    _required("model_id", Text),
    _required("size", Integer),
    sa.Column("strata", JSON),  # null until the sample is drawn
    _required("pool_revision", Integer, default=0),  # of the pool that it was drawn from
    _required("classes", Integer, default=2),
    sa.Column("threshold", Double),
    sa.Column("positive", Integer),
    sa.Column("precision", Double),  # or `recall`: the target that it was drawn for
    sa.Column("recall", Double),
    sa.Column("accuracy", Double),  # or this, on the rows that are routed
    sa.Column("min_confidence", Double),
    sa.Column("max_novelty", Double),
    sa.Column("new_rows", JSON(none_as_null=True)),  # see `audits.new_rows.NewRows`
    sa.Column("rows_left_out", Integer),  # of the pool, if it covers only the new ones
    sa.Column("ended", Text),
    _required("trained_on", Boolean, default=False),
    sa.Column("kept", JSON),
    sa.Column("tag_shares", JSON(none_as_null=True)),  # of the pool that the model gives each slot
    _required("announced_size", Integer, default=0),
    _required("created_at", Double),
    sa.Index(None, "session_key"),
)

# An audit's rows in the order drawn. The first `audits.size` of them are in force.
audit_draws = _table(
    "audit_draws",
    _owner("audit"),
    _key_part("position"),
    _required("row", Integer),
    _required("original", Integer),
    _required("item_id", Text),
    _required("stratum", Integer),
    sa.Column("confidence", Double),
    sa.Column("tags", Text),  # that the model gives it, as a label
    sa.Column("kept", JSON(none_as_null=True)),  # its answer, once the row has changed
    sqlite_with_rowid=False,
)

# Who answered a row that an audit had handed them.
audit_replies = _table(
    "audit_replies",
    _owner("audit"),
    _key_part("original"),
    _key_part("annotator", Text),
    sqlite_with_rowid=False,
)

# The rows that a session which finds has drawn. See `labeling.candidates.draws`.
draws = _table(
    "draws",
    _owner("session"),
    _key_part("position"),
    _required("original", Integer),
    _required("ranked", Boolean),
    _required("after_event", Integer),
    _required("distinct_rows", Integer),
    _required("intake", Integer),
    _required("lost_positive", Boolean),
    _required("overdue", Boolean),
    sa.UniqueConstraint("session_key", "original"),
    sqlite_with_rowid=False,
)

# A random check's population is the distinct rows up to `last_row`, but for those `left_out`.
checks = _table(
    "checks",
    _owner("session"),
    _key_part("number"),
    _required("population", Integer),
    _required("last_row", Integer),
    _required("left_out", LargeBinary),
    _required("moved_in", JSON, default=[]),  # later versions of its rows
    _required("lost", Integer, default=0),  # its rows that have no such version
    _required("cancelled", Boolean, default=False),
    _required("cancelled_after", Integer, default=0),  # the last event that it then counts
    _required("created_at", Double),
)

check_rows = _table(
    "check_rows",
    _owner("session"),
    _key_part("number"),
    _key_part("position"),
    _required("original", Integer),
    sa.Index(None, "session_key", "original"),
    sqlite_with_rowid=False,
)

# The best rows of the last scan of a large pool, and the session's counts when it began.
shortlists = _table(
    "shortlists",
    _owner("session"),
    _required("labeled", Integer),
    _required("distinct_rows", Integer),
    _required("content", LargeBinary),
)

# The order in which to check a session's guesses. See `guesses.ranking`.
rankings = _table(
    "rankings",
    _owner("session"),
    _required("id", Text),
    _required("basis", JSON),
    _required("sources", JSON),
    _required("content", LargeBinary),
)

webhooks = _keyed_table(
    "webhooks",
    _required("id", Text, unique=True),
    _owner("session", primary_key=False),
    _required("url", Text),
    sa.Column("events", JSON),  # null for all
    _required("secret", Text),
    sa.Column("disabled_because", Text),
    _required("created_at", Double),
    sa.Index(None, "session_key"),
)

deliveries = _keyed_table(
    "deliveries",
    _required("id", Text, unique=True),
    _owner("webhook", primary_key=False),
    _required("body", Text),
    sa.Column("due_at", Double),  # null once it is delivered, or given up
    _required("delivered", Boolean, default=False),
    _required("attempts", Integer, default=0),
    sa.Column("error", Text),
    sa.Index(None, "webhook_key"),
)

jobs = _table(
    "jobs",
    sa.Column("key", BigInteger().with_variant(Integer, "sqlite"), primary_key=True),
    _required("kind", Text),
    _required("target", Integer),
    _required("due_at", Double),  # while a worker holds the job, this is when its lease ends
    _required("waiting_since", Double),
    _required("wanted", Integer, default=1),  # how many times it has been asked for
    _required("done", Integer, default=0),  # how many of those requests have been met
    _required("attempts", Integer, default=0),
    _required("deaths", Integer, default=0),  # attempts whose worker fell silent
    sa.Column("token", Text),
    sa.Column("progress", Double),
    sa.Column("error", Text),
    sa.UniqueConstraint("kind", "target"),
    sqlite_autoincrement=True,
)

# What deleted sessions had added to each counter of `/metrics`, which must never fall.
retired_counts = _table(
    "retired_counts", sa.Column("name", Text, primary_key=True), _required("value", Double)
)

# The ids of what has been deleted. Tokens may still name them, so they are never given again.
spent_ids = _table("spent_ids", sa.Column("id", Text, primary_key=True))

tokens = _table(
    "tokens",
    sa.Column("id", Text, primary_key=True),
    _required("digest", LargeBinary, unique=True),
    _required("name", Text),  # its holder's key, which signs their answers
    _required("role", Text),
    _required("program", Boolean, default=False),  # its holder is one
    sa.Column("sessions", JSON),
    sa.Column("invited_until", Double),  # set while the secret is an unused invitation code
    _required("created_at", Double),
)
