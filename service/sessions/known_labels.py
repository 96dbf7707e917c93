"""Labels that a new session starts with: from columns of the pool, or from an earlier session."""

from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

from sparseband.errors import InputError
from sparseband.service.context import Context
from sparseband.service.labeling.answers.imports import labels_in
from sparseband.service.labeling.answers.readers import (
    EXPORTED_LABELS,
    ClassColumn,
    FlagColumns,
    Reader,
    TagColumn,
    column_reader,
)
from sparseband.service.labeling.review.notes import StoredNote, load_notes
from sparseband.service.labeling.state.ledger import Answer
from sparseband.service.labeling.state.votes import load_votes
from sparseband.service.pools.identity import match_rows
from sparseband.service.pools.items import scan_items
from sparseband.service.pools.records import ReadyPool, viewing
from sparseband.service.questions.question import Question
from sparseband.service.questions.tags import TagQuestion
from sparseband.service.storage.sessions import SessionRecord
from sparseband.tables.cells.classes import Classes
from sparseband.tables.names import NameIndex, commonest, listed, name_key
from sparseband.tables.schema import FEATURE_KINDS, Column
from sparseband.wire.sessions import NewSession, Reuse, Seeding

MOST_ODD_VALUES = 20


@dataclass
class Seeds:
    answers: list[Answer] = field(default_factory=list)
    odd_values: Counter[str] = field(default_factory=Counter)  # each with its number of rows
    reader: Reader | None = None
    reuse: Reuse | None = None
    notes: list[StoredNote] = field(default_factory=list)
    unread: list[str] = field(default_factory=list)  # other columns that list tags

    @property
    def column(self) -> str | None:
        return self.reader.columns[0] if isinstance(self.reader, ClassColumn | TagColumn) else None

    def audited_rows(self) -> list[int]:
        """The distinct rows whose labels all come from an audit."""
        trained_on = {answer.place.original for answer in self.answers if not answer.audit}
        return sorted({answer.place.original for answer in self.answers} - trained_on)

    def report(self) -> Seeding | None:
        if not (self.answers or self.reuse or self.unread):
            return None
        notes = self.reader.warnings() + self.reader.notes() if self.reader else []
        unread = (
            f"These columns hold tags too, so they are dropped: {listed(self.unread)}. "
            "To start from one, name it as the column of labels."
        )
        return Seeding(
            labeled=len({answer.place for answer in self.answers}),
            reuse=self.reuse,
            unlabeled=self.odd_values.total(),
            odd_values=dict(self.odd_values.most_common(MOST_ODD_VALUES)),
            notes=notes + [unread] * bool(self.unread),
        )

    def of_tags(self) -> dict[str, object]:
        """What `readers.reader_of` needs, to read later rows in the same way."""
        return {
            "columns": self.reader.slots if isinstance(self.reader, FlagColumns) else {},
            "covered": sorted(self.reader.covered) if isinstance(self.reader, TagColumn) else [],
        }


def known_labels(
    context: Context,
    pool: ReadyPool,
    request: NewSession,
    question: Question,
    flags: FlagColumns | None,
) -> Seeds:
    if not request.model_fields_set & {"labels_column", "labels_session"}:
        are_guesses = NameIndex(request.guess_columns).get(EXPORTED_LABELS)
        if are_guesses or not any(column.name == EXPORTED_LABELS for column in pool.columns):
            return _read(context, pool, flags)
        seeds = _read(context, pool, column_reader(EXPORTED_LABELS, question, pool))
        # Or the export answered another question.
        is_ours = _naming(question, seeds) > seeds.odd_values.total() or not seeds.odd_values
        return seeds if is_ours else Seeds()
    seeds = Seeds()
    if request.labels_column is not None:
        column = _answer_column(pool, request.labels_column, may_hide=bool(request.tags))
        seeds = _read(context, pool, column_reader(column.name, question, pool))
    if request.labels_session is not None:
        _add_session(seeds, context, pool, request.labels_session, question)
    if seeds.odd_values and not _naming(question, seeds):
        raise InputError(
            f"None of the known labels is one of the {question.plural}. The commonest are "
            f"{commonest(seeds.odd_values)}. Name the {question.plural} as the labels have them."
        )
    if seeds.reader and not seeds.answers and (warnings := seeds.reader.warnings()):
        raise InputError(" ".join(warnings))
    return seeds


