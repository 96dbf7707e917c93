"""A user's own database, in which a model's query is run."""

from sparseband.model.sql.dialects import quoted

TYPES = {"number": "double precision", "date": "text", "category": "text", "text": "text"}


class Database:
    def __init__(self, dialect, connection):
        self.dialect, self.connection = dialect, connection

    def fill(self, table, rows, types):
        """The table also gets a column `n`, which counts the rows."""
        columns = ", ".join(f"{quoted(name)} {kind}" for name, kind in types.items())
        self.connection.execute(f"DROP TABLE IF EXISTS {quoted(table)}")
        self.connection.execute(f"CREATE TABLE {quoted(table)} (n integer, {columns})")
        cells = [[n, *(_stored(row[name]) for name in types)] for n, row in enumerate(rows)]
        if self.dialect == "sqlite":
            places = ", ".join("?" * (len(types) + 1))
            self.connection.executemany(f"INSERT INTO {quoted(table)} VALUES ({places})", cells)
        else:
            with self.connection.cursor().copy(f"COPY {quoted(table)} FROM STDIN") as copy:
                for row in cells:
                    copy.write_row(row)

    def run(self, query):
        cursor = self.connection.execute(query)
        names = [column[0] for column in cursor.description]
        rows = [dict(zip(names, row, strict=True)) for row in cursor.fetchall()]
        return sorted(rows, key=lambda row: row["n"])

    def score(self, model, rows, types=None, table="rows", **options):
        usual = {c.name: TYPES.get(c.kind, "text") for c in model.featurizer.columns}
        self.fill(table, rows, usual | (types or {}))
        return self.run(model.to_sql(table, self.dialect, **options))


def _stored(cell):
    return str(cell) if isinstance(cell, list) else cell
