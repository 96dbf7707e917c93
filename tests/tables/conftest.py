from dataclasses import dataclass

import pytest

from sparseband.tables.reading import open_table
from sparseband.tables.records import records_from_batch
from sparseband.tables.schema import ReadOptions


@dataclass
class Pool:
    kinds: dict
    ids: list
    rows: list
    warnings: str

    def column(self, name):
        return [row[name] for row in self.rows]


@pytest.fixture(scope="session")
def opened(tmp_path_factory):
    """Open text, bytes, or whatever a function writes to a binary file."""

    def opened(content, name="rows.csv", expected=None, **options):
        path = tmp_path_factory.mktemp("upload") / "content"
        with path.open("wb") as file:
            if callable(content):
                content(file)
            else:
                file.write(content.encode() if isinstance(content, str) else content)
        return open_table(path, name, ReadOptions(**options), expected)

    return opened


@pytest.fixture(scope="session")
def read(opened):
    def read(*arguments, **options):
        table = opened(*arguments, **options)
        batches = list(table.batches())
        ids = [item_id for batch in batches for item_id in batch.ids]
        assert len(ids) == table.rows
        return Pool(
            {column.name: column.kind for column in table.columns},
            ids,
            [record for batch in batches for record in records_from_batch(batch)],
            "\n".join(table.warnings),
        )

    return read
