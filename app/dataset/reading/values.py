"""Numbers, truths and lists as Python, R and spreadsheets spell them. Each raises ValueError if it cannot."""

import json
import math
import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Collection, Iterable
from decimal import Decimal
from functools import lru_cache
from typing import Any, cast

from pydantic_core import from_json

_BLANKS = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", "<na>", "[]", "\\n"})
_TRUTHS = {
    **dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "wahr", "vrai", "verdadero", "vero", "waar"), True),
    **dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "falso", "onwaar"), False),
}
_ORNAMENTS = str.maketrans({"−": "-", **dict.fromkeys(" \u00a0\u202f'’$£€")})
# Any number of decimals but three, which might be thousands.
PLAIN_NUMBER = re.compile(r"-?[0-9]{1,20}(?:\.(?:[0-9]{1,2}|[0-9]{4,}))?(?:e-[0-9]+)?")
_EITHER_MARK = re.compile(r"[-+]?[1-9]\d{0,2}[.,]\d{3}")
_BY_DECIMAL_MARK = {
    ".": re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:,\d{2,3})*,\d{3})(?:\.\d*)?(?:[eE][-+]?\d+)?"),
    ",": re.compile(r"[-+]?(?:\d*|[1-9]\d{0,2}(?:\.\d{3})+)(?:,\d*)?(?:[eE][-+]?\d+)?"),
}
_PYTHON_TOKEN = re.compile(
    r"""[ub]?'((?:[^'\\]|\\.)*)'|[ub]?("(?:[^"\\]|\\.)*")|np\.\w+\(([^()]*)\)|None|True|False|nan|[()]"""
    r"|(?<=\d)L|\u00a0"
)
_JSON_WORDS = {"None": "null", "nan": "null", "True": "true", "False": "false", "(": "[", ")": "]"}
_WHOLE_RESPELT = re.compile(r"-?\d{1,18}[.,]0+|-?\d(?:[.,]\d+)?[eE][-+]0?\d")
_NUMBER_TYPES = frozenset({int, float})
_NODES = {spelling: node for node in range(256) for spelling in (node, str(node))}
_BARE_LIST = re.compile(r"[\[(]?([-\d.,;\s]*)[\])]?")


def shorten(value: Any) -> str:
    text = repr(value)
    return text if len(text) <= 40 else f"{text[:37]}..."


def is_blank(cell: str) -> bool:
    return len(cell) <= 4 and cell.lower() in _BLANKS


def parse_truth(cell: str) -> bool:
    if cell.lower() not in _TRUTHS:
        raise ValueError(f"{shorten(cell)} is neither true nor false")
    return _TRUTHS[cell.lower()]


def decimal_mark_shown(cell: str) -> str | None:
    """The decimal mark that a cell gives away, if it is a number that can be read in only one way."""
    if len(cell) > 30 or not cell[-1:].isdigit():
        return None
    marks = [mark for mark, pattern in _BY_DECIMAL_MARK.items() if pattern.fullmatch(cell)]
    return marks[0] if len(marks) == 1 else None


def parse_number(cell: str, decimal_mark: Callable[[str], str | None] = lambda mark: ".") -> float:
    """`decimal_mark` is asked only about the mark in a number such as 1,234, which has two readings."""
    if PLAIN_NUMBER.fullmatch(cell):
        return float(cell)
    text = unicodedata.normalize("NFKC", cell).translate(_ORNAMENTS)
    if text.startswith("(") and text.endswith(")"):  # A spreadsheet's accounting format.
        text = f"-{text[1:-1]}"
    marks = [mark for mark, pattern in _BY_DECIMAL_MARK.items() if pattern.fullmatch(text)]
    if _EITHER_MARK.fullmatch(text):
        mark = decimal_mark(text[-4])
        if mark is None:
            raise ValueError(
                f"{cell} is ambiguous; save the numbers with a decimal point and no thousands separator"
            )
        marks = [mark]
    if marks and any(character.isdigit() for character in text):
        number = float(text.replace("," if marks[0] == "." else ".", "").replace(",", "."))
        if math.isfinite(number):
            return number
    raise ValueError(f"{shorten(cell)} is not a number")


