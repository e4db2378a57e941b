"""Pages keep text as text, mark simulated figures and leave nothing stale."""

import csv
import io

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from popout.analysis.csv_text import csv_text
from popout.analysis.page import SIMULATED_MARK, Page
from popout.errors import SetupError
from popout.tables import as_text

AWKWARD = "<b>$x_$ & 図</b>"


def page_with_figure(folder, name, simulated=False):
    page = Page(folder / "report.html", AWKWARD, simulated=simulated)
    page.heading(AWKWARD)
    page.table(pd.DataFrame({AWKWARD: [AWKWARD]}), AWKWARD)
    page.csv(name, pd.DataFrame({"a": [1]}), AWKWARD)
    with page.figure(name, AWKWARD) as axes:
        axes[0, 0].set_title(AWKWARD)
    return page


@pytest.mark.parametrize("simulated", [True, False])
def test_text_stays_text_and_simulated_figures_say_so(tmp_path, simulated):
    html = page_with_figure(tmp_path, "one", simulated).write().read_text(encoding="utf-8")
    svg = (tmp_path / "figures" / "one.svg").read_text(encoding="utf-8")
    assert "<b>" not in html + svg
    assert "&lt;b&gt;$x_$ &amp; 図&lt;/b&gt;</text>" in svg
    assert (SIMULATED_MARK in svg) == ("Simulated data" in html) == simulated


def test_only_the_pages_own_earlier_files_are_removed(tmp_path):
    page_with_figure(tmp_path, "old").write()
    (tmp_path / "tuning.csv").touch()
    page_with_figure(tmp_path, "new").write()
    names = sorted(path.name for path in tmp_path.rglob("*.*"))
    assert names == ["new.csv", "new.svg", "report.html", "tuning.csv"]


def test_a_file_that_cannot_be_replaced_is_named(tmp_path):
    (tmp_path / "tables" / "held.csv").mkdir(parents=True)
    with pytest.raises(SetupError, match=r"held\.csv"):
        page_with_figure(tmp_path, "one").write()


@given(st.lists(st.tuples(st.text('a=+-@,"\n é', min_size=1), st.floats(-1e300, 1e300))))
def test_a_table_reads_back(rows):
    text = csv_text(pd.DataFrame(rows, columns=["note", "value"]))
    header, *read = csv.reader(io.StringIO(text, newline=""))
    assert header == ["note", "value"]
    assert [(a, float(b)) for a, b in read] == [(as_text(a), b) for a, b in rows]
