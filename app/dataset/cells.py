"""How values are spelt in a dataset's CSV files."""

import re
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from datetime import UTC, datetime
from functools import lru_cache
from itertools import islice, repeat
from types import NoneType
from typing import Any, Self

from pydantic_core import from_json, to_json

from app.dataset.columns import TABLES, Column, ColumnType

Block = dict[str, Any]
"""Some rows of a table, as a sequence of values for each column."""

_ROWS_PER_CHUNK = 200
_REMEMBERED_SPELLINGS = 3000
_SECONDS = [f"{number:02d}" for number in range(60)]
_MILLISECONDS = [f".{number:03d}Z" for number in range(1000)]
# The values that JSON spells as we do, but for a whole number's ".0".
_AS_IN_JSON: dict[str, set[type]] = {"integer": {int, NoneType}, "number": {int, float, NoneType}}
# Text that a spreadsheet would run as a formula, or that already looks guarded.
_NEEDS_GUARD = re.compile(r"'*(?:[\t\r\n]|\s*[=+\-@])")
_PLAIN_NUMBER = re.compile(r"-\d+(?:\.\d+)?")


class JsonTexts(list[str | None]):
    """A column of JSON objects that are still text. Most are written out as they are, and never parsed."""

    @classmethod
    def of(cls, values: Iterable[Any]) -> Self:
        return cls([to_json(value).decode() if value else None for value in values])

    def parsed(self) -> list[Any]:
        # One long text is parsed much sooner than many short ones.
        return list(from_json(f"[{','.join([text or 'null' for text in self])}]"))

    def having(self, key: str) -> list[int]:
        """The rows whose text holds this key, at whatever depth."""
        quoted = f'"{key}"'
        return [row for row, text in enumerate(self) if text and quoted in text]

    def take(self, key: str, rows: Sequence[int]) -> dict[int, Any]:
        """Remove a key from some of the objects, and give its value, if any, by row."""
        taken = {}
        for row, rest in zip(rows, JsonTexts(map(self.__getitem__, rows)).parsed(), strict=True):
            taken[row] = rest.pop(key, None)
            self[row] = to_json(rest).decode() if rest else None
        return taken


def guard_text(text: str) -> str:
    """Put an apostrophe before text that a spreadsheet would take for a formula."""
    return f"'{text}" if _NEEDS_GUARD.match(text) and not _PLAIN_NUMBER.fullmatch(text) else text


def unguard_text(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _NEEDS_GUARD.match(cell, 1) else cell


def _quote(cell: str) -> str:
    if '"' in cell:
        return '"' + cell.replace('"', '""') + '"'
    return f'"{cell}"' if "," in cell or "\n" in cell or "\r" in cell else cell


def _spell_number(number: float) -> str:
    return repr(int(number) if float(number).is_integer() else float(number))


def _spell_times(moments: Sequence[Any]) -> list[str]:
    """Each may be given in milliseconds since 1970."""
    return [
        _minute(moment // 60_000) + _SECONDS[moment // 1000 % 60] + _MILLISECONDS[moment % 1000]
        if type(moment) is int
        else ""
        if moment is None
        else moment.isoformat(timespec="milliseconds").replace("+00:00", "Z")
        for moment in moments
    ]


@lru_cache(256)
def _minute(since_1970: int) -> str:
    return f"{datetime.fromtimestamp(60 * since_1970, UTC):%Y-%m-%dT%H:%M:}"


_SPELLINGS: dict[ColumnType, Callable[[Any], str]] = {
    "text": lambda text: _quote(guard_text(text)),
    "integer": lambda number: str(int(number)),
    "number": _spell_number,
    "money": lambda amount: f"{amount:.2f}",
    "boolean": lambda truth: "true" if truth else "false",
}


class _Spelt(dict[Any, str]):
    """Cells by their values. Most columns repeat a few, and looking one up is quicker than spelling it."""

    def __init__(self, spell: Callable[[Any], str]) -> None:
        self.spell = spell

    def __missing__(self, value: Any) -> str:
        if len(self) > _REMEMBERED_SPELLINGS:
            self.clear()
        cell = self[value] = "" if value is None else self.spell(value)
        return cell


def _cells(column: Column, values: Sequence[Any], spelt: _Spelt) -> Iterable[str]:
    if isinstance(values, JsonTexts):
        return ['"' + text.replace('"', '""') + '"' if text else "" for text in values]
    if column.type == "json":
        return ["" if value is None else _quote(to_json(value).decode()) for value in values]
    # Times seldom come twice, so remembering them would be wasted.
    if column.unit == "ms" and _AS_IN_JSON.get(column.type, set()).issuperset(map(type, values)):
        numbers = to_json(values).decode()[1:-1] + ","
        return numbers.replace(".0,", ",").replace("null", "").split(",")[:-1]
    if column.type == "time":
        return _spell_times(values)
    if column.type == "text" and not {str, NoneType}.issuperset(map(type, values)):
        values = [None if value is None else str(value) for value in values]
    return map(spelt.__getitem__, values)


def csv_blocks(columns: Sequence[Column], blocks: Iterable[Block]) -> Iterator[str]:
    """A table as CSV text, a block at a time. A missing column or a None gives empty cells.

    Working down the columns is much faster than giving `csv.writer` one row after another.
    """
    yield ",".join(_SPELLINGS["text"](column.name) for column in columns) + "\r\n"
    spelt = {column: _Spelt(_SPELLINGS.get(column.type, str)) for column in columns}
    for block in blocks:
        if size := max(map(len, block.values()), default=0):
            cells = (_cells(c, block[c.name], spelt[c]) if c.name in block else [""] * size for c in columns)
            lines: Iterable[str] = map(",".join, zip(*cells, strict=True))
            if len(columns) == 1:  # A blank line would be no row at all.
                lines = (line or '""' for line in lines)
            yield "\r\n".join([*lines, ""])


def csv_chunks(columns: Sequence[Column], rows: Iterable[Mapping[str, Any]]) -> Iterator[str]:
    """A table as CSV text, a few hundred rows at a time. A missing or None value is an empty cell."""
    return csv_blocks(columns, in_blocks(columns, rows))


def in_blocks(columns: Sequence[Column], rows: Iterable[Mapping[str, Any]]) -> Iterator[Block]:
    names, rows = [column.name for column in columns], iter(rows)
    while batch := [[*map(row.get, names)] for row in islice(rows, _ROWS_PER_CHUNK)]:
        yield dict(zip(names, zip(*batch, strict=True), strict=True))


def by_column(rows: Sequence[dict[str, Any]], defaults: Mapping[str, Any] = {}) -> Block:
    """A row that lacks a column gets its default, or None."""
    names = set(defaults).union(*rows)
    return {name: list(map(dict.get, rows, repeat(name), repeat(defaults.get(name)))) for name in names}


def rows_in(block: Block) -> Iterator[dict[str, Any]]:
    columns = (values.parsed() if isinstance(values, JsonTexts) else values for values in block.values())
    return (dict(zip(block, row, strict=True)) for row in zip(*columns, strict=True))


def codebook_chunks(tables: Mapping[str, Sequence[Column]] = TABLES) -> Iterator[str]:
    header = [Column(name, "text", "", "") for name in ("table", "column", "type", "unit", "description")]
    rows = (
        {"table": table, "column": column.name, **column._asdict()}
        for table, columns in tables.items()
        for column in columns
    )
    return csv_chunks(header, rows)
