from app.analysis.report import Report
from app.analysis.report.numbers import fixed, p_value


def test_a_report_is_one_file_in_which_text_stays_text(tmp_path):
    name = "<b>$5_{x$ 条件"
    report = Report(tmp_path, name)
    report.section(name)
    report.table(name, [name, "n"], [[name, 1234]])
    with report.figure("curve", name) as figure:
        figure.subplots().set_title(name)
    page = report.write().read_text(encoding="utf-8")
    assert name not in page
    assert "&lt;b&gt;$5_{x$ 条件" in page
    assert '<td class="number">1,234</td>' in page
    assert page.count("src=") == page.count('src="data:image/svg+xml') == 1
    assert sorted(path.name for path in (tmp_path / "figures").iterdir()) == ["curve.png", "curve.svg"]


def test_numbers_are_printed_as_in_a_paper():
    assert [fixed(-0.001), fixed(-1.5), fixed(None)] == ["0.00", "−1.50", "–"]
    assert [p_value(0.0004), p_value(0.042), p_value(float("nan"))] == ["< .001", ".042", "–"]
