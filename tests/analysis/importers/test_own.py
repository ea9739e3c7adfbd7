import csv
import re

import pytest

from app.analysis import load
from app.analysis.format.columns import TABLES
from app.errors import UserError
from tests.support.environments import WEB
from tests.support.lab_data import lab_rows, write_csv, write_lab


@pytest.fixture
def saved(tmp_path):
    people = [{"pid": pid, "condition": "=a", "gender": "-none-", "bonus": 1.5} for pid in range(4)]
    data = load(write_lab(tmp_path, lab_rows(WEB, fee=0.25), people))
    data.write(tmp_path / "dataset")
    return data, tmp_path / "dataset"


def edit(path, change):
    with path.open(newline="") as file:
        rows = list(csv.DictReader(file))
    change(rows)
    write_csv(path, rows)


def test_survives_a_german_spreadsheet(saved):
    def respell(cell):
        return cell.upper() if cell in ("true", "false") else re.sub(r"^(-?\d+)\.(\d+)$", r"\1,\2", cell)

    data, folder = saved
    for path in folder.glob("*.csv"):
        with path.open(newline="") as file:
            rows = [[respell(cell) for cell in row] for row in csv.reader(file)]
        with path.open("w", newline="", encoding="utf-8-sig") as file:
            csv.writer(file, delimiter=";").writerows([["Pilot"], [], *rows, ["", ""]])
    again = load(folder)
    for table in TABLES:
        assert getattr(again, table).equals(getattr(data, table)), table


def test_takes_an_exclusion_and_a_respelt_date_from_a_spreadsheet(saved):
    _, folder = saved
    edit(
        folder / "participants.csv",
        lambda rows: rows[0].update(excluded="TRUE", entered_at="01/02/2024 9:30"),
    )
    edit(folder / "trials.csv", list.reverse)
    data = load(folder)
    assert data.included() == ["1", "2", "3"]
    assert data.participant("1") == saved[0].participant("1")
    assert "dates in entered_at" in data.notes[-1]


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"rewards": "[0,1]"}, "trials.csv, row 3: rewards has 2 values for 13 nodes"),
        ({"clicks": "[13]"}, "row 3: clicks names a node"),
        ({"path": "[1,6,7]"}, "row 3: path is not a way"),
        ({"environment": "moon"}, "no environment named moon"),
        ({"trial": "1"}, "more than one row for trial 1 of 0"),
        ({"condition": "b"}, "=a in participants.csv, but b in trials.csv"),
    ],
)
def test_refuses_a_damaged_trial(saved, change, message):
    edit(saved[1] / "trials.csv", lambda rows: rows[1].update(change))
    with pytest.raises(UserError, match=message):
        load(saved[1])


def test_needs_a_manifest_that_it_understands(saved):
    manifest = saved[1] / "dataset.json"
    manifest.write_text('{"format_version": 99}')
    with pytest.raises(UserError, match="needs a newer"):
        load(saved[1])
    manifest.unlink()
    with pytest.raises(UserError, match=r"dataset\.json is not beside it"):
        load(saved[1])
