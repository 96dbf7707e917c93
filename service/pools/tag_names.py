"""The tags that a pool's columns seem to hold, so that nobody has to type them."""

import re
from collections import Counter

from sparseband.service.context import Context
from sparseband.service.pools.items import scan_items, to_batch
from sparseband.service.pools.records import find_ready_pool
from sparseband.tables.cells.tags import flag_in, names_in
from sparseband.tables.names import is_own, name_key, words_in
from sparseband.wire.common import MOST_CLASSES
from sparseband.wire.pools import FoundTags

_MAY_HOLD_TAGS = re.compile(r"tags?|topics?|categor(y|ies)|intents?|themes?|codes|genres?")
MOST_ROWS = 50_000


def find_tags(context: Context, pool_id: str) -> FoundTags:
    with context.database.read() as db:
        pool = find_ready_pool(context, db, pool_id)
    usable = [column for column in pool.columns if column.kind not in ("id", "vector")]
    lists = {
        column.name: Counter[object]()
        for column in usable
        if column.kind == "answer" or any(map(_MAY_HOLD_TAGS.fullmatch, words_in(column.name)))
    }
    flags, rows = [column.name for column in usable if not is_own(column.name)], 0
    ticked: set[str] = set()
    for block in scan_items(context.database, pool):
        cells = to_batch(pool, block).cells
        for name, counts in lists.items():
            counts.update(cells[name])
        seen = {name: {flag_in(cell) for cell in set(cells[name]) - {None}} for name in flags}
        flags = [name for name in flags if None not in seen[name]]
        ticked.update(name for name in flags if True in seen[name])
        if (rows := rows + len(block)) >= MOST_ROWS:
            break
    flags = [name for name in flags if name in ticked]
    columns = {name: _tags_among(counts) for name, counts in lists.items() if name not in flags}
    return FoundTags(columns={name: tags for name, tags in columns.items() if tags}, flags=flags)


def _tags_among(cells: Counter[object]) -> list[str]:
    """In the order of the alphabet, each as it is most often spelled."""
    counts = Counter[str]()
    for cell, names in names_in(cells).items():
        counts.update(dict.fromkeys(names, cells[cell]))
    spellings = {name_key(name): name for name, _ in reversed(counts.most_common(MOST_CLASSES))}
    return [
        name for _, name in sorted(spellings.items()) if len(name) <= 200 and name.isprintable()
    ]
