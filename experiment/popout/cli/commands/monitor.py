"""``popout monitor``."""

from pathlib import Path

import click

from popout.cli.options import rig_option, study_option
from popout.study import StudyFolder


@click.command("monitor")
@study_option
@rig_option
@click.option(
    "--readings",
    metavar="FILE",
    type=click.Path(dir_okay=False, path_type=Path),
    help="Fit a table of level (0-255) and luminance_cd_m2, and open no window.",
)
@click.option(
    "--photometer",
    metavar="MODEL",
    help="Read the patches with a cs100a, ls100, ls110, pr655, pr670, s470 or colorcal.",
)
@click.option("--port", metavar="PORT", help="The photometer's port, such as COM3.")
@click.option("--width-mm", metavar="MM", help="The picture's width, by the ruler.")
@click.option("--height-mm", metavar="MM", help="The picture's height, by the ruler.")
@click.option("--distance-mm", metavar="MM", help="From the eyes to the screen, by the ruler.")
@click.option("--white-x", metavar="X", help="The CIE x of white.")
@click.option("--white-y", metavar="Y", help="The CIE y of white.")
@click.option("--room-lx", metavar="LX", help="The room's light.")
def command(
    study: StudyFolder,
    rig_name: str | None,
    readings: Path | None,
    photometer: str | None,
    port: str | None,
    **surroundings: str | None,
) -> None:
    """Measure the monitor, and keep a dated record.

    With neither --readings nor --photometer, you type what your own meter reads.
    """
    if readings and photometer:
        raise click.UsageError("Give --readings or --photometer, not both.")
    if bool(photometer) != bool(port):
        raise click.UsageError("Give --photometer and --port together.")

    from popout.cli import monitoring

    rig, known = study.rig(rig_name), monitoring.parse_surroundings(surroundings)
    if readings:
        record = monitoring.fit_file(rig, readings, known)
    else:
        meter = (photometer, port) if photometer and port else None
        record = monitoring.measure(study, rig, known, meter)
    monitoring.save_and_report(study, rig, record)
