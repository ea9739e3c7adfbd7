"""One look for every figure: journal widths, and colours that colour-blind readers can tell apart."""

from typing import Any

from cycler import cycler

FULL_WIDTH_INCHES = 7.2
INK = "#1f2933"
GREY = "#7b8794"

# Okabe and Ito's palette, then Tol's muted one.
_COLOURS = (
    *("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#333333"),
    *("#332288", "#999933", "#882255", "#44aa99", "#aa4499"),
)
_MARKERS = "os^Dv<>"

STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["Arial", "Helvetica", "Liberation Sans", "DejaVu Sans"],
    "font.size": 9,
    # A condition may have a dollar sign in its name.
    "text.parse_math": False,
    "text.color": INK,
    "axes.edgecolor": INK,
    "axes.labelcolor": INK,
    "axes.linewidth": 0.7,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlelocation": "left",
    "axes.titlesize": 9.5,
    "axes.titleweight": "bold",
    "axes.prop_cycle": cycler(color=_COLOURS),
    "axes.grid": True,
    "axes.grid.axis": "y",
    "axes.axisbelow": True,
    "grid.color": "#e8ebee",
    "grid.linewidth": 0.6,
    "xtick.color": INK,
    "ytick.color": INK,
    "lines.linewidth": 1.4,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "savefig.dpi": 300,
    # Text stays editable, and the same figure gives the same bytes.
    "svg.fonttype": "none",
    "svg.hashsalt": "mouselab",
}


def colour(place: int) -> str:
    """The colour of a figure's line or condition, counted from 0."""
    return _COLOURS[place % len(_COLOURS)]


def marker(place: int) -> str:
    """The marker that goes with `colour(place)`."""
    return _MARKERS[place % len(_MARKERS)]
