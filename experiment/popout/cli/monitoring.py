"""The steps of ``popout monitor``: get readings, fit them, keep the record and report it."""

import sys
from collections.abc import Sequence
from contextlib import ExitStack
from datetime import datetime
from pathlib import Path

import click

from popout.calibration.curve import fit_channels
from popout.calibration.monitor import MonitorRecord, Reading, Surroundings, dated_path, save_record
from popout.calibration.targets import compare
from popout.cli.patches import Bench, Prompter
from popout.devices.photometer import open_photometer
from popout.devices.window import open_window
from popout.errors import InputError, SetupError
from popout.files import write_whole
from popout.runner.checks import format_table
from popout.settings.fields import validate
from popout.settings.rig import Rig
from popout.study import StudyFolder
from popout.tables import format_rows, read_table

_VERDICTS = {True: "on target", False: "OFF TARGET", None: "not measured"}


def _option(key: object) -> str:
    return f"--{key}".replace("_", "-")


def parse_surroundings(options: dict[str, str | None]) -> Surroundings:
    if (options["white_x"] is None) != (options["white_y"] is None):
        raise InputError("Give --white-x and --white-y together.")
    return validate(Surroundings, options, lambda location: _option(location[0]))


def fit_file(rig: Rig, path: Path, known: Surroundings) -> MonitorRecord:
    return _record(rig, read_table(path, Reading), known, f"file {path.name}", str(path))


def _record(
    rig: Rig, readings: Sequence[Reading], known: Surroundings, source: str, where: str
) -> MonitorRecord:
    grey, primaries = fit_channels(readings, where)
    return MonitorRecord(
        rig=rig.name,
        measured_at=datetime.now().astimezone(),
        source=source,
        grey=grey,
        primaries=primaries,
        readings=tuple(readings),
        **known.model_dump(),
    )


def measure(
    study: StudyFolder, rig: Rig, known: Surroundings, meter: tuple[str, str] | None
) -> MonitorRecord:
    """Show the patches. ``meter`` is a photometer's model and port; with none, they are typed."""
    attended = sys.stdin is not None and sys.stdin.isatty()
    if not (meter or attended):
        raise SetupError(
            "Typing readings needs a terminal. Give --readings FILE, or --photometer and --port."
        )
    bench = Bench(known)
    table = dated_path(study, rig.name, datetime.now().astimezone(), ".csv")
    try:
        try:
            source = _run_bench(bench, rig, meter, attended)
        finally:
            if bench.readings:
                rows = [(r.channel, r.level, r.luminance_cd_m2) for r in bench.readings]
                write_whole(table, format_rows([("channel", "level", "luminance_cd_m2"), *rows]))
        return _record(rig, bench.readings, bench.surroundings, source, str(table))
    except BaseException:
        if table.exists():
            given = bench.surroundings.model_dump(exclude_none=True)
            options = "".join(f" {_option(key)} {value:g}" for key, value in given.items())
            click.echo(
                "The readings so far are kept. When the table is right and complete, run:\n"
                f'popout monitor --rig {rig.name} --readings "{table}"{options}',
                err=True,
            )
        raise


def _run_bench(bench: Bench, rig: Rig, meter: tuple[str, str] | None, attended: bool) -> str:
    """Fill the bench, and return where its readings came from."""
    with ExitStack() as stack:
        photometer = stack.enter_context(open_photometer(*meter)) if meter else None
        canvas_px = rig.width_px, rig.height_px
        window = stack.enter_context(open_window(rig, canvas_px, correction=None))
        screen = Prompter(window, window.keyboard)
        window.on_command = screen.hear
        if attended:
            screen.aim(typed=photometer is None)
        if photometer:
            bench.read_patches(screen, photometer)
        else:
            bench.type_patches(screen)
        if attended:
            bench.type_surroundings(screen)
    return f"photometer {photometer.name}" if photometer else "typed"


def save_and_report(study: StudyFolder, rig: Rig, record: MonitorRecord) -> None:
    path, grey = save_record(study, record), record.grey
    click.echo(
        f"Fitted gamma {grey.gamma:.2f} (standard error {grey.gamma_error:.3f}), "
        f"black level {grey.black_cd_m2:.2f} cd/m2, peak {grey.peak_cd_m2:.2f} cd/m2, "
        f"from {len(record.readings)} readings.\n"
    )
    rows = [
        (_VERDICTS[row.on_target], row.name, row.detail, "" if row.on_target else row.fix)
        for row in compare(record, rig)
    ]
    click.echo(f"{format_table(rows)}\n\nThe record is {path}")

    from popout.calibration.curve_plot import plot_record

    plot_record(record, path.with_suffix(".png"))
    click.echo(f"The plot is {path.with_suffix('.png')}")
