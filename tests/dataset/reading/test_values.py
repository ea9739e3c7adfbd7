import pytest
from hypothesis import given
from hypothesis import strategies as st

from app.dataset.reading.values import as_label, parse_literal, parse_number

LEAVES = (
    st.none() | st.booleans() | st.integers() | st.floats(-1e9, 1e9) | st.text("abuNone'\"(),L 1", max_size=8)
)
LITERALS = st.recursive(
    LEAVES, lambda inner: st.lists(inner) | st.dictionaries(st.text("ab"), inner), max_leaves=8
)


@given(st.lists(LITERALS, max_size=4))
def test_reads_back_what_python_prints(value):
    assert parse_literal(repr(value)) == value


@pytest.mark.parametrize(
    "cell", ["[u'1', u'5']", '["1","5"]', "(1, 5)", "[1L, 5L]", "[1 5]", "1;5", "[np.int64(1), np.int64(5)]"]
)
def test_reads_a_list_in_any_spelling(cell):
    assert [int(item) for item in parse_literal(cell)] == [1, 5]


def test_no_break_spaces_are_blanks_between_values_and_text_within_them():
    assert parse_literal("{'a':\u00a0[1,\u00a0'b\u00a0c']}") == {"a": [1, "b\u00a0c"]}


@pytest.mark.parametrize("cell", ["[1, 5", "[len('ab')]", "[1 + 1]", pytest.param("[" * 100_000, id="deep")])
def test_refuses_code_and_broken_lists(cell):
    with pytest.raises(ValueError, match="cannot be read as a list"):
        parse_literal(cell)


@given(st.floats(allow_nan=False, allow_infinity=False))
def test_reads_back_any_float(number):
    assert parse_number(repr(number)) == number


@pytest.mark.parametrize(
    "cell", ["-1234.5", "-1234,5", "-1,234.5", "-1.234,5", "−1 234,5", "(1234.5)", "-1.2345E+03"]
)
def test_reads_a_number_in_any_spelling(cell):
    assert parse_number(cell) == -1234.5


@pytest.mark.parametrize(
    ("cell", "label"),
    [("7.0", "7"), ("1.0E+01", "10"), ("0E-01", "0"), ("007", "007"), ("1.5", "1.5"), ("12e3", "12e3")],
)
def test_a_label_loses_only_a_needless_point(cell, label):
    assert as_label(cell) == label
