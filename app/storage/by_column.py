"""Some runs' rows of a table, which the database gathers into one text for each column.

The driver then has one row to fetch, and other threads can work while the database does.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import JSON, Column, Connection, Float, text

from app.storage.database import Base
from app.storage.prepared import Prepared

# SQLite's JSON gives a number 15 digits, which is exact only for those that have few.
_EXACT_NUMBER = (
    "CASE WHEN {0} IS NULL THEN 'null' WHEN CAST({0} AS INTEGER) = {0} THEN CAST({0} AS INTEGER)"
    " WHEN abs({0}) < 1e11 AND round({0} * 1000) / 1000.0 = {0} THEN {0} ELSE printf('%!.20e', {0}) END"
)
_LINE = "coalesce(CAST({0} AS text), ''), '\n'"


def read_lists(
    connection: Connection, columns: list[Column[Any]], run_ids: Sequence[int]
) -> list[str | None]:
    """In the order of the table's key, or None if there is no row.

    Each is a JSON list, in which whole numbers are integers. A JSON column has a line for each row instead,
    which spares escaping it.
    """
    query = _query(
        connection.dialect.name, len(run_ids), columns[0].table.name, *(column.name for column in columns)
    )
    [(n_rows, *lists)] = query.run(connection, [{f"run{n}": id_ for n, id_ in enumerate(run_ids)}]).fetchall()
    return lists if n_rows else [None] * len(lists)


@cache
def _query(dialect: str, n_runs: int, table_name: str, *names: str) -> Prepared:
    table = Base.metadata.tables[table_name]
    lists = ", ".join(_list_of(table.c[name], dialect) for name in names)
    key = ", ".join(column.name for column in table.primary_key)
    runs = ", ".join(f":run{n}" for n in range(n_runs))
    rows = f"SELECT * FROM {table_name} WHERE run_id IN ({runs}) ORDER BY {key}"
    return Prepared(text(f"SELECT count(*), {lists} FROM ({rows}) AS own"))


def _list_of(column: Column[Any], dialect: str) -> str:
    value = f'"{column.name}"'
    if isinstance(column.type, JSON):
        return f"{'group_concat' if dialect == 'sqlite' else 'string_agg'}({_LINE.format(value)})"
    if dialect != "sqlite":
        return f"CAST(json_agg({value}) AS text)"
    if isinstance(column.type, Float):
        return f"'[' || group_concat({_EXACT_NUMBER.format(value)}) || ']'"
    return f"json_group_array({value})"
