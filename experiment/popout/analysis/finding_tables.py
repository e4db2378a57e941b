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
_OURS = "Here [95 % interval]"


def estimate_text(value: Estimate, unit: str = "", star: bool = False) -> str:
    if math.isnan(value.estimate):
        return ""
    interval = f"[{number_text(value.ci_low)}, {number_text(value.ci_high)}]"
    parts = number_text(value.estimate) + "*" * star, unit, interval * math.isfinite(value.ci_low)
    return " ".join(filter(None, parts))


def _test_text(test: str, statistic: float, p: float) -> list[str]:
    parts = [f"{_SYMBOLS[test]} = {number_text(statistic)}"] if math.isfinite(statistic) else []
    if math.isfinite(p):
        parts.append(f"p < {_SMALLEST_P:g}" if p < _SMALLEST_P else f"p = {p:.2g}")
    return parts


def _published_text(finding: Finding) -> str:
    value, statistic, p, starred, _ = finding.published
    parts = [f"{value:g}{'*' * starred} {finding.unit}".strip()] if math.isfinite(value) else []
    return ", ".join([*parts, *_test_text(finding.test, statistic, p)])


def listed(findings: Iterable[Finding]) -> pd.DataFrame:
    rows = [
        {
            "Measure": finding.measure,
            "n": finding.value.n,
            _OURS: estimate_text(finding.value, finding.unit),
            "Test": ", ".join(
                filter(
                    None, [finding.test, *_test_text(finding.test, finding.statistic, finding.p)]
                )
            ),
            "Published": _published_text(finding),
            "Note": finding.note,
        }
        for finding in findings
    ]
    table = pd.DataFrame(rows)
    return table.loc[:, (table != "").any()]


def by_kind(
    kinds: list[Kind], found: Mapping[str, Finding], columns: Mapping[str, str]
) -> pd.DataFrame:
    """Give each type a row, and each key of ``columns`` our value and any published one."""
    table = pd.DataFrame({"Type and task": [kind.label for kind in kinds]})
    for key, heading in columns.items():
        findings = [found.get(f"{key}.{kind.key}") for kind in kinds]
        table[heading] = [
            (estimate_text(f.value, star=bool(f.p < 0.05)) or "cannot be computed") if f else ""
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
        text = estimate_text(Estimate(*row[-len(Estimate._fields) :]), unit)
        cells = rows.setdefault((row.type, row.subtype), {"Type": row.type, "Subtype": row.subtype})
        cells[headings[row.measure]] = text or "cannot be computed"
    return pd.DataFrame(rows.values(), columns=["Type", "Subtype", *headings.values()])