def _naming(question: Question, seeds: Seeds) -> int:
    """How many of the answers give their row a class or a tag."""
    labels = Counter(str(answer.label) for answer in seeds.answers)
    return sum(count for label, count in labels.items() if question.names_in(label))


def _answer_column(pool: ReadyPool, name: str, may_hide: bool) -> Column:
    """A list of tags looks like any text, so its session hides it if the import has not."""
    named = [column for column in pool.columns if name_key(column.name) == name_key(name)]
    if not named:
        answers = ", ".join(repr(column.name) for column in pool.columns if column.kind == "answer")
        raise InputError(
            f"The pool has no column {name!r}. Columns of answers: {answers or 'none'}."
        )
    if named[0].kind in ({"vector"} if may_hide else FEATURE_KINDS) or named[0].kind == "id":
        raise InputError(
            f"The column {name!r} was imported as {named[0].kind}, so it would give the answer "
            f'away. Upload the file again with columns={{"{named[0].name}": "answer"}}.'
        )
    return named[0]


def _read(context: Context, pool: ReadyPool, reader: Reader | None) -> Seeds:
    if reader is None:
        return Seeds()
    answers = labels_in(pool, scan_items(context.database, pool, in_file_order=True), reader)
    return Seeds(answers, reader.odd_values, reader)


def _translator(earlier: SessionRecord, question: Question) -> Callable[[str], str | None]:
    """From the earlier session's labels to the new one's."""
    names, theirs = Classes(question.names), earlier.question
    if type(theirs) is not type(question):
        raise InputError(
            f"{earlier.name!r} has {earlier.question.plural}, not {question.plural}. "
            "Export it, and start from the export's column `sparseband_label`."
        )
    if not (isinstance(theirs, TagQuestion) and isinstance(question, TagQuestion)):
        return names.named
    ours = {name: tag for name in theirs.names if (tag := names.named(name))}

    def translate(label: str) -> str | None:
        known = [ours[name] for name in ours.keys() - set(theirs.unknown_in(label))]
        tags = [ours[name] for name in theirs.names_in(label) if name in ours]
        return question.label_of(tags, known) if known else None

    return translate


def _add_session(
    seeds: Seeds, context: Context, pool: ReadyPool, session_id: str, question: Question
) -> None:
    with viewing(context, session_id) as (db, earlier, its_pool):
        votes = [vote for vote in load_votes(db, earlier.key) if vote.label is not None]
        notes = load_notes(db, earlier)
    translate, rows = _translator(earlier, question), {vote.row for vote in votes}
    matches = match_rows(context.database, its_pool, pool, rows | notes.keys())
    matched, changed = len(rows & matches.places.keys()), len(rows & matches.changed)
    if rows and not matched:
        raise InputError(
            f"None of the {len(rows):,} rows labeled in {earlier.name!r} is in this file with the "
            "same content. If a column differs that the labels do not depend on, ignore it."
        )
    odd, held_out = set(), set()
    in_column = {answer.place for answer in seeds.answers}
    for vote in sorted(votes, key=lambda vote: vote.event):
        if (place := matches.places.get(vote.row)) is None:
            continue
        if vote.imported and place in in_column:  # the file may have been corrected since
            continue
        if label := translate(str(vote.label)):
            seeds.answers.append(
                Answer.repeating(vote, place)._replace(kind="correction", label=label)
            )
            held_out |= {place} if vote.audit else set()
        else:
            odd.add((place, earlier.question.in_words(vote.label)))
    seeds.odd_values.update(label for _, label in odd)
    seeds.notes = [
        note._replace(row=place.row, item_id=place.item_id)
        for row, place in matches.places.items()
        for note in notes.get(row, ())
    ]
    seeds.reuse = Reuse(
        session_id=earlier.id,
        matched=matched,
        changed=changed,
        not_found=len(rows) - matched - changed,
        held_out=len(held_out),
    )
