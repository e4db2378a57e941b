"""Self-contained HTML reports, whose figures and tables are also saved as files."""

import base64
import io
import math
import re
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import Any

import jinja2
import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from popout.analysis.axes import QuickAxes
from popout.analysis.csv_text import csv_text
from popout.errors import SetupError
from popout.files import write_whole

#: Okabe and Ito's colours, which colour-blind readers can tell apart. Markers differ as well.
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#000000")
MARKERS = ("o", "s", "^", "D", "v", "P", "X")
SIMULATED_MARK = "SIMULATED DATA: not evidence about people"
WIDTH_IN = 7.2  # a journal's two columns

#: Matplotlib asks for this, and a browser then drops the thin bars of a picture that it shrinks.
_PIXELATED = re.compile("image-rendering:(crisp-edges|pixelated);?")
_STYLE: dict[Any, Any] = {
    "font.family": "sans-serif",
    "font.sans-serif": ["DejaVu Sans", "Arial", "Helvetica"],
    "font.size": 8,
    "text.parse_math": False,
    "text.hinting": "none",
    "axes.prop_cycle": f"cycler(color={list(COLOURS)})",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.titlesize": 8.5,
    "axes.titlelocation": "left",
    "axes.titley": 1.0,
    "axes.formatter.useoffset": False,
    "lines.linewidth": 1.2,
    "lines.markersize": 3.5,
    "legend.frameon": False,
    "legend.fontsize": 7.5,
    "svg.fonttype": "none",
    "svg.hashsalt": "popout",
}


def series_style(index: int) -> dict[str, Any]:
    """Return the colour and marker of a plot's series."""
    return {"color": COLOURS[index % len(COLOURS)], "marker": MARKERS[index % len(MARKERS)]}


def number_text(value: Any) -> str:
    """Write a cell for a reader: three significant digits, and a dash for what is missing.

    >>> [number_text(v) for v in (1026.4, 0.016912, -0.5, 2.5e-24, 7, float("nan"), True)]
    ['1026', '0.0169', '-0.5', '2.5e-24', '7', '\u2013', 'yes']
    """
    if pd.isna(value):
        return "\u2013"
    if pd.api.types.is_bool(value):
        return "yes" if value else "no"
    if isinstance(value, float) and math.isfinite(value):
        return f"{value:.0f}" if abs(value) >= 100 else f"{value + 0.0:.3g}"
    return str(value)


class Page:
    """Add the parts in reading order, then ``write``. All text is escaped.

    The page owns ``figures`` and ``tables``, two folders named from its own: ``write`` removes
    the figures and tables that an earlier run left there.
    """

    def __init__(
        self,
        path: Path,
        title: str,
        *,
        simulated: bool,
        figures: str = "figures",
        tables: str = "tables",
    ) -> None:
        self.path, self.title, self.simulated = path, title, simulated
        self._figures, self._tables = figures, tables
        self._parts: list[dict[str, Any]] = []
        self._files: dict[str, str] = {}

    def heading(self, text: str, level: int = 2) -> None:
        """Headings of level 2 make up the page's list of contents."""
        self._parts.append({"kind": "heading", "text": text, "level": level})

    def paragraph(self, text: str) -> None:
        self._parts.append({"kind": "paragraph", "text": text})

    def notice(self, text: str) -> None:
        """Add a paragraph that stands out, such as why something cannot be computed."""
        self._parts.append({"kind": "notice", "text": text})

    def bullets(self, items: Sequence[str]) -> None:
        self._parts.append({"kind": "bullets", "lines": items})

    def table(self, table: pd.DataFrame, caption: str, *, folded: bool = False) -> None:
        """Show a table under its column names; ``folded`` hides it until it is clicked."""
        rows = [[number_text(cell) for cell in row] for row in table.itertuples(index=False)]
        header = list(table.columns)
        self._parts.append(
            {"kind": "table", "header": header, "rows": rows, "caption": caption, "folded": folded}
        )

    def csv(self, name: str, table: pd.DataFrame, caption: str) -> None:
        """Save a table as ``NAME.csv``, and link to it."""
        file = f"{self._tables}/{name}.csv"
        self._files[file] = csv_text(table)
        self._parts.append({"kind": "file", "file": file, "caption": caption})

    @contextmanager
    def figure(
        self,
        name: str,
        caption: str,
        rows: int = 1,
        columns: int = 1,
        *,
        panel_height_in: float = 1.9,
        margins_in: tuple[float, float, float, float] = (0.7, 0.3, 0.15, 0.5),
        gaps_in: tuple[float, float] = (0.75, 0.75),
    ) -> Iterator[Any]:
        """Yield a (rows, columns) array of axes; then save the figure as ``NAME.svg`` and embed it.

        Margins are left, top, right and bottom, and gaps are across and down. They are fixed,
        because a layout engine would double the time that a figure takes.
        """
        left, top, right, bottom = margins_in
        top += 0.2 * self.simulated
        height_in = top + rows * panel_height_in + (rows - 1) * gaps_in[1] + bottom
        panel_width_in = (WIDTH_IN - left - right - (columns - 1) * gaps_in[0]) / columns
        grid = {
            "left": left / WIDTH_IN,
            "right": 1 - right / WIDTH_IN,
            "top": 1 - top / height_in,
            "bottom": bottom / height_in,
            "wspace": gaps_in[0] / panel_width_in,
            "hspace": gaps_in[1] / panel_height_in,
        }
        with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings():
            warnings.filterwarnings("ignore", "Glyph")  # the reader's browser draws the text
            figure = Figure((WIDTH_IN, height_in))
            quick = {"axes_class": QuickAxes}
            yield figure.subplots(rows, columns, squeeze=False, subplot_kw=quick, gridspec_kw=grid)
            if self.simulated:
                place = 0.99, 1 - 0.05 / height_in
                figure.text(
                    *place, SIMULATED_MARK, ha="right", va="top", color="#a33c00", weight=700
                )
            drawn = io.StringIO()
            figure.savefig(drawn, format="svg", metadata={"Date": None, "Title": caption})
        file = f"{self._figures}/{name}.svg"
        self._files[file] = _PIXELATED.sub("", drawn.getvalue())
        content = base64.b64encode(self._files[file].encode()).decode()
        self._parts.append({"kind": "figure", "file": file, "svg": content, "caption": caption})

    def write(self) -> Path:
        source = files("popout.analysis").joinpath("page.html").read_text(encoding="utf-8")
        environment = jinja2.Environment(
            autoescape=True, trim_blocks=True, undefined=jinja2.StrictUndefined
        )
        html = environment.from_string(source).render(
            title=self.title, simulated=self.simulated, parts=self._parts
        )
        folder = self.path.parent
        earlier = [*folder.glob(f"{self._tables}/*.csv"), *folder.glob(f"{self._figures}/*.svg")]
        try:
            for path in (self.path, *earlier):
                path.unlink(missing_ok=True)
            for name, text in self._files.items():
                write_whole(folder / name, text)
            write_whole(self.path, html)
        except OSError as error:
            raise SetupError(
                f"Cannot write {error.filename or folder}: {error.strerror}. "
                "If another program has it open, close it and run this again."
            ) from None
        return self.path
