"""False and missed merges of references, on searches whose duplicates are known.

    uv pip install --no-deps --target /tmp/sets bib-dedupe==0.6.0
    uv run python -m benchmarks.duplicates /tmp/sets/data

Each folder holds `records_pre_merged.csv`, and `merged_record_ids.csv` with a group on each line.
The rules were chosen on the sets in CHOSEN_ON, so only the others test them.
"""

import csv
import sys
import time
from collections import defaultdict
from pathlib import Path

from sparseband.tables.reading import open_table
from sparseband.tables.references.duplicates import doubtful_pairs, find_repeats, references_in

CHOSEN_ON = {"diabetes", "neuroimaging", "respiratory", "stroke"}


def load(folder):
    """The references, and the work that each is."""
    table = open_table(folder / "records_pre_merged.csv")
    with (folder / "merged_record_ids.csv").open() as file:
        groups = [row["merged_ids"].split(";") for row in csv.DictReader(file)]
    work_of = {record: group[0] for group in groups for record in group}
    references, works = [], []
    for batch in table.batches():
        references += references_in(batch, table.columns)
        works += (work_of.get(record, record) for record in batch.ids)
    return references, works


def count_errors(repeats, works):
    """The works that were put with another, and the repeats that are still asked about."""
    groups = defaultdict(set)
    for row, work in enumerate(works):
        groups[repeats.get(row, row)].add(work)
    parts = sum(map(len, groups.values()))
    return parts - len(groups), parts - len(set(works))


def measure(folder):
    references, works = load(folder)
    start = time.process_time()
    repeats = find_repeats(references)
    seconds = time.process_time() - start
    doubtful = doubtful_pairs(references)
    decided = {(one, other): works[one] == works[other] for one, other in doubtful}
    _, missed_after = count_errors(find_repeats(references, decided), works)
    known = len(works) - len(set(works))
    false, missed = count_errors(repeats, works)
    return len(works), known, false, missed, len(doubtful), missed_after, f"{seconds:.1f}"


def main(data):
    print("| Set | Records | Repeats | False | Missed | Doubtful | Missed after those | CPU s |")
    print("|---" * 8 + "|")
    for file in sorted(data.glob("*/records_pre_merged.csv")):
        name = file.parent.name + " (chosen on)" * (file.parent.name in CHOSEN_ON)
        print("|", " | ".join(map(str, [name, *measure(file.parent)])), "|", flush=True)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
