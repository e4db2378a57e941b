"""Findings as a reader sees them."""

import math
from collections.abc import Iterable, Mapping

import pandas as pd

from popout.analysis.bootstrap import Estimate
from popout.analysis.findings import Finding
from popout.analysis.page import number_text
from popout.analysis.selection import Kind

_SYMBOLS = {"Kruskal-Wallis": "χ²", "Wilcoxon": "Z", "Lilliefors": "D"}
_SMALLEST_P = 1e-300
_GLUE = "\N{NO-BREAK SPACE}"


def _estimate_text(value: Estimate, unit: str = "", star: bool = False, rho: bool = False) -> str:
    if math.isnan(value.estimate):
        return ""
    middle, low, high = (f"{v:.2f}" if rho else number_text(v) for v in value[:3])
    interval = f"[{low},{_GLUE}{high}]" if math.isfinite(value.ci_low) else ""
    return " ".join(filter(None, (middle + "*" * star, unit, interval)))


def _our_text(finding: Finding, unit: str = "", star: bool = False) -> str:
    return _estimate_text(finding.value, unit, star, rho=finding.test == "Spearman")


def _result_text(lead: str, test: str, statistic: float, p: float, remark: str) -> str:
    parts = [f"{_SYMBOLS[test]} = {number_text(statistic)}"] if math.isfinite(statistic) else []
    if math.isfinite(p):
        parts.append(f"p < {_SMALLEST_P:g}" if p < _SMALLEST_P else f"p = {p:.3g}")
    figures = ", ".join(filter(None, [lead, *(part.replace(" ", _GLUE) for part in parts)]))
    return ". ".join(filter(None, [figures, remark]))


def _published_text(finding: Finding, unit: str = "") -> str:
    value, statistic, p, starred, remark = finding.published
    lead = f"{value:g}{'*' * starred} {unit}".strip() if math.isfinite(value) else ""
    return _result_text(lead, finding.test, statistic, p, remark)


def listed(findings: Iterable[Finding]) -> pd.DataFrame:
    return pd.DataFrame(
        {
            "Measure": f.measure,
            "n": f.value.n,
            "Here [95 % interval]": _our_text(f, f.unit),
            "Test": _result_text(f.test, f.test, f.statistic, f.p, f.note),
            "Published": _published_text(f, f.unit),
        }
        for f in findings
    )


def by_kind(
    kinds: list[Kind], found: Mapping[str, Finding], columns: Mapping[str, str]
) -> pd.DataFrame:
    """Give each type a row, and each key of ``columns`` our value and any published one."""
    table = pd.DataFrame({"Type and task": [kind.label for kind in kinds]})
    for key, heading in columns.items():
        findings = [found.get(f"{key}.{kind.key}") for kind in kinds]
        table[heading] = [
            (_our_text(f, star=bool(f.p < 0.05)) or "cannot be computed") if f else ""
            for f in findings
        ]
        published = [_published_text(finding) if finding else "" for finding in findings]
        if any(published):
            table.insert(len(table.columns), "Published", published, allow_duplicates=True)
    return table


def slope_table(slopes: pd.DataFrame) -> pd.DataFrame:
    """Put the slopes of the two times side by side."""
    headings = {"box_localisation_ms": "To the trigger box", "identification_ms": "Identification"}
    rows: dict[tuple[str, str], dict[str, str]] = {}
    for row in slopes.itertuples():
        unit = "ms/item" if row.per == "n_items" else "ms"
        text = _estimate_text(Estimate(*row[-len(Estimate._fields) :]), unit)
        cells = rows.setdefault((row.type, row.subtype), {"Type": row.type, "Subtype": row.subtype})
        cells[headings[row.measure]] = text or "cannot be computed"
    return pd.DataFrame(rows.values(), columns=["Type", "Subtype", *headings.values()])
