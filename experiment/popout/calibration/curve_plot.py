"""The plot of a monitor record: readings, fitted curves and the paper's target."""

from pathlib import Path

import numpy as np
from matplotlib.figure import Figure

from popout.calibration.monitor import TARGET_GAMMA, Channel, MonitorRecord
from popout.calibration.targets import PEAK_CD_M2

_STYLES: dict[Channel, tuple[str, str]] = {  # Okabe and Ito's colours, and a marker each
    "grey": ("#222222", "o"),
    "red": ("#d55e00", "s"),
    "green": ("#009e73", "^"),
    "blue": ("#0072b2", "D"),
}


def plot_record(record: MonitorRecord, path: Path) -> None:
    figure = Figure(figsize=(7, 6), dpi=120)
    above, below = figure.subplots(2, sharex=True, height_ratios=(3, 1))
    figure.subplots_adjust(left=0.12, right=0.97, top=0.93, bottom=0.09, hspace=0.08)
    curves = {"grey": record.grey, **record.primaries}
    for name, (colour, marker) in _STYLES.items():
        pairs = [(r.level, r.luminance_cd_m2) for r in record.readings if r.channel == name]
        if not pairs:
            continue
        levels, values = np.array(pairs).T
        label: str = name
        if curve := curves.get(name):
            label = f"{name}: gamma {curve.gamma:.2f}, peak {curve.peak_cd_m2:.1f} cd/m²"
            above.plot(
                curve.luminance_cd_m2(np.arange(256, dtype=np.float64)), color=colour, linewidth=1
            )
            below.plot(levels, values - curve.luminance_cd_m2(levels), marker, c=colour, ms=4)
        above.plot(levels, values, marker, c=colour, ms=4, label=label)
    above.plot(
        PEAK_CD_M2 * np.linspace(0, 1, 256) ** TARGET_GAMMA,
        "--",
        color="#999999",
        label=f"target: gamma {TARGET_GAMMA}, peak {PEAK_CD_M2} cd/m²",
    )
    above.set_title(f"Rig {record.rig}, {record.measured_at:%Y-%m-%d %H:%M}", parse_math=False)
    above.set_ylabel("Luminance (cd/m²)")
    above.legend(frameon=False, loc="upper left")
    below.axhline(0, color="#999999", linewidth=1)
    below.set(xlabel="Level", ylabel="Residual (cd/m²)", xticks=[0, 64, 128, 192, 255])
    for axes in (above, below):
        axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