def as_number(value: Any) -> float:
    """A number out of a list or a JSON record, where it may have been written as a string."""
    if type(value) in (int, float) and abs(value) < 2**63:
        return cast("float", value)
    if isinstance(value, str):
        number = int(value) if value.isdecimal() and len(value) < 19 else parse_number(value)
        return as_number(int(number) if number == int(number) else number)
    raise ValueError(f"{shorten(value)} is not a number")


def as_whole(value: Any) -> int:
    number = as_number(value)
    if number != int(number):
        raise ValueError(f"{shorten(value)} is not a whole number")
    return int(number)


def as_numbers(value: Any) -> list[float]:
    items = as_list(value)
    plain = _NUMBER_TYPES.issuperset(map(type, items)) and sum(map(abs, items)) < 2**63
    return items if plain else list(map(as_number, items))


def as_numbers_with_gaps(value: Any) -> list[Any]:
    if None in as_list(value):
        return [None if item is None else as_number(item) for item in value]
    return as_numbers(value)


def as_wholes(value: Any) -> list[int]:
    try:
        if bool not in map(type, as_list(value)):
            return list(map(_NODES.__getitem__, value))
    except (KeyError, TypeError):
        pass
    return list(map(as_whole, value))


def as_list(value: Any) -> list[Any]:
    if not isinstance(value, list):
        raise ValueError(f"{shorten(value)} is not a list")
    return value


def as_label(value: Any) -> str:
    """An id or a code. pandas writes 7 as 7.0 in a column that has gaps."""
    return _label(str(value))


@lru_cache(1024)
def _label(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).strip()
    if _WHOLE_RESPELT.fullmatch(text) and (number := Decimal(text.replace(",", "."))) == int(number):
        return str(int(number))
    return text


def one_spelling(names: Iterable[str], genuine: Collection[str] = ()) -> dict[str, str]:
    """For each name, the commonest of those that differ from it only in letter case or a final full stop.

    A `genuine` name stays as it is, and comes before the commonest.
    """
    ranked = sorted((name for name, _ in Counter(names).most_common()), key=lambda name: name not in genuine)
    usual: dict[str, str] = {}
    spellings = {name: usual.setdefault(name.casefold().rstrip("."), name) for name in ranked}
    return spellings | {name: name for name in genuine}


def parse_literal(cell: str) -> Any:
    """JSON, or a Python list or dict. The latter is respelt as JSON, so that nothing in it can run."""
    try:
        return from_json(_plain_python_to_json(cell))
    except (TypeError, ValueError):
        pass
    for respell in (str, _python_to_json, _bare_list_to_json):
        try:
            return json.loads(respell(cell))
        except (ValueError, RecursionError):
            continue
    raise ValueError(f"{shorten(cell)} cannot be read as a list or a record")


def _plain_python_to_json(cell: str) -> str:
    """The quick way, for a literal whose strings are all in single quotes and need no escapes."""
    if '"' in cell or "\\" in cell or ",]" in cell:
        return cell
    # JSON allows a line break only between values, so a change that falls within a string is refused.
    return cell.replace("u'", "\n'").replace("'", '"').replace("None", "\nnull")


def _python_to_json(literal: str) -> str:
    def respell(token: re.Match[str]) -> str:
        single_quoted, double_quoted, numpy_scalar = token.groups()
        if single_quoted is not None:
            return json.dumps(single_quoted.replace("\\'", "'"))
        if numpy_scalar is not None:
            return _python_to_json(numpy_scalar)
        return double_quoted or _JSON_WORDS.get(token[0], " ")  # A long's L or a no-break space is a blank.

    return _PYTHON_TOKEN.sub(respell, literal).replace(",]", "]")


def _bare_list_to_json(cell: str) -> str:
    """For 1 5 9, as NumPy prints an array and as people type one."""
    found = _BARE_LIST.fullmatch(cell)
    if not found or (cell[0] in "[(") != (cell[-1] in "])"):
        raise ValueError(cell)
    return json.dumps([as_number(item) for item in re.findall(r"[-\d.]+", found[1])])
