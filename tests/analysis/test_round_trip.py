"""Each preset, from simulated participants through both exports to the report."""

import json

import pandas as pd
import pytest
from click.testing import CliRunner

from app.analysis import load
from app.analysis.report import style
from app.cli import main
from app.studies.loading import PRESETS

SHORTER_WEB = """
steps.stroop_before.blocks = 1
steps.stroop_after.blocks = 1
steps.web.trials = 6
conditions.scarcity.steps.web = { trials = 12, blocks = 2 }
"""
SHORTER = {
    "scarcity": SHORTER_WEB,
    "scarcity-as-printed": SHORTER_WEB,
    "shaping": "steps.flights.trials = 6",
    "tutor": "steps.training.trials = 3\nsteps.test.trials = 3",
}
DESIGNS = {
    "scarcity": "scarcity",
    "scarcity-as-printed": "scarcity",
    "shaping": "shaping",
    "tutor": "general",
}


def mouselab(command):
    result = CliRunner().invoke(main, command.split(), catch_exceptions=False)
    assert result.exit_code == 0, result.output


@pytest.mark.parametrize("preset", PRESETS)
def test_a_simulated_study_is_analysed_and_imports_back(preset, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(style.STYLE, "savefig.dpi", 30)
    (tmp_path / "short.toml").write_text(f'extends = "{preset}"\n{SHORTER.get(preset, "")}')
    mouselab("simulate --study short.toml --participants 4 --seed 1")
    mouselab("export --study short --include-simulated --out dataset")
    mouselab("export --study short --include-simulated --out toolbox --format mcl-toolbox")
    mouselab("analyze dataset --out analysis")
    mouselab("import toolbox --study short.toml --out imported")

    exported, imported, inferred = load("dataset"), load("imported"), load("toolbox")
    assert len(exported.included()) == 4
    assert imported.included() == exported.included()
    for id in exported.included():
        assert imported.participant(id) == exported.participant(id)
    scored = exported.trials[~exported.trials.practice].reset_index(drop=True)
    same = ["participant", "condition", "trial", "block", "expected_score", "delay_rule", "seconds_per_point"]
    assert imported.trials[same].equals(scored[same])
    assert inferred.trials[same].equals(scored[same])

    results = json.loads((tmp_path / "analysis" / "results.json").read_text())
    assert (results["design"], results["trials"]) == (DESIGNS.get(preset, results["design"]), len(scored))
    assert "4 of the 4 analysed runs are simulated" in (tmp_path / "analysis" / "report.html").read_text()
    assert (results["stroop"] is None) == exported.stroop.empty

    # What the server did live, the analysis finds again from the files.
    trials = pd.read_csv(tmp_path / "analysis" / "trials.csv")
    shaped, tutored = (trials[trials.delay_rule == rule] for rule in ("shaping", "meta"))
    assert (preset == "shaping") <= (len(shaped) > 0 and trials.shaping_delays.notna().all())
    assert (preset == "tutor") <= (len(tutored) > 0)
    assert list(shaped.shaping_delays) == list(shaped.delays)
    assert list(tutored.planning_loss) == pytest.approx([sum(json.loads(each)) for each in tutored.losses])
