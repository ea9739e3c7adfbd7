"""`analyze`: from a dataset to its tests, results.json and the report."""

import json
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from app.analysis.plans import PlanSource, apply_exclusions, choose_plan, default_tests, vocabulary
from app.analysis.statistics import study
from app.analysis.statistics.measures import Measures
from app.analysis.statistics.planned import TestResult, run_test
from app.analysis.statistics.sample import LEFT_OUT_COLUMNS, left_out
from app.analysis.statistics.stroop import stroop_by_participant
from app.dataset.cells import csv_blocks
from app.dataset.columns import TRIALS, Column
from app.dataset.loading import load
from app.dataset.measures import MEASURES
from app.dataset.tables import Dataset, blocks_of
from app.errors import UserError
from app.studies.analysis_plan import PlannedTest, faults_of_test

TEST_COLUMNS = (
    Column("test", "text", "", "The test's name in the plan."),
    Column("outcome", "text", "", "What was measured."),
    Column("summary", "text", "", "mean or slope."),
    Column("term", "text", "", "A column, an interaction a:b, a pair b - a, or one level."),
    Column("n", "integer", "", "Participants in this row."),
    Column("estimate", "number", "", "In the outcome's unit; for a slope, per trial."),
    Column("low", "number", "", "The lower end of the estimate's 95% interval."),
    Column("high", "number", "", "Its upper end."),
    Column("statistic", "number", "", "t, F, H, U or W, as the method says."),
    Column("df", "number", "", "Degrees of freedom; for an F, the denominator's."),
    Column("p", "number", "", "Two-sided, and not adjusted."),
    Column("p_adjusted", "number", "", "Holm's, among the test's pairs or among its levels."),
    Column("effect_size", "number", "", "As the method says."),
    Column("method", "text", "", "The test and its effect size, or why it was not run."),
    Column("planned", "boolean", "", "Whether a plan asked for the test."),
)


def analyze(
    data: Dataset | str | Path, plan: PlanSource = None, phases: Mapping[str, int] | None = None
) -> "Analysis":
    """Test a study's hypotheses, with the participant as the unit.

    `plan` is a TOML file or a mapping with an `analysis` table; by default it is the study's own.
    In a scarcity study, `phases` gives each condition's last fast trial.
    """
    return Analysis(data if isinstance(data, Dataset) else load(data), plan, phases or {})


class Analysis:
    """A study's statistics. Each part is computed when it is first asked for."""

    def __init__(self, data: Dataset, plan: PlanSource, phases: Mapping[str, int]) -> None:
        study.check_phases(data, phases)
        self.phases = phases
        self.plan = choose_plan(data, plan)
        self.data, self._unapplied = apply_exclusions(data, self.plan.plan)
        self.measures = Measures(self.data)
        self.design, self.conditions = study.find_design(self.measures.trials)
        crossing = self.measures.crossing
        # The papers' analyses go by trial number, and so assume that all met the steps in one order.
        if crossing.moved_steps:
            self.design = "general"
        if self.design == "general":
            self.conditions = crossing.levels("condition", self.conditions)

    @cached_property
    def tests(self) -> pd.DataFrame:
        """tests.csv."""
        rows = [
            {
                **vars(effect),
                "test": name,
                "outcome": found.test.outcome,
                "summary": found.test.summary,
                "method": f"Not run: {effect.problem}" if effect.problem else effect.method,
                "planned": bool(self.plan.plan.tests),
            }
            for name, found in self.test_results.items()
            for effect in found.effects
        ]
        return pd.DataFrame(rows, columns=[column.name for column in TEST_COLUMNS])

    @property
    def trials(self) -> pd.DataFrame:
        """trials.csv: the analysed participants' scored trials, with their measures."""
        return self.measures.table

    @cached_property
    def aligned_trials(self) -> pd.DataFrame:
        """As `trials`, but numbered as if counterbalanced and shuffled steps came in the order written."""
        return self.measures.crossing.aligned(self.trials)

    @property
    def left_out(self) -> pd.DataFrame:
        """left-out.csv."""
        return pd.DataFrame(left_out(self.data), columns=[column.name for column in LEFT_OUT_COLUMNS])

    @cached_property
    def stroop(self) -> tuple[pd.DataFrame, pd.DataFrame]:
        """The analysed participants by congruency: median times in ms, and shares correct."""
        return stroop_by_participant(self.data)

    @cached_property
    def results(self) -> dict[str, Any]:
        """results.json."""
        return dict(study.as_json(self.raw_results))

    @cached_property
    def cautions(self) -> list[str]:
        """What a reader should know before trusting any number."""
        return [*study.sample_cautions(self.data), *self._unapplied, *study.design_cautions(self)]

    @property
    def summary(self) -> list[str]:
        """Each test's answer, in plain sentences."""
        from app.analysis.report.study.sentences import answer

        return [answer(found) for found in self.test_results.values()]

    @cached_property
    def raw_results(self) -> dict[str, Any]:
        """As `results`, with NaN for what could not be estimated."""
        return study.study_results(self)

    @cached_property
    def test_results(self) -> dict[str, TestResult]:
        return {name: self.run(name, test) for name, test in self.tests_to_run.items()}

    @cached_property
    def tests_to_run(self) -> dict[str, PlannedTest]:
        return self.plan.plan.tests or default_tests(self.measures)

    def run(self, name: str, test: PlannedTest) -> TestResult:
        # A study's own plan may name a step that nobody has reached, or a column yet to be added.
        lacking = faults_of_test(test, vocabulary(self.data)) if self.plan.source == "study" else ()
        obstacle = "; ".join(f"in these data, {fault.cause}" for fault in lacking if len(self.conditions))
        return run_test(name, test, self.measures, self.conditions, obstacle)

    def write(self, folder: str | Path) -> Path:
        """Write the report and the files beside it. Returns the report's path."""
        from app.analysis.report.study import write_report

        folder = Path(folder).expanduser()
        if (folder / "dataset.json").exists() or (
            (folder / "trials.csv").exists() and not (folder / "results.json").exists()
        ):
            raise UserError(
                f"{folder} holds data whose trials.csv would be overwritten. Choose another --out."
            )
        text = json.dumps(self.results, indent=2, ensure_ascii=False)
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "results.json").write_text(text, encoding="utf-8")
        write_table(folder / "tests.csv", TEST_COLUMNS, pd.DataFrame(self.results["tests"], dtype=object))
        write_table(folder / "trials.csv", (*TRIALS, *MEASURES), self.trials)
        write_table(folder / "left-out.csv", LEFT_OUT_COLUMNS, self.left_out)
        return write_report(self, folder)

    def __repr__(self) -> str:
        return "\n".join([*self.cautions, *self.summary])

    def _repr_html_(self) -> str:
        from app.analysis.report.document import notebook_view

        return notebook_view([*self.cautions, *self.summary], self.tests)


def write_table(path: Path, columns: tuple[Column, ...], table: pd.DataFrame) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        file.writelines(csv_blocks(columns, blocks_of(table)))
