"""The report of `mouselab analyze`, section by section."""

from pathlib import Path

from app.analysis.importers.environments import describe_priors
from app.analysis.importers.trees import describe_tree
from app.analysis.notes import count_unreadable, without_places
from app.analysis.report.document import Report
from app.analysis.report.numbers import fixed
from app.analysis.report.study import general, planning, sample, scarcity, shaping
from app.analysis.statistics.study import Findings

_DESIGNS = {"scarcity": scarcity, "shaping": shaping, "general": general}


def write_report(findings: Findings, folder: Path) -> Path:
    results, design = findings.results, _DESIGNS[findings.results["design"]]
    report = Report(folder, results["study"], design.SUBTITLE)
    report.headline(
        {
            "Participants analysed": fixed(sum(results["participants"].values()), 0),
            "Left out": fixed(len(results["left_out"]), 0),
            "Scored trials": fixed(results["trials"], 0),
            "Conditions": fixed(len(findings.conditions), 0),
        }
    )
    for caution in results["cautions"]:
        report.warning(caution)
    if unreadable := count_unreadable(results["notes"]):
        report.warning(f"Records that could not be read: {unreadable:,}. results.json names each one.")
    if findings.conditions:
        report.section("Summary")
        report.bullets(design.summary(findings))
        design.add_sections(report, findings)
        planning.add_section(report, findings)
    else:
        report.warning("There is too little data for statistics: no finisher has a scored trial yet.")
    sample.add_participants(report, findings)
    if results["stroop"]:
        sample.add_stroop(report, findings)
    _add_provenance(report, findings)
    return report.write()


def _add_provenance(report: Report, findings: Findings) -> None:
    lines = without_places(findings.results["notes"])
    # An importer's notes describe the environments already.
    if findings.data.manifest.versions:
        used = {name: findings.data.environments[name] for name in findings.trials.environment.unique()}
        described = [
            f"Environment {name}: {describe_tree(e.tree)}; {describe_priors(e)}." for name, e in used.items()
        ]
        lines = described + lines
    if lines:
        report.section("About the data")
        report.bullets(lines)
