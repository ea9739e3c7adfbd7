import csv
import io
import json

from hypothesis import given
from hypothesis import strategies as st

from app.dataset.cells import csv_chunks, guard_text, unguard_text
from app.dataset.columns import Column
from app.runs.clock import as_datetime


@given(st.text("'=+-@\t\r\n 1.a", max_size=6) | st.text())
def test_guarded_text_is_no_formula_and_reads_back(text):
    cell = guard_text(text)

    assert unguard_text(cell) == text
    if cell.lstrip().startswith(("=", "+", "-", "@")):
        assert float(cell) <= 0


TEXT = st.text('",\r\n =a', max_size=4)
CELLS = {
    "text": (TEXT | st.integers(0, 1) | st.booleans(), lambda value: guard_text(str(value))),
    "integer": (st.integers() | st.booleans(), lambda value: int(value)),
    "json": (st.lists(TEXT | st.integers(), max_size=2), lambda value: json.dumps(value, separators=",:")),
    "time": (st.integers(0, 2**42), lambda ms: f"{as_datetime(ms):%Y-%m-%dT%H:%M:%S.%f}"[:-3] + "Z"),
}


@given(st.data(), st.lists(st.sampled_from(list(CELLS)), min_size=1, unique=True))
def test_a_table_is_written_as_the_csv_module_would(data, types):
    row = st.fixed_dictionaries({}, optional={name: st.none() | CELLS[name][0] for name in types})
    rows, expected = data.draw(st.lists(row, max_size=5)), io.StringIO()
    cells = ([None if row.get(name) is None else CELLS[name][1](row[name]) for name in types] for row in rows)
    csv.writer(expected).writerows([types, *cells])

    assert "".join(csv_chunks([Column(name, name, "", "") for name in types], rows)) == expected.getvalue()


@given(st.lists(st.none() | st.integers(-(2**53), 2**53) | st.floats(-1e15, 1e15), max_size=6))
def test_milliseconds_read_back_exactly_and_whole_ones_have_no_point(times):
    columns = [Column("seq", "integer", "", ""), Column("rt_ms", "number", "ms", "")]
    text = "".join(csv_chunks(columns, [{"seq": 1, "rt_ms": ms} for ms in times]))
    cells = [row["rt_ms"] for row in csv.DictReader(text.splitlines())]

    assert [float(cell) if cell else None for cell in cells] == times
    assert not any(cell.endswith(".0") for cell in cells)
