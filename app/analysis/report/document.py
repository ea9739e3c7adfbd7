"""A report under construction. All text is plain, and is escaped when the page is written."""

import base64
import html
import re
import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from importlib.metadata import version
from pathlib import Path
from typing import Any

import jinja2
import pandas as pd
from matplotlib import style
from matplotlib.figure import Figure

from app.analysis.report.numbers import MISSING, fixed
from app.analysis.report.style import FULL_WIDTH_INCHES, STYLE
from app.analysis.report.table_files import save_table

_TEMPLATES = jinja2.Environment(
    loader=jinja2.FileSystemLoader(Path(__file__).parent),
    autoescape=True,
    undefined=jinja2.StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
)
_NUMERIC_CELL = re.compile(r"[-−–<>\[(.\d][-−–<\[\]()., \d%]*")


class Report:
    """Add to it from top to bottom, then `write`. Figures are saved in `folder/figures` as they are added."""

    def __init__(self, folder: Path, title: str, subtitle: str = "") -> None:
        self.folder = folder
        self.title = title
        self.subtitle = subtitle
        self._blocks: list[dict[str, Any]] = []

    def section(self, heading: str) -> None:
        self._add("section", text=heading)

    def subsection(self, heading: str) -> None:
        self._add("subsection", text=heading)

    def paragraph(self, text: str) -> None:
        self._add("paragraph", text=text)

    def method(self, text: str) -> None:
        """How the next result was obtained, in a sentence."""
        self._add("method", text=text)

    def warning(self, text: str) -> None:
        self._add("warning", text=text)

    def bullets(self, lines: Iterable[str]) -> None:
        self._add("bullets", lines=list(lines))

    def headline(self, figures: Mapping[str, str]) -> None:
        """A row of large numbers, by their labels."""
        self._add("headline", figures=dict(figures))

    def table(
        self,
        caption: str,
        header: Sequence[str],
        rows: Iterable[Sequence[Any]],
        *,
        folded: bool = False,
        name: str = "",
    ) -> None:
        """Floats get two decimals unless given as text (see `numbers`). A folded table opens on a click.

        A table with a name is also saved in `folder/tables`, as CSV and LaTeX.
        """
        cells = [[_spell(cell) for cell in row] for row in rows]
        numeric = [
            place > 0 and all(not row[place] or _NUMERIC_CELL.fullmatch(row[place]) for row in cells)
            for place in range(len(header))
        ]
        self._add("table", caption=caption, header=header, rows=cells, numeric=numeric, folded=folded)
        if name:
            save_table(self.folder / "tables" / name, caption, [header, *cells], numeric)

    @contextmanager
    def figure(self, name: str, caption: str, *, height: float = 3.0) -> Iterator[Figure]:
        """`with report.figure("curves", "...") as figure: axes = figure.subplots(1, 2)`. Height in inches."""
        folder = self.folder / "figures"
        folder.mkdir(parents=True, exist_ok=True)
        with style.context(["default", STYLE]), warnings.catch_warnings():
            # A name in another script is still right in the SVG, where the reader's fonts draw it.
            warnings.filterwarnings("ignore", "Glyph .* missing from|.*constrained_layout not applied")
            figure = Figure(figsize=(FULL_WIDTH_INCHES, height), layout="constrained")
            yield figure
            # A figure that has a layout engine is drawn twice for each file.
            if engine := figure.get_layout_engine():
                engine.execute(figure)
            figure.set_layout_engine(None)
            figure.savefig(folder / f"{name}.svg", metadata={"Date": None})
            figure.savefig(folder / f"{name}.png", pil_kwargs={"compress_level": 3})
        drawing = base64.b64encode((folder / f"{name}.svg").read_bytes()).decode()
        self._add("figure", name=name, caption=caption, drawing=drawing)

    def write(self, name: str = "report.html") -> Path:
        page = _TEMPLATES.get_template("report.html").render(
            title=self.title, subtitle=self.subtitle, blocks=self._blocks, version=version("mouselab-server")
        )
        self.folder.mkdir(parents=True, exist_ok=True)
        (self.folder / name).write_text(page, encoding="utf-8")
        return self.folder / name

    def _add(self, kind: str, **content: Any) -> None:
        number = 1 + sum(block["kind"] == kind for block in self._blocks)
        self._blocks.append({"kind": kind, "number": number, **content})


def notebook_view(sentences: Iterable[str], table: pd.DataFrame) -> str:
    paragraphs = "".join(f"<p>{html.escape(sentence)}</p>" for sentence in sentences)
    return f"{paragraphs}{table.to_html(index=False, na_rep='', float_format='{:.4g}'.format)}"


def _spell(cell: Any) -> str:
    if isinstance(cell, float):
        return fixed(cell)
    if isinstance(cell, int) and not isinstance(cell, bool):
        return fixed(cell, 0)
    return MISSING if cell is None else str(cell)
