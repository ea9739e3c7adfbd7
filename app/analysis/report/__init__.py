"""Self-contained HTML reports, with their tables and figures."""

from app.analysis.report.document import Report
from app.analysis.report.style import colour, marker

__all__ = ["Report", "colour", "marker"]
